package simulate

import (
	"slices"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// resumePending watches the deletions that hung before the scan. The scenario may remove what they wait for.
func (w *world) resumePending() {
	for _, o := range w.g.Terminating() {
		awaited := w.awaitedBy(o)
		if len(awaited) == 0 {
			continue
		}
		w.whenGone(awaited, func() {
			w.request(o, Cause{Reason: report.ReasonAlreadyTerminated, By: awaited[0]}, byFinalizers, bypassAdmission)
		})
	}
}

func (w *world) awaitedBy(o *Object) []*Object {
	switch o.GroupKind {
	case snapshot.ClaimKind:
		return w.holders(o)
	case snapshot.VolumeKind:
		if claim := w.g.ClaimOf(o); claim != nil {
			return []*Object{claim}
		}
	case snapshot.NamespaceKind:
		return slices.Concat(w.g.Contents(o.Name), w.unavailableAPIs())
	case snapshot.CRDKind:
		return w.g.Instances(o)
	}
	if slices.Contains(o.Finalizers, ForegroundFinalizer) {
		return w.g.Dependents(o)
	}
	return nil
}

// free plays on as if somebody removed each finalizer that hangs, to learn what would follow it.
func (w *world) free(fates *Fates) {
	for i := 0; i < len(w.begun); i++ { //nolint:intrange // The list grows: what a freed object takes with it may hang in turn.
		o := w.begun[i]
		if w.gone(o) {
			continue
		}
		root := o
		if v := fates.verdicts[o]; v.WaitsOn != nil {
			root = v.WaitsOn
		}
		before := len(w.begun)
		for _, h := range w.holdsOn(o) {
			if h.Kind != Follows {
				w.drop(o, h.Finalizer)
				continue
			}
			// What is only refused goes as soon as the dead webhook is removed.
			for _, ahead := range h.Behind {
				if s := w.states[ahead]; s != nil && s.refusal != nil {
					w.request(ahead, s.cause, report.Background, bypassAdmission)
				}
			}
		}
		w.settle()
		for _, freed := range w.begun[before:] {
			v := fates.verdict(freed)
			v.WaitsOn = root
			if v.Doubt == "" {
				v.Cause = w.states[freed].cause
			}
		}
	}
	for _, volume := range w.g.OfKind(snapshot.VolumeKind) {
		if s := w.states[volume]; s != nil && s.erased && !fates.Of(volume).Erased {
			fates.verdict(volume).ErasedOnceFreed = true
		}
	}
}

// holdsOn lists what keeps a terminating object now.
func (w *world) holdsOn(o *Object) []Hold {
	s := w.states[o]
	var holds []Hold
	for _, finalizer := range s.finalizers {
		h := s.holds[finalizer]
		h.Behind = w.standing(h.Behind)
		if finalizer == ForegroundFinalizer && h.Kind == Follows {
			h.Behind = links.SortedKeys(s.blockers)
		}
		holds = append(holds, h)
	}
	return holds
}
