package systems

import (
	"fmt"
	"slices"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/phrase"
	"github.com/audit/audit/internal/snapshot"
)

const ocmSystem = "open-cluster-management"

// fleet gathers what is the same on many managed clusters, so that it makes one finding.
type fleet struct {
	*Assessment
	// shared is keyed by an object that an agent deletes, and idle by what is wrong with a setting.
	shared lists.Groups[snapshot.ID, harm]
	idle   lists.Groups[idleSetting, *Object]
}

// harm is one deletion of a shared object, with a placement of a surviving work that suffers from it, if one is known.
type harm struct {
	by     placement
	victim *placement
}

type idleSetting struct{ message, remedy string }

// followWorks says what the agents delete on the managed clusters, and what they leave.
func (a *Assessment) followWorks() {
	var clusters lists.Groups[string, *Object]
	for _, work := range a.Graph.OfKind(workKind()) {
		// The agent adds its finalizer before it applies anything.
		if a.bears(work, workFinalizer) {
			clusters.Add(work.Namespace, work)
		}
	}
	f := &fleet{Assessment: a}
	for _, works := range clusters.All {
		if slices.ContainsFunc(works, a.atStake) {
			f.followCluster(works)
		}
	}
	for id, harms := range f.shared.All {
		a.Shared = append(a.Shared, sharedRemark(id, harms))
	}
	for setting, works := range f.idle.All {
		works = slices.Compact(works)
		a.Ignored = append(a.Ignored, Remark{
			Subject: works[0], Objects: works, Details: phrase.Each(works), Message: setting.message, Remedy: say("%s", setting.remedy),
		})
	}
}

func (f *fleet) followCluster(works []*Object) {
	var placed lists.Groups[snapshot.ID, placement]
	for _, work := range works {
		fields, read := fieldsOf[manifestWork](work)
		if !read {
			f.followRemote(work, "objects", "of ManifestWork "+work.Name, unread(work.String()))
			continue
		}
		placements := fields.placements(work)
		for _, p := range placements {
			placed.Add(p.manifest.id(), p)
		}
		if f.Fates.Doomed(work) {
			f.checkDeleteOption(work, &fields.Spec, placements)
		}
	}
	for id, placements := range placed.All {
		f.followObject(id, placements, &placed)
	}
}

// deleter is the placement through which the agent deletes an object. It leaves one that another work still owns.
func (f *fleet) deleter(placements []placement) (placement, bool) {
	owners := lists.Filter(placements, func(p placement) bool { return p.destroys })
	if len(owners) == 0 || slices.ContainsFunc(owners, func(p placement) bool { return !f.atStake(p.work) }) {
		return placement{}, false
	}
	return owners[0], true
}

func (f *fleet) followObject(id snapshot.ID, placements []placement, placed *lists.Groups[snapshot.ID, placement]) {
	by, deleted := f.deleter(placements)
	decision := by.policy
	for _, container := range placements[0].containers() {
		if outer, goes := f.deleter(placed.Of(container)); goes && !deleted {
			by, deleted, decision = outer, true, destroys("it goes with "+container.String()+", of ManifestWork "+outer.work.Name)
		}
	}
	if !deleted {
		if !slices.ContainsFunc(placements, func(p placement) bool { return !f.atStake(p.work) }) {
			f.followRemote(placements[0].work, id.Kind, id.Path(), placements[0].policy)
		}
		return
	}
	f.followRemote(by.work, id.Kind, id.Path(), decision)
	if !f.Fates.Doomed(by.work) {
		return
	}
	cause := by.manifest.id()
	if id.GroupKind == snapshot.CRDKind {
		f.shared.Add(cause, harm{by: by})
	}
	for _, p := range placements {
		if !f.atStake(p.work) {
			f.shared.Add(cause, harm{by: by, victim: &p})
		} else if !p.destroys {
			f.idle.Add(idleSetting{
				fmt.Sprintf("Orphaning %s has no effect: ManifestWork %s deletes %s.", id, by.work.Name, cause),
				fmt.Sprintf("Orphan %s in that work as well.", cause),
			}, p.work)
		}
	}
}

