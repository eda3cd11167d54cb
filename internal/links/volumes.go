package links

import (
	"path"
	"slices"
	"strings"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/snapshot"
)

// Mount is a claim as a workload sees it.
type Mount struct {
	Claim *Object
	// Volume is its name in the Pod spec.
	Volume string
	// FromTemplate is true for the claims of a StatefulSet's volumeClaimTemplates.
	FromTemplate bool
}

// Claims lists the existing claims that a workload or Pod mounts or has made.
func (g *Graph) Claims(workload *Object) []Mount {
	spec := workload.Spec()
	if spec.Pod == nil {
		return nil
	}
	var mounts []Mount
	for _, volume := range spec.Pod.Volumes {
		name := volume.Claim
		if volume.Ephemeral != nil {
			name = workload.Name + "-" + volume.Name
		}
		if name == "" {
			continue
		}
		if claim := g.Find(snapshot.ClaimKind.Named(workload.Namespace, name)); claim != nil {
			mounts = append(mounts, Mount{Claim: claim, Volume: volume.Name})
		}
	}
	if spec.Workload == nil {
		return mounts
	}
	for _, template := range spec.Workload.ClaimTemplates {
		prefix := template.Name + "-" + workload.Name + "-"
		for _, claim := range g.WithPrefix(snapshot.ClaimKind.Named(workload.Namespace, prefix)) {
			if ordinal := claim.Name[len(prefix):]; ordinal != "" && strings.Trim(ordinal, "0123456789") == "" {
				mounts = append(mounts, Mount{Claim: claim, Volume: template.Name, FromTemplate: true})
			}
		}
	}
	return mounts
}

// Mounters lists the Pods and workloads whose specs name a claim. Callers share the list.
func (g *Graph) Mounters(claim *Object) []*Object {
	return g.mounters.Get(claim, func(claim *Object) []*Object {
		var mounters []*Object
		for _, user := range g.Users(claim.ID) {
			if IsWorkload(user.Object.GroupKind) {
				mounters = append(mounters, user.Object)
			}
		}
		return slices.Compact(mounters)
	})
}

// VolumeOf returns the volume bound to a claim, or nil.
func (g *Graph) VolumeOf(claim *Object) *Object {
	details := claim.Spec().Claim
	if details == nil || details.Volume == "" {
		return nil
	}
	volume := g.Find(snapshot.VolumeKind.Named("", details.Volume))
	if volume == nil || volume.Spec().Volume == nil || g.ClaimOf(volume) != claim {
		return nil
	}
	return volume
}

// ClaimOf returns the claim to which a volume is bound, or nil.
func (g *Graph) ClaimOf(volume *Object) *Object {
	details := volume.Spec().Volume
	if details == nil || details.Claim == nil {
		return nil
	}
	claim := g.Find(snapshot.ClaimKind.Named(details.Claim.Namespace, details.Claim.Name))
	if claim == nil || details.ClaimUID != "" && details.ClaimUID != claim.UID {
		return nil
	}
	return claim
}

// Provisioner names who would erase a volume; it is empty for a static volume that nobody can erase.
func Provisioner(volume *Object) string {
	if name := volume.Annotations[snapshot.ProvisionedByAnnotation]; name != "" {
		return name
	}
	if details := volume.Spec().Volume; details != nil {
		return details.Driver
	}
	return ""
}

// ErasersOf works out which workloads are the provisioner of that name: those that may delete volumes and came in
// one release with its CSIDriver or StorageClass, or, as a guess, go by its name. Outside is set if the cluster knows the name.
func (g *Graph) ErasersOf(provisioner string) *Servers {
	return g.erasers.Get(provisioner, g.findErasers)
}

func (g *Graph) findErasers(provisioner string) *Servers {
	signs := lists.Filter(g.OfKind(snapshot.StorageClassKind), func(class *Object) bool { return class.Spec().Provisioner == provisioner })
	known := len(signs) > 0
	// Any chart may hold a class for someone else's driver, so a class counts only where nothing else stands for it.
	if driver := g.Find(snapshot.CSIDriverKind.Named("", provisioner)); driver != nil {
		signs, known = []*Object{driver}, true
	} else if strings.HasPrefix(provisioner, "kubernetes.io/") {
		signs = nil
	}
	able := lists.Filter(g.ableServers(snapshot.VolumeKind, "delete"), func(c Controller) bool { return c.explicit })
	best, score := highest(able, func(c Controller) int {
		key, marked := c.Workload.MarkedFor()
		switch {
		case marked && slices.ContainsFunc(signs, func(sign *Object) bool { other, _ := sign.MarkedFor(); return other == key }):
			return 2
		case namedAfter(c.Workload, provisioner):
			return 1
		}
		return 0
	})
	if score == 0 {
		best = nil
	}
	return &Servers{Controllers: best, Guessed: score == 1, Outside: known}
}

// namedAfter reports whether a workload's name holds the most specific word of a provisioner's: "blocks" of
// "blocks.csi.example.com", "local" of "example.com/local-path".
func namedAfter(workload *Object, provisioner string) bool {
	telling := lists.Filter(snapshot.NameWords(path.Base(provisioner)), func(word string) bool { return !commonWord(word) && word != "csi" && word != "driver" })
	return len(telling) > 0 && slices.Contains(snapshot.NameWords(workload.Name), telling[0])
}

// VolumesByDriver holds the bound volumes under the names of their CSI drivers.
func (g *Graph) VolumesByDriver() *lists.Groups[string, *Object] { return g.drivers() }

func (g *Graph) indexDrivers() *lists.Groups[string, *Object] {
	drivers := &lists.Groups[string, *Object]{}
	for _, o := range g.OfKind(snapshot.VolumeKind) {
		if volume := o.Spec().Volume; volume != nil && volume.Driver != "" && volume.Claim != nil {
			drivers.Add(volume.Driver, o)
		}
	}
	return drivers
}

// HostPath is a directory of the nodes, with the Pods and workloads that have a volume of it, and the
// PersistentVolumes that are it.
type HostPath struct {
	Path              string
	Mounters, Volumes []*Object
}

// HostPathsAround lists the mounted directories that are the clean path, or lie above or below it.
func (g *Graph) HostPathsAround(directory string) []HostPath {
	all := g.hostPaths()
	around := slices.Clone(lists.WithPrefix(all, directory+"/", func(p HostPath) string { return p.Path }))
	for below := ""; directory != below; below, directory = directory, path.Dir(directory) {
		around = append(around, lists.Span(all, func(p HostPath) int { return strings.Compare(p.Path, directory) })...)
	}
	return around
}

func (g *Graph) indexHostPaths() []HostPath {
	var mounters, volumes lists.Groups[string, *Object]
	for _, o := range g.objects {
		if volume := o.Spec().Volume; volume != nil && volume.Path != "" {
			volumes.Add(path.Clean(volume.Path), o)
		}
		if o.Spec().Pod == nil {
			continue
		}
		for _, volume := range o.Spec().Pod.Volumes {
			if volume.HostPath != "" {
				mounters.Add(path.Clean(volume.HostPath), o)
			}
		}
	}
	names := slices.Concat(mounters.Keys(), volumes.Keys())
	slices.Sort(names)
	return lists.Map(slices.Compact(names), func(name string) HostPath { return HostPath{name, mounters.Of(name), volumes.Of(name)} })
}
