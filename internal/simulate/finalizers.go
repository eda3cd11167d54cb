package simulate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/phrase"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// The finalizers whose controllers are played here.
const (
	ForegroundFinalizer = "foregroundDeletion"
	NamespaceFinalizer  = "kubernetes"
	CRDFinalizer        = "customresourcecleanup.apiextensions.k8s.io"
	ClaimProtection     = "kubernetes.io/pvc-protection"
	VolumeProtection    = "kubernetes.io/pv-protection"

	orphanFinalizer = "orphan"
)

// finalizersFor is what an object carries once a DELETE with that policy is accepted. Mirrors
// deletionFinalizersForGarbageCollection in k8s.io/apiserver (v1.34).
func (w *world) finalizersFor(o *Object, policy report.Cascade) []string {
	var finalizers []string
	if !w.state(o).unfinalized {
		finalizers = slices.Clone(o.Finalizers)
	}
	if o.GroupKind == snapshot.CRDKind {
		finalizers, policy = append(finalizers, CRDFinalizer), byFinalizers // A CRD's own storage ignores the policy.
	}
	if policy != byFinalizers {
		finalizers = slices.DeleteFunc(finalizers, func(f string) bool { return f == orphanFinalizer || f == ForegroundFinalizer })
	}
	switch policy {
	case report.Foreground:
		finalizers = append(finalizers, ForegroundFinalizer)
	case report.Orphan:
		finalizers = append(finalizers, orphanFinalizer)
	}
	if o.GroupKind == snapshot.NamespaceKind {
		finalizers = append(finalizers, NamespaceFinalizer)
	}
	slices.Sort(finalizers)
	return slices.Compact(finalizers)
}

// serve starts the controller of one finalizer.
func (w *world) serve(o *Object, finalizer string) {
	switch {
	case finalizer == ForegroundFinalizer:
		w.deleteDependents(o)
	case finalizer == orphanFinalizer:
		w.orphanDependents(o)
	case finalizer == CRDFinalizer && o.GroupKind == snapshot.CRDKind:
		w.deleteInstances(o)
	case finalizer == NamespaceFinalizer && o.GroupKind == snapshot.NamespaceKind:
		w.after(namespaceDelay, func() { w.emptyNamespace(o) })
	case finalizer == ClaimProtection:
		w.protectClaim(o)
	case o.GroupKind == snapshot.VolumeKind && (finalizer == VolumeProtection || driverFinalizer(finalizer)):
		w.protectVolume(o, finalizer)
	case links.ControlPlaneFinalizer(finalizer):
		w.clear(o, finalizer)
	default:
		w.operate(o, finalizer)
	}
}

// hold records why a finalizer is still there. It matters only if that is so at the end.
func (w *world) hold(o *Object, h Hold) {
	s := w.state(o)
	if !slices.Contains(s.finalizers, h.Finalizer) {
		return
	}
	if s.holds == nil {
		s.holds = map[string]Hold{}
	}
	s.holds[h.Finalizer] = h
}

// holdUntil keeps a finalizer until the objects that it is behind are gone.
func (w *world) holdUntil(o *Object, h Hold, then func()) {
	w.hold(o, h)
	w.whenGone(h.Behind, then)
}

// clear is a controller's UPDATE that removes its finalizer.
func (w *world) clear(o *Object, finalizer string) {
	if !slices.Contains(w.state(o).finalizers, finalizer) {
		return
	}
	// A Namespace is finalized through a subresource, which webhooks on the resource do not see.
	if finalizer != NamespaceFinalizer {
		if refusal := w.refusal(links.Update, o, o.Version); refusal != nil {
			w.hold(o, Hold{Finalizer: finalizer, Kind: WebhookRefuses, Why: refusal.Why, Behind: []*Object{refusal.By}})
			w.retries = append(w.retries, func() { w.clear(o, finalizer) })
			return
		}
	}
	w.drop(o, finalizer)
}

