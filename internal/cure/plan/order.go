package plan

import (
	"slices"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/predict/graph"
	"github.com/audit/audit/internal/predict/infer"
	"github.com/audit/audit/internal/predict/simulate"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// An early deletion's lead is how many rounds before the uninstall it comes. Webhooks are deleted last, so that they
// still check the deletions before them.
const (
	obstacleLead  = 1
	finalizerLead = 2
	longestLead   = 8
)

// earlyDeletion is a deletion that comes before the uninstall.
type earlyDeletion struct {
	lead int
	why  string
	// origin and cause are what would have deleted the object otherwise.
	origin *object
	cause  simulate.Cause
}

func (p *planner) earlyRounds() [][]*object {
	return rounds(p.early.objects(p.now.Graph), func(o *object) int { return -p.early.of(o).lead })
}

// advance has an object deleted with at least that lead, and reports whether that is a change.
func (p *planner) advance(o *object, lead int, why string) bool {
	early := p.early.of(o)
	switch {
	case p.wanted.has(o) || lead > longestLead || early != nil && lead <= early.lead:
		return false
	case early != nil:
		early.lead = lead
		return true
	}
	origin, cause := p.origin(o)
	return p.early.put(o, &earlyDeletion{lead: lead, why: why, origin: origin, cause: cause})
}

// order brings forward whatever would hang, lose its Service or make Helm fail. It reports whether the draft changed.
func (p *planner) order() (changed bool) {
	if p.clearObstacles() {
		return true
	}
	for _, stall := range p.now.Fates.Stalls {
		lead := 0
		if early := p.early.of(stall.Root); early != nil {
			lead = early.lead
		}
		changed = p.unblock(stall, lead) || changed
	}
	if changed {
		return true
	}
	for _, o := range p.now.Fates.Affected() {
		if p.early.has(p.now.Fates.Root(o)) {
			changed = p.precedeControllers(o) || p.followUsers(o) || changed
			continue
		}
		v := p.now.Fates.Of(o)
		changed = p.unblock(simulate.Stall{Object: o, Holds: v.Holds, Refusal: v.Refusal}, 0) || changed
		if p.now.Fates.DeletedOrStuck(o) && v.Uncertain() && p.losesController(o) || p.reclaimFails(o) {
			changed = p.finalizeEarly(o, finalizerLead) || changed
		}
	}
	return changed
}

// precedeControllers puts an object a round ahead of whatever deletes its controller. In one round, they would race.
func (p *planner) precedeControllers(o *object) (changed bool) {
	root := p.now.Fates.Root(o)
	for _, controller := range p.controllers(o) {
		if deleter := p.now.Fates.Root(controller); deleter != root && p.early.has(deleter) {
			changed = p.advance(root, p.early.of(deleter).lead+1, "") || changed
		}
	}
	return changed
}

// followUsers puts what an object's finalizer may wait for a round ahead of it. An operator protects an object for as
// long as it is in use: by an object that refers to it, or for a built-in kind by the operator's own resources.
func (p *planner) followUsers(o *object) (changed bool) {
	root := p.now.Fates.Root(o)
	if len(o.OperatorFinalizers()) == 0 || p.early.of(root).lead < finalizerLead || o.GroupKind == snapshot.PVKind {
		return false
	}
	var users []*object
	if o.IsCustomResource() {
		users = lists.Map(p.now.Graph.Users(o.ID), func(user graph.User) *object { return user.Object })
	} else if root == o {
		controllers := p.controllers(o)
		users = lists.Filter(p.now.Graph.Contents(o.Namespace), func(resource *object) bool {
			return resource.IsCustomResource() &&
				slices.ContainsFunc(p.controllers(resource), func(c *object) bool { return slices.Contains(controllers, c) })
		})
	}
	for _, user := range lists.Filter(users, p.now.Fates.DeletedEventually) {
		if top := p.topOwner(user, p.controllers(o)); top != root && p.now.Fates.Root(user) != root {
			changed = p.advance(top, p.early.of(root).lead+1, "") || changed
		}
	}
	return changed
}

func (p *planner) clearObstacles() (changed bool) {
	for _, call := range p.now.Fates.LostServiceCalls() {
		// Helm itself deletes an APIService before any Service.
		inOrder := call.Webhook == nil && p.now.Fates.Of(call.From).Reason == report.ReasonManifest
		if !inOrder && p.mayUnregister(call.From) {
			why := "It calls Service " + call.Service.Path() + ", which is deleted."
			changed = p.advance(call.From, obstacleLead, why) || changed
		}
	}
	for _, workload := range lists.Filter(p.now.Fates.Stopped(), p.now.PreStopRefused) {
		const why = "Its preStop needs the release's permissions."
		changed = p.advance(p.topOwner(workload, nil), obstacleLead, why) || changed
	}
	for _, f := range p.now.Fates.Failures {
		switch o := f.Object; {
		case f.Kind != simulate.HookExists || o == nil:
		case f.InInstall() && p.dropInstallHooks():
			changed = true
		case o.GroupKind != snapshot.CRDKind && infer.HookNotOwnedReason(o, p.release) == "":
			changed = p.advance(o, obstacleLead, "Left by an earlier run of a hook, which would fail on it.") || changed
		}
	}
	return changed
}

// mayUnregister reports whether the script may delete a webhook configuration or an APIService: it is deleted anyway,
// or it is no other release's and none of its Services will exist.
func (p *planner) mayUnregister(from *object) bool {
	if from.GroupKind == snapshot.PolicyBindingKind {
		return false // A policy that works is somebody's decision.
	}
	if from.GroupKind == snapshot.CRDKind || p.now.Fates.DeletedOrStuck(from) {
		return from.GroupKind != snapshot.CRDKind
	}
	if key, annotated := from.OwnerRelease(); annotated && key != p.release.OwnershipKey() && !p.DeleteOthers {
		return false
	}
	return p.losesAllServices(from)
}

func (p *planner) losesAllServices(from *object) bool {
	calls := graph.ServiceCallsOf(from)
	return len(calls) >= max(1, len(from.DetailsOrZero().Webhooks)) &&
		!slices.ContainsFunc(calls, func(c graph.ServiceCall) bool {
			return !p.now.Fates.ServiceLost(c.Service) && !p.now.Graph.ServiceMissing(c.Service)
		})
}

// unblock removes what holds up one object, whose deletion has that lead now.
func (p *planner) unblock(stall simulate.Stall, lead int) (changed bool) {
	sooner := max(lead+1, finalizerLead)
	bypass := func(blocker *object) bool {
		if p.mayUnregister(blocker) {
			return p.advance(blocker, lead+1, "It would block the deletion of "+stall.Object.Brief()+".")
		}
		return p.losesService(blocker) && p.finalizeEarly(stall.Object, sooner)
	}
	if stall.Refusal != nil && stall.Refusal.By != nil {
		changed = bypass(stall.Refusal.By)
	}
	for _, hold := range stall.Holds {
		if hold.Kind == simulate.ControllerGone {
			changed = p.finalizeEarly(stall.Object, sooner) || changed
		}
		for _, o := range hold.Behind {
			switch hold.Kind {
			case simulate.WebhookRefuses, simulate.DiscoveryFails:
				changed = bypass(o) || changed
			case simulate.InUse, simulate.OperatorWaits:
				if lead > 0 && p.now.Fates.DeletedEventually(o) {
					why := stall.Object.Brief() + " waits for it."
					changed = p.advance(p.topOwner(o, nil), lead, why) || changed
				}
			}
		}
	}
	return changed
}

func (p *planner) losesService(from *object) bool {
	return slices.ContainsFunc(graph.ServiceCallsOf(from), func(c graph.ServiceCall) bool {
		return p.now.Fates.ServiceLost(c.Service)
	})
}

// controllers lists the workloads that clear an object's finalizers, erase a volume, or unmount a Pod's.
func (p *planner) controllers(o *object) []*object {
	workloads := p.now.Graph.MountHelpers(o)
	if o.GroupKind == snapshot.PVKind {
		workloads = append(workloads, p.now.Guesses.ProvisionerControllers(graph.Provisioner(o)).Workloads()...)
	}
	for _, finalizer := range o.OperatorFinalizers() {
		workloads = append(workloads, p.now.Guesses.FinalizerControllers(o, finalizer).Workloads()...)
	}
	return workloads
}

func (p *planner) losesController(o *object) bool {
	return slices.ContainsFunc(p.controllers(o), p.now.Fates.Stops)
}

// reclaimFails reports whether a PVC's data is to be erased by a provisioner that is deleted by then.
func (p *planner) reclaimFails(pvc *object) bool {
	if pvc.GroupKind != snapshot.PVCKind || !p.EraseData {
		return false
	}
	volume := p.now.Graph.PVOf(pvc)
	return volume != nil && erasable(volume) && p.now.Fates.Of(volume).Unerased != nil && p.losesController(volume)
}

func (p *planner) finalizeEarly(o *object, lead int) bool {
	controllers := p.controllers(o)
	if v := p.now.Fates.Of(o); v.Reason == report.ReasonReclaimed {
		o = v.By
	}
	return p.advance(p.topOwner(o, controllers), lead, "")
}

// topOwner is the highest owner that is deleted too, since one that stayed would create the object again. It stops
// below an owner of the workloads that are still needed.
func (p *planner) topOwner(o *object, needed []*object) *object {
	barred := p.now.Graph.Ancestry(needed...)
	barred.Add(o)
	// An object with several owners is not collected with one of them.
	for len(o.Owners) == 1 {
		owner := p.now.Graph.ByUID(o.Owners[0].UID)
		if !p.now.Fates.DeletedEventually(owner) || !barred.Add(owner) {
			break
		}
		o = owner
	}
	return o
}
