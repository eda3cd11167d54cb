package plan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/audit/audit/internal/phrase"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
	"github.com/audit/audit/internal/storage"
)

// directory is data on nodes that outlives every object.
type directory struct {
	storage.Item
	// never says why it must not be erased, and doubt why its commands are commented out.
	never, doubt string
}

func (d directory) String() string {
	if d.Type == report.HostPath {
		return place(d.Item)
	}
	return d.Path + " on " + cmp.Or(phrase.List(d.Nodes, 3), "its node") + ", of " + place(d.Item)
}

// directories lists what a purge with --erase-data finds on the nodes.
func (p *planner) directories() (found []directory) {
	if !p.Purge || !p.EraseData {
		return nil
	}
	for _, item := range p.now.Data {
		if item.Path != "" && item.Settled() == report.Survives && !slices.ContainsFunc(item.Holders(), func(o *object) bool { return !p.now.Fates.Gone(o) }) {
			found = append(found, directory{Item: item, never: p.whyNeverErased(item), doubt: p.doubtAbout(item)})
		}
	}
	return found
}

// erases reports whether the finished plan is meant to erase data that survives in the simulation so far.
func (p *planner) erases(item storage.Item) bool {
	if !p.Purge || !p.EraseData || item.Path != "" && p.whyNeverErased(item)+p.doubtAbout(item) != "" {
		return false
	}
	return !slices.ContainsFunc(item.Holders(), func(o *object) bool {
		return p.wanted[o] || p.left[o] != "" || p.now.Remains.Objects[o].Evidence.Grade == report.Likely
	})
}

func (p *planner) whyNeverErased(item storage.Item) string {
	dir := path.Clean(item.Path)
	switch {
	case !path.IsAbs(dir) || nodesOwn(dir):
		return "it is a system directory"
	case dir != printable(dir) || strings.ContainsAny(dir, `"\`):
		return "its name has characters that a script must not be trusted with"
	case len(item.SharedWith) > 0:
		return item.SharedWith[0] + " mounts it too"
	case !p.snapshot.Scope.Everything || !p.now.Graph.ReadAll(snapshot.PodKind) ||
		slices.ContainsFunc(p.snapshot.Gaps, func(gap snapshot.Gap) bool {
			return gap.GroupKind == snapshot.PodKind || gap.GroupKind == snapshot.VolumeKind
		}):
		return "not every Pod and volume could be read, so another may use it"
	case len(item.Nodes) == 0:
		return "no Pod shows on which nodes it is"
	}
	for _, o := range p.now.Graph.Objects() {
		if !p.now.Fates.Gone(o) && slices.ContainsFunc(nodePaths(o), func(other string) bool { return overlaps(dir, other) }) {
			return name(p.now.Graph.TopWorkload(o).ID) + " uses it too"
		}
	}
	return ""
}

// doubtAbout is set for a directory that the release may only have borrowed.
func (p *planner) doubtAbout(item storage.Item) string {
	if item.Type != report.HostPath || item.Engine != "" {
		return ""
	}
	for _, volume := range item.Mounter.Spec().Pod.Volumes {
		if volume.HostPath != "" && path.Clean(volume.HostPath) == item.Path && !slices.Contains([]string{"", "DirectoryOrCreate"}, volume.HostPathType) {
			return "its type is " + volume.HostPathType + ", so it may have been there before the release"
		}
	}
	return ""
}

// nodesOwn adds to the system's directories those that can hold a node's data, or a person's.
func nodesOwn(dir string) bool {
	trees := []string{
		"/nix", "/root", "/snap", "/var/backups", "/var/db", "/var/mail", "/var/snap", "/var/spool",
		"/var/lib/apt", "/var/lib/cloud", "/var/lib/dbus", "/var/lib/dpkg", "/var/lib/etcd", "/var/lib/minikube", "/var/lib/rpm", "/var/lib/systemd",
	}
	return storage.SystemPath(dir) || path.Dir(dir) == "/home" || slices.ContainsFunc(trees, func(tree string) bool { return within(dir, tree) })
}

// nodePaths lists the directories on nodes that a workload or a volume names.
func nodePaths(o *object) (paths []string) {
	if volume := o.Spec().Volume; volume != nil && volume.Path != "" {
		paths = append(paths, path.Clean(volume.Path))
	}
	if pod := o.Spec().Pod; pod != nil {
		for _, volume := range pod.Volumes {
			if volume.HostPath != "" {
				paths = append(paths, path.Clean(volume.HostPath))
			}
		}
	}
	return paths
}

// overlaps leaves out the agents that mount the whole node, which use no directory in particular.
func overlaps(dir, other string) bool {
	return within(other, dir) || within(dir, other) && !storage.SystemPath(other)
}

func within(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }
