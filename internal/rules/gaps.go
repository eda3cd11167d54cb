package rules

import (
	"cmp"
	"slices"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// Weigh is the gravest finding that a gap could hide from the rules; empty if it can hide none.
func (p *Pass) Weigh(gap snapshot.Gap) report.Severity {
	switch {
	case gap.Reason == snapshot.GapCorrupt:
		// Helm skips such a record too, so the fates hold. What only that revision made is unknown.
		return report.Warning
	case gap.HoldsNothing():
		return ""
	case p.sweeps(gap), p.lists(gap), p.hidesRefusal(gap), p.hidesDriversUser(gap):
		return report.Critical
	}
	worst, known := p.bearing(gap)
	if known {
		return worst
	}
	// An object of any other kind could name a deleted one as its owner, and then hang, or hold data.
	t, served := p.Graph.Type(gap.GroupKind)
	if slices.ContainsFunc(p.reached().owners, func(namespace string) bool {
		return namespace == "" || (!served || t.Namespaced) && gap.CoversNamespace(namespace)
	}) {
		return report.Critical
	}
	return ""
}

// sweeps reports whether a deleted Namespace or CRD takes whatever the gap hides.
func (p *Pass) sweeps(gap snapshot.Gap) bool {
	t, served := p.Graph.Type(gap.GroupKind)
	if gap.DetailsOnly || t.Undeletable {
		return false
	}
	return p.Fates.Doomed(p.Graph.CRDOf(gap.GroupKind)) || (!served || t.Namespaced) &&
		slices.ContainsFunc(p.doomed(snapshot.NamespaceKind), func(namespace *Object) bool { return gap.CoversNamespace(namespace.Name) })
}

// lists reports whether the gap hides an object that Helm or one of its hooks acts on.
func (p *Pass) lists(gap snapshot.Gap) bool {
	hidden := func(r *snapshot.Release, document *Object) bool {
		id := p.Graph.Locate(document, r.Namespace)
		return gap.Covers(id) && (gap.DetailsOnly || p.Graph.Find(id) == nil)
	}
	for _, r := range p.Releases {
		if slices.ContainsFunc(r.Manifest, func(d snapshot.Document) bool { return hidden(r, d.Object) }) ||
			slices.ContainsFunc(r.Records, func(id snapshot.ID) bool { return gap.Covers(id) && p.Graph.Find(id) == nil }) {
			return true
		}
	}
	for _, run := range p.Fates.Hooks {
		if hidden(run.Release, run.Object) || slices.ContainsFunc(run.Object.Spec().Uses, func(use snapshot.Use) bool {
			return hidden(run.Release, &Object{ID: use.Target})
		}) {
			return true
		}
		if script := run.Hook.Script; script != nil && slices.ContainsFunc(script.Deletes, func(target snapshot.Target) bool {
			if t, known := snapshot.FindType(p.Graph.Snapshot.Types, target.Type); known {
				return t.GroupKind == gap.GroupKind
			}
			// It is the category "all", or a type that discovery may have failed to show.
			inAll := links.IsWorkload(gap.GroupKind) || gap.GroupKind == snapshot.ServiceKind
			return gap.Kind == "" || target.Type == "all" && inAll &&
				(target.AllNamespaces || gap.CoversNamespace(cmp.Or(target.Namespace, run.Object.Namespace)))
		}) {
			return true
		}
	}
	return false
}

// hidesRefusal reports whether the gap could hide that a webhook or conversion which this deletion needs is dead, or
// that a dead webhook selects its namespace.
func (p *Pass) hidesRefusal(gap snapshot.Gap) bool {
	return slices.ContainsFunc(p.Graph.Callbacks(), func(c links.Callback) bool {
		unseen := gap.Covers(c.Service) && p.Graph.Find(c.Service) == nil
		switch {
		case c.Webhook == nil:
			crd := c.From.Spec().CRD
			return unseen && crd != nil && p.reached().kinds[crd.Type.GroupKind]
		case c.Webhook.FailsOpen:
			return false
		case gap.GroupKind == snapshot.NamespaceKind && !gap.DetailsOnly && len(c.Webhook.NamespaceSelector) > 0:
			everywhere := *c.Webhook
			everywhere.NamespaceSelector = nil
			return (p.Graph.Missing(c.Service) || p.Fates.Lost(c.Service)) && p.calls(&everywhere)
		}
		return unseen && p.calls(c.Webhook)
	})
}

// calls reports whether any request of this deletion goes to a webhook.
func (p *Pass) calls(webhook *snapshot.Webhook) bool {
	for _, run := range p.Fates.Hooks {
		pod := &Object{ID: snapshot.PodKind.Named(run.Object.Namespace, run.Object.Name), Version: "v1"}
		if template := run.Object.Spec().Workload; template != nil {
			pod.Labels = template.PodLabels
		}
		if p.Graph.Intercepts(webhook, links.Create, run.Object) || run.Object.Spec().Pod != nil && p.Graph.Intercepts(webhook, links.Create, pod) {
			return true
		}
	}
	return slices.ContainsFunc(p.touched, func(o *Object) bool {
		finalized := len(o.Finalizers) > 0 || p.Options.Cascade != report.Background
		return p.Graph.Intercepts(webhook, links.Delete, o) || finalized && p.Graph.Intercepts(webhook, links.Update, o)
	})
}

// hidesDriversUser reports whether the gap hides a claim whose storage driver goes.
func (p *Pass) hidesDriversUser(gap snapshot.Gap) bool {
	if gap.GroupKind != snapshot.ClaimKind {
		return false
	}
	hidden := lists.Filter(p.Graph.OfKind(snapshot.VolumeKind), func(o *Object) bool {
		volume := o.Spec().Volume
		return volume != nil && volume.Driver != "" && volume.Claim != nil && gap.CoversNamespace(volume.Claim.Namespace)
	})
	drivers := lists.Unique(lists.Map(hidden, func(o *Object) string { return o.Spec().Volume.Driver }))
	return slices.ContainsFunc(drivers, func(driver string) bool { return p.departingDriver(driver) != nil })
}

// bearing weighs a gap in a kind whose part in a deletion is known.
func (p *Pass) bearing(gap snapshot.Gap) (worst report.Severity, known bool) {
	reach := p.reached()
	when := func(condition bool, severity report.Severity) report.Severity {
		if condition {
			return severity
		}
		return ""
	}
	anything := len(reach.owners) > 0
	nearby := slices.ContainsFunc(reach.owners, func(namespace string) bool { return namespace == "" || gap.CoversNamespace(namespace) })
	switch gap.GroupKind {
	case snapshot.MutatingWebhookKind, snapshot.ValidatingWebhookKind:
		return when(anything, report.Critical), true // One may call a deleted Service, or be dead and refuse a deletion.
	case snapshot.APIServiceKind, snapshot.CRDKind:
		return when(reach.kinds[snapshot.ServiceKind] || reach.kinds[snapshot.NamespaceKind] || reach.workloads || reach.custom, report.Critical), true
	case snapshot.VolumeKind:
		return when(reach.kinds[snapshot.ClaimKind] || reach.clusterWide || reach.kinds[snapshot.DaemonSetKind], report.Critical), true
	case snapshot.StorageClassKind, snapshot.CSIDriverKind:
		return when(reach.kinds[snapshot.ClaimKind], report.Critical), true
	case snapshot.ClusterRoleKind, snapshot.ClusterRoleBindingKind, snapshot.RoleKind, snapshot.RoleBindingKind:
		if reach.finalized {
			return report.Critical, true
		}
		return when(anything, report.Warning), true
	case snapshot.DeploymentKind, snapshot.StatefulSetKind, snapshot.DaemonSetKind:
		return when(nearby || reach.finalized, report.Critical), true
	case snapshot.LeaseKind, snapshot.EndpointsKind, snapshot.EndpointSliceKind, snapshot.ControllerRevisionKind, snapshot.AutoscalerKind:
		return when(nearby, report.Warning), true
	case snapshot.IPAddressKind, snapshot.IngressClassKind, snapshot.PriorityClassKind, snapshot.RuntimeClassKind:
		return "", true
	}
	return "", false
}

// reach sums up what goes, for the weighing of gaps.
type reach struct {
	// owners lists the namespaces in which something goes that could own others; "" stands for cluster scope.
	owners []string
	kinds  map[snapshot.GroupKind]bool
	// finalized is true if something goes that bears an operator's finalizer.
	clusterWide, workloads, custom, finalized bool
}

func (p *Pass) reached() *reach {
	if p.reach != nil {
		return p.reach
	}
	r := &reach{kinds: map[snapshot.GroupKind]bool{}}
	for _, o := range p.touched {
		r.kinds[o.GroupKind] = true
		if o.GroupKind == snapshot.IPAddressKind || o.GroupKind == snapshot.VolumeKind {
			continue // They follow a Service or a claim, and own nothing.
		}
		r.owners = append(r.owners, o.Namespace)
		r.clusterWide = r.clusterWide || o.Namespace == ""
		r.workloads = r.workloads || links.IsWorkload(o.GroupKind)
		r.custom = r.custom || !snapshot.BuiltInGroup(o.Group)
		r.finalized = r.finalized || slices.ContainsFunc(o.Finalizers, func(f string) bool { return !links.ControlPlaneFinalizer(f) })
	}
	slices.Sort(r.owners)
	r.owners = slices.Compact(r.owners)
	p.reach = r
	return r
}
