package links

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// Origin is how a live object is tied to a release.
type Origin struct {
	Reason   report.Reason
	Evidence report.Evidence
	// Document is set for an object that the release's records describe.
	Document *snapshot.Document
	// Hook is set for the object of a hook of the last revision.
	Hook *snapshot.Hook
}

// Belongings is everything that came with one release or was made by its workloads.
type Belongings struct {
	Release *snapshot.Release
	Origins map[*Object]Origin
	// Own is the narrow sense of "the release's": its manifest, hooks and records, and what those own.
	Own map[*Object]bool
	// Workloads are the tops of Own's workloads.
	Workloads []*Object
}

// BelongingsOf ties live objects to a release.
func (g *Graph) BelongingsOf(r *snapshot.Release) *Belongings {
	if b := g.belongings[r]; b != nil {
		return b
	}
	b := &Belongings{Release: r, Origins: map[*Object]Origin{}, Own: map[*Object]bool{}}
	g.belongings[r] = b
	g.addRecords(b)
	g.addManifest(b)
	g.addHooks(b)
	for _, o := range g.Descendants(SortedKeys(b.Origins)...) {
		b.Own[o] = true
		if o.Spec().Pod != nil && g.WorkloadAbove(o) == nil {
			b.Workloads = append(b.Workloads, o)
		}
	}
	g.addCRDFolder(b)
	g.addDropped(b)
	g.addSubchartCRDs(b)
	g.addRuntime(b)
	return b
}

// add keeps the first origin found, so the stronger kinds of evidence are tried first.
func (b *Belongings) add(o *Object, origin Origin) {
	if _, known := b.Origins[o]; o != nil && !known {
		b.Origins[o] = origin
	}
}

func proven(format string, args ...any) report.Evidence {
	return report.Evidence{Grade: report.Proven, Text: fmt.Sprintf(format, args...)}
}

func likely(format string, args ...any) report.Evidence {
	return report.Evidence{Grade: report.Likely, Text: fmt.Sprintf(format, args...)}
}

func (g *Graph) addRecords(b *Belongings) {
	for _, id := range b.Release.Records {
		b.add(g.Find(id), Origin{Reason: report.ReasonRecord, Evidence: proven("a record of the release's history")})
	}
	for _, id := range b.Release.BrokenRecords {
		b.add(g.Find(id), Origin{Reason: report.ReasonDropped, Evidence: proven("a record that Helm cannot decode, and so skips")})
	}
}

func (g *Graph) addManifest(b *Belongings) {
	r := b.Release
	for i := range r.Manifest {
		document := &r.Manifest[i]
		o := g.Find(g.Locate(document.Object, r.InstalledIn))
		// Once uninstalled, the manifest says only what was: an object of the same name may be anyone's.
		if o == nil || Stranger(o, r) != "" || r.Status == "uninstalled" && !markedFor(o, r) {
			continue
		}
		b.add(o, Origin{Reason: report.ReasonManifest, Evidence: proven("in the release's manifest"), Document: document})
	}
}

func markedFor(o *Object, r *snapshot.Release) bool {
	key, _ := o.MarkedFor()
	return key == r.Marks()
}

// Stranger says why an object that bears the name of one in a release's manifest is someone else's, or "" if it is not.
func Stranger(o *Object, r *snapshot.Release) string {
	key, marked := o.MarkedFor()
	manager := o.Labels[snapshot.ManagedByLabel]
	switch {
	case marked && key != r.Marks():
		return "it belongs to release " + key.String()
	case marked || WrittenByHelm(o) || len(o.Managers) == 0 && manager == "Helm":
		return ""
	case len(Authors(o)) > 0:
		return "it was made by " + strings.Join(Authors(o), ", ") + ", not by Helm"
	}
	return "it bears none of Helm's marks"
}

// HookStranger is Stranger for an object that bears the name of a hook.
func HookStranger(o *Object, r *snapshot.Release) string {
	if _, marked := o.MarkedFor(); !marked && o.Annotations[snapshot.HookAnnotation] != "" {
		return ""
	}
	if why := Stranger(o, r); why != "" || markedFor(o, r) {
		return why
	}
	return "it was not made as a hook"
}

func (g *Graph) addHooks(b *Belongings) {
	r := b.Release
	for i := range r.Hooks {
		hook := &r.Hooks[i]
		origin := Origin{Reason: report.ReasonHook, Document: &hook.Document, Hook: hook}
		events := strings.Join(hook.Events, ", ")
		id := g.Locate(hook.Object, r.InstalledIn)
		if hook.GenerateName == "" {
			if o := g.Find(id); o != nil && HookStranger(o, r) == "" {
				origin.Evidence = proven("made by a %s hook", events)
				b.add(o, origin)
			}
			continue
		}
		id.Name = hook.GenerateName
		for _, o := range g.WithPrefix(id) {
			const generatedLength = 5
			if len(o.Name) == len(id.Name)+generatedLength && HookStranger(o, r) == "" {
				origin.Evidence = likely("named and annotated as the %s hook's objects are", events)
				b.add(o, origin)
			}
		}
	}
}

// installWindow is how long before a release's first record Helm may have created its CRDs.
const installWindow = 5 * time.Minute