func (w *world) drop(o *Object, finalizer string) {
	s := w.state(o)
	if !slices.Contains(s.finalizers, finalizer) {
		return
	}
	s.finalizers = slices.DeleteFunc(slices.Clone(s.finalizers), func(f string) bool { return f == finalizer })
	delete(s.holds, finalizer)
	if len(s.finalizers) == 0 {
		w.remove(o)
	}
}

// operate plays an operator's answer to the deletion of an object that bears its finalizer.
func (w *world) operate(o *Object, finalizer string) {
	duty := w.g.Duty(o, finalizer)
	switch {
	case finalizer == snapshot.PossibleFinalizer && w.suppose(finalizerAbsent):
		w.drop(o, finalizer)
	case duty.Blocked != "":
		w.hold(o, Hold{Finalizer: finalizer, Kind: OperatorWaits, Why: duty.Blocked})
	case len(duty.Stages)+len(duty.Awaits) > 0 && w.suppose(operatorAbstains):
		w.cleanUp(o, finalizer, links.Duty{Agent: duty.Agent})
	default:
		w.cleanUp(o, finalizer, duty)
	}
}

// cleanUp goes through what is left of a duty. The operator must be there for every step.
func (w *world) cleanUp(o *Object, finalizer string, duty links.Duty) {
	w.afterWork(func() {
		if duty.Agent == "" {
			if h := w.unserved(o, finalizer); h != nil {
				w.hold(o, *h)
				return
			}
		}
		rest := duty
		h := Hold{Finalizer: finalizer, Kind: OperatorWaits}
		switch {
		case len(duty.Stages) > 0:
			stage := duty.Stages[0]
			for _, doomed := range stage.Objects {
				w.insist(doomed, Cause{Reason: report.ReasonOperator, By: o}, report.Background)
			}
			rest.Stages, h.Why = duty.Stages[1:], "its operator waits for "+stage.Title
			if !stage.NoWait {
				h.Behind = stage.Objects
			}
		case len(duty.Awaits) > 0:
			rest.Awaits, h.Why, h.Behind = nil, "its operator waits for "+cmp.Or(duty.Awaited, "other objects to go"), duty.Awaits
		default:
			w.clear(o, finalizer)
			return
		}
		w.holdUntil(o, h, func() { w.cleanUp(o, finalizer, rest) })
	})
}

// longTerminating is after how many minutes a deletion that was under way is taken to be getting nowhere.
const longTerminating = 15

// unserved says why nobody clears a finalizer now, or is nil if somebody does.
func (w *world) unserved(o *Object, finalizer string) *Hold {
	servers := w.g.ServersOf(o, finalizer)
	h := &Hold{Finalizer: finalizer, Kind: ControllerGone, Controllers: workloadsOf(servers)}
	served, why := w.serving(servers)
	sure := len(servers.Controllers) > 0 && !servers.Guessed
	switch {
	case len(servers.Controllers) == 0:
		h.Kind, why = ControllerUnknown, "no workload was found that serves it"
		// If its deletion had begun and it is still here, nobody serves it.
		served, sure = servers.Outside && !o.Terminating(), o.Terminating() && !servers.Outside
	case served && o.Terminating() && w.g.Snapshot.TakenAt.Sub(o.Deleted).Minutes() > longTerminating:
		h.Kind, why = OperatorWaits, "it has been terminating for long, and its controller has not let it go"
		served, sure = false, false
	case served && servers.Rivals:
		if i := slices.IndexFunc(servers.Controllers, func(c links.Controller) bool { return w.unable(c) != "" }); i >= 0 {
			sure, why = false, w.unable(servers.Controllers[i])
		}
	}
	if !sure && w.suppose(controllerUnseen) {
		served = !served
	}
	if served {
		return nil
	}
	if why == "" {
		why = fmt.Sprintf("%s may not be its controller", phrase.List(phrase.Each(h.Controllers), 2))
	}
	h.Why = why
	return h
}

func workloadsOf(servers *links.Servers) []*Object {
	workloads := make([]*Object, len(servers.Controllers))
	for i, c := range servers.Controllers {
		workloads[i] = c.Workload
	}
	return workloads
}