func (f *fleet) followRemote(work *Object, kind, id string, decision policy) {
	t := thing{
		system: ocmSystem, kind: kind, id: id, location: work.Namespace, holder: work, finalizer: workFinalizer, policy: decision,
		spare: orphanFirst(work), tend: say("They stay, and no work manages them. Delete them on their cluster, or put them in a work again."),
	}
	if f.Fates.Of(work).Unfinalized {
		t.finalizer = "" // The agent evicts what has lost its work, an hour later.
	}
	if cluster := f.Graph.Find(managedClusterKind().Named("", work.Namespace)); !f.rendered() && len(cluster.Spec().Fields) == 0 {
		t.unsure = t.destroys // Nothing shows whether the agent is there.
	}
	f.follow(t)
}

func orphanFirst(work *Object) phrase.Advice {
	if work.Labels[addOnLabel] != "" {
		return say("To keep an add-on's object, annotate its manifest with %s, and wait for the works to get their orphaning rule.", orphanMark)
	}
	return say("To keep what a work holds, orphan it first, while its cluster is available. Removing the work's finalizer only delays the deletion by an hour.").
		Run(patch(work, `{"spec":{"deleteOption":{"propagationPolicy":"Orphan"}}}`)...)
}

func sharedRemark(id snapshot.ID, harms []harm) Remark {
	remark := Remark{
		Subject: harms[0].by.work,
		Message: fmt.Sprintf("The work agent deletes %s, on which other works depend.", id),
	}
	if id.GroupKind == snapshot.CRDKind {
		remark.Message = fmt.Sprintf("The work agent deletes CRD %s, and with it every instance on that cluster, whoever made it.", id.Name)
	}
	var remedies []phrase.Advice
	for _, h := range harms {
		remedies = append(remedies, orphanFirst(h.by.work))
		work, detail := h.by.work, fmt.Sprintf("on %s, with ManifestWork %s", h.by.work.Namespace, h.by.work.Name)
		if h.victim != nil {
			work, detail = h.victim.work, fmt.Sprintf("on %s, ManifestWork %s loses %s", work.Namespace, h.victim.work.Name, h.victim.manifest.id())
		}
		remark.Details = append(remark.Details, detail)
		if !slices.Contains(remark.Objects, work) {
			remark.Objects = append(remark.Objects, work)
		}
	}
	remark.Remedy = phrase.Merge(remedies)
	return remark
}

func (f *fleet) checkDeleteOption(work *Object, spec *workSpec, placements []placement) {
	chosen, rules := spec.DeleteOption.PropagationPolicy, spec.DeleteOption.Selectively.Rules
	const selective = "SelectivelyOrphan"
	switch {
	case chosen == selective && len(rules) == 0:
		f.idle.Add(idleSetting{"SelectivelyOrphan without orphaning rules spares nothing.", "Add a rule for each object, or use propagationPolicy: Orphan."}, work)
	case chosen == selective:
		for _, rule := range rules {
			if !slices.ContainsFunc(placements, func(p placement) bool { return p.name == rule }) {
				f.idle.Add(idleSetting{
					fmt.Sprintf("The orphaning rule for %s matches nothing in its work.", rule),
					"A rule must have the exact group, plural, namespace and name. There are no wildcards.",
				}, work)
			}
		}
	case chosen != "Orphan" && len(rules) > 0:
		f.idle.Add(idleSetting{"Orphaning rules spare nothing under propagationPolicy: Foreground.", "Set propagationPolicy: SelectivelyOrphan."}, work)
	}
	for _, p := range lists.Filter(placements, func(p placement) bool { return p.destroys }) {
		if marks := p.manifest.Metadata.Annotations; marks.Orphan {
			f.idle.Add(idleSetting{
				fmt.Sprintf("deletion-orphan on %s has no effect: only an add-on's manager turns it into an orphaning rule, and this work has none for it.", p.manifest.id()),
				"Add an orphaning rule to the work's deleteOption.",
			}, work)
		} else if bool(marks.PreDelete) && !p.manifest.isHook() {
			f.idle.Add(misusedPreDelete(p.manifest.id()), work)
		}
	}
}