func (g *Graph) addCRDFolder(b *Belongings) {
	r := b.Release
	for i := range r.CRDFolder {
		document := &r.CRDFolder[i]
		o := g.Find(g.Locate(document.Object, r.InstalledIn))
		if o == nil {
			continue
		}
		if key, marked := o.MarkedFor(); marked && key != r.Marks() {
			continue // Another release's templates hold it, so Helm skipped this copy.
		}
		evidence := proven("from the chart's crds/ folder")
		if !g.Snapshot.Scope.Rendered && !g.madeAtInstall(o, r) {
			evidence = likely("in the chart's crds/ folder, but not made by this install")
		}
		b.add(o, Origin{Reason: report.ReasonCRDFolder, Evidence: evidence, Document: document})
	}
}

// madeAtInstall reports whether an object dates from just before the release, with no other install in between.
func (g *Graph) madeAtInstall(o *Object, r *snapshot.Release) bool {
	// Creation times are cut to the second, and the clock of Helm's machine may be a little off.
	const slack = 3 * time.Second
	if o.Created.Before(r.FirstDeployed.Add(-installWindow)) || o.Created.After(r.FirstDeployed.Add(slack)) {
		return false
	}
	return !slices.ContainsFunc(g.firstRecords(), func(record *Object) bool {
		key, _ := record.RecordOf()
		// A record of the object's own second may well be the older of the two.
		return key != r.ReleaseKey && record.Created.After(o.Created) && record.Created.Before(r.FirstDeployed.Truncate(time.Second))
	})
}

// firstRecords lists the records of every release's first revision.
func (g *Graph) firstRecords() []*Object {
	if g.installs == nil {
		g.installs = []*Object{}
		for _, o := range slices.Concat(g.OfKind(snapshot.SecretKind), g.OfKind(snapshot.ConfigMapKind)) {
			if _, isRecord := o.RecordOf(); isRecord && o.Labels["version"] == "1" {
				g.installs = append(g.installs, o)
			}
		}
	}
	return g.installs
}

func (g *Graph) addDropped(b *Belongings) {
	r := b.Release
	for i := range r.Dropped {
		dropped := &r.Dropped[i]
		o := g.Find(g.Locate(dropped.Object, r.InstalledIn))
		origin := Origin{Reason: report.ReasonDropped, Document: &dropped.Document}
		switch {
		case o == nil:
		case dropped.Hook && HookStranger(o, r) == "":
			origin.Evidence = proven("made by a hook of revision %d", dropped.Revision)
			b.add(o, origin)
		case markedFor(o, r):
			origin.Evidence = proven("dropped from the chart after revision %d", dropped.Revision)
			b.add(o, origin)
		}
	}
	// Controllers copy annotations to what they own, so the marks count only on an object without an owner.
	for _, o := range g.MarkedFor(r.Marks()) {
		if len(o.Owners) == 0 && !b.Own[o] {
			b.add(o, Origin{Reason: report.ReasonDropped, Evidence: proven("marked as the release's, but not in its last manifest")})
		}
	}
}

// MarkedFor lists the objects whose ownership annotations name a release.
func (g *Graph) MarkedFor(key snapshot.ReleaseKey) []*Object {
	if g.marked == nil {
		g.marked = map[snapshot.ReleaseKey][]*Object{}
		for _, o := range g.objects {
			if key, marked := o.MarkedFor(); marked {
				g.marked[key] = append(g.marked[key], o)
			}
		}
	}
	return g.marked[key]
}

// addSubchartCRDs finds the CRDs from subcharts' crds/ folders, of which Helm's record keeps no trace.
func (g *Graph) addSubchartCRDs(b *Belongings) {
	r := b.Release
	if len(r.Subcharts) == 0 {
		return
	}
	for _, crd := range g.OfKind(snapshot.CRDKind) {
		if _, marked := crd.MarkedFor(); marked || !WrittenByHelm(crd) || !g.madeAtInstall(crd, r) {
			continue
		}
		t, _ := g.Defines(crd)
		sign := "made at this install"
		switch {
		case slices.ContainsFunc(r.Manifest, func(d snapshot.Document) bool { return rulesName(d.Object, t.Group) }):
			sign = "named in its RBAC"
		case g.operatedByOthers(crd, b):
			continue
		case slices.ContainsFunc(r.Manifest, func(d snapshot.Document) bool { return d.Object.Group == t.Group }):
			sign = "used by its manifest"
		case !crd.Created.Before(r.FirstDeployed.Truncate(time.Second).Add(-30*time.Second)) && !g.tiedInstall(crd, r):
		default:
			continue
		}
		b.add(crd, Origin{Reason: report.ReasonCRDFolder, Evidence: likely("from a subchart: %s", sign)})
	}
}

// tiedInstall reports whether another release was installed so close in time that the CRD may as well be its.
func (g *Graph) tiedInstall(crd *Object, r *snapshot.Release) bool {
	return slices.ContainsFunc(g.firstRecords(), func(record *Object) bool {
		key, _ := record.RecordOf()
		return key != r.ReleaseKey && !record.Created.Before(crd.Created) && record.Created.Sub(r.FirstDeployed) < 5*time.Second
	})
}

func rulesName(o *Object, group string) bool {
	role := o.Spec().Role
	return role != nil && slices.ContainsFunc(role.Rules, func(rule snapshot.Rule) bool { return slices.Contains(rule.Groups, group) })
}

func (g *Graph) operatedByOthers(crd *Object, b *Belongings) bool {
	return slices.ContainsFunc(g.OperatorsOf(crd), func(c Controller) bool { return !b.Own[c.Workload] })
}
