package result

import (
	"cmp"
	"slices"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/phrase"
	"github.com/audit/audit/internal/predict/graph"
	"github.com/audit/audit/internal/predict/infer"
	"github.com/audit/audit/internal/predict/simulate"
	"github.com/audit/audit/internal/report"
)

// listing gathers the report's objects, so that every UID in the report is that of one of them.
type listing struct {
	*Result
	listed lists.Set[*Object]
	// all holds the listed objects as they were added. That is nearly their order, so they are quick to sort.
	all         []*Object
	mayRemove   lists.Set[*Object]
	deciders    map[*Object]*report.Description
	controllers lists.Memo[*infer.Controllers, []string]
}

func newListing(r *Result) *listing {
	l := &listing{Result: r, listed: lists.Set[*Object]{}, deciders: r.findDeciders()}
	if u := r.Fates.Upgrade; u != nil {
		l.mayRemove = lists.SetOf(lists.Map(u.MayRemove, r.Graph.Find))
	}
	for _, o := range slices.Concat(r.Fates.Affected(), r.Fates.Replaced, graph.SortedKeys(l.mayRemove)) {
		l.add(o)
	}
	for o := range r.Leftovers.Objects {
		l.add(o)
	}
	return l
}

// add lists an object, and those that its entry refers to.
func (l *listing) add(o *Object) {
	if o == nil || !l.listed.Add(o) {
		return
	}
	l.all = append(l.all, o)
	v := l.Fates.Of(o)
	l.add(v.By)
	l.add(l.Leftovers.Objects[o].By)
	for _, hold := range v.Holds {
		l.refer(hold.Behind...)
	}
}

// refer lists objects, and returns their UIDs, each once.
func (l *listing) refer(objects ...*Object) []string {
	uids, seen := []string{}, lists.Set[*Object]{}
	for _, o := range objects {
		if seen.Add(o) {
			l.add(o)
			uids = append(uids, o.UID)
		}
	}
	return uids
}

func (l *listing) objects() []report.Object {
	all := slices.Clone(l.all)
	created := map[*Object]simulate.Created{}
	for _, c := range l.Fates.Created {
		created[c.Object], all = c, append(all, c.Object)
	}
	slices.SortStableFunc(all, func(a, b *Object) int { return a.Compare(b.ID) })
	entries := make([]report.Object, len(all))
	for i, o := range all {
		t, _ := l.Graph.Type(o.GroupKind)
		entry := &entries[i]
		*entry = report.Object{
			UID: o.UID, APIVersion: o.APIVersion(), Kind: o.Kind, Resource: t.Resource, Namespace: o.Namespace, Name: o.Name,
		}
		if c, isCreated := created[o]; isCreated {
			entry.Fate, entry.Reason = report.Kept, report.ReasonHook
			entry.Release, entry.Source = c.Release.String(), c.Hook.Source
			entry.Evidence = &report.Evidence{Grade: report.Proven, Text: "created by a " + c.Event + " hook"}
			continue
		}
		l.describeFate(entry, o)
		l.describeOrigin(entry, o)
	}
	return entries
}

func (l *listing) describeFate(entry *report.Object, o *Object) {
	v := l.Fates.Of(o)
	entry.Fate, entry.Reason, entry.CausedBy, entry.WaitsOn = v.Fate, v.Reason, uidOf(v.By), uidOf(v.WaitsOn)
	entry.DecidedBy = l.deciders[o]
	if v.Uncertain() {
		entry.Fate, entry.Likely, entry.Doubt = report.Uncertain, v.Fate, v.Doubts.String()
	}
	for _, hold := range v.Holds {
		described := report.Hold{Finalizer: hold.Finalizer, Why: hold.Why.String(), Behind: l.refer(hold.Behind...)}
		if hold.Controllers != nil {
			described.Controllers = l.controllers.Get(hold.Controllers, nameControllers)
		}
		entry.HeldBy = append(entry.HeldBy, described)
	}
	switch leftover, isLeftover := l.Leftovers.Objects[o]; {
	case isLeftover && v.Fate == report.Kept:
		entry.Reason, entry.Evidence, entry.CausedBy = leftover.Reason, &leftover.Evidence, uidOf(leftover.By)
		entry.EvidenceNamesWait = leftover.Reason == report.ReasonWaiting && !v.Uncertain()
	case isLeftover:
		entry.Evidence = &leftover.Evidence
	case entry.Fate == report.Kept && l.mayRemove.Has(o):
		entry.Fate, entry.Reason, entry.Likely = report.Uncertain, report.ReasonReplaced, report.Kept
		entry.Doubt = "the ReplicaSet controller chooses which Pods to delete"
	case entry.Fate == report.Kept:
		entry.Reason, entry.CausedBy = report.ReasonAffected, ""
		entry.Evidence = &report.Evidence{Grade: report.Proven, Text: "not from the release, but affected or blocking"}
	}
}

func (l *listing) describeOrigin(entry *report.Object, o *Object) {
	release, origin := l.Origin(o)
	if release = cmp.Or(release, l.Leftovers.Objects[o].Release, l.owners[o]); release != nil {
		entry.Release = release.String()
	}
	entry.InManifest = origin.Reason == report.ReasonManifest || l.Fates.Of(o).Reason == report.ReasonManifest ||
		l.Fates.Skipped[o] != nil
	entry.Source = l.source(o)
}

// source is the template that describes an object, or deletes it.
func (l *listing) source(o *Object) string {
	_, origin := l.Origin(o)
	if document := cmp.Or(origin.Document, l.Fates.Of(o).Document); document != nil {
		return document.Source
	}
	return ""
}

// rootSource is the nearest template on the way up from an object.
func (l *listing) rootSource(o *Object) string {
	for ; o != nil; o = cmp.Or(l.Fates.Of(o).By, l.Leftovers.Objects[o].By) {
		if source := l.source(o); source != "" {
			return source
		}
		if l.Leftovers.Objects[o].By != nil && l.Leftovers.Objects[o].Release == nil {
			break // No template causes what someone else's object leaves.
		}
	}
	return ""
}

func nameControllers(controllers *infer.Controllers) []string {
	return phrase.Each(controllers.Candidates[:min(len(controllers.Candidates), report.MostNamed)])
}

func uidOf(o *Object) string {
	if o == nil {
		return ""
	}
	return o.UID
}
