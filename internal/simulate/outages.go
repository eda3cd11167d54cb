package simulate

import (
	"maps"
	"slices"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/snapshot"
)

// outages is what no longer runs or answers in the end.
type outages struct {
	g       *links.Graph
	stopped map[*Object]bool
	lost    lists.Set[snapshot.ID]
	// dead failed before, and silenced come to fail.
	dead     *links.Guards
	silenced links.Guards
	calls    []links.Callback
	deserted lists.Memo[*links.Servers, bool]
}

func (w *world) outages() outages {
	out := outages{g: w.g, stopped: map[*Object]bool{}, lost: lists.Set[snapshot.ID]{}, dead: &w.dead}
	for _, o := range w.begun {
		if workload := w.g.TopWorkload(o); w.g.Serving(workload) {
			if _, stopped := w.stopped(workload); stopped {
				out.stopped[workload] = true
			}
		}
	}
	for _, service := range slices.SortedFunc(maps.Keys(w.threatened), snapshot.ID.Compare) {
		if since, lost := w.lostSince(service); lost && since >= 0 {
			out.lost.Add(service)
			out.calls = append(out.calls, w.g.CallbacksTo(service)...)
		}
	}
	out.silenced.Add(out.calls...)
	return out
}

// Stops reports whether a serving workload likely has no Pod in the end.
func (out *outages) Stops(workload *Object) bool { return out.stopped[workload] }

// Stopped lists those that stop, in order.
func (out *outages) Stopped() []*Object { return links.SortedKeys(out.stopped) }

// AllStop reports whether there are controllers, and none of them is left.
func (out *outages) AllStop(controllers []links.Controller) bool {
	return len(controllers) > 0 && !slices.ContainsFunc(controllers, func(c links.Controller) bool { return !out.Stops(c.Workload) })
}

// Deserted is AllStop for the servers of a finalizer, which many objects share.
func (out *outages) Deserted(servers *links.Servers) bool {
	return out.deserted.Get(servers, func(servers *links.Servers) bool { return out.AllStop(servers.Controllers) })
}

// Abandoned lists, in order, the objects that bear a finalizer whose servers are Deserted, whatever their own fates.
func (out *outages) Abandoned() []*Object {
	var abandoned [][]*Object
	for workload := range out.stopped {
		for _, charge := range out.g.ChargesOf(workload) {
			if out.Deserted(charge.Servers) {
				abandoned = append(abandoned, charge.Objects)
			}
		}
	}
	return links.SortedSet(abandoned...)
}

// Lost reports whether the scenario likely takes a Service that the API server calls, or all that is behind it.
func (out *outages) Lost(service snapshot.ID) bool { return out.lost.Has(service) }

// LostCallbacks lists the calls to the Services that are Lost.
func (out *outages) LostCallbacks() []links.Callback { return out.calls }

// DeadGuardsOf lists the callbacks that may see an object, and whose Service is Lost or did not answer before.
func (out *outages) DeadGuardsOf(o *Object) []links.Callback {
	return append(out.dead.Of(o), out.silenced.Of(o)...)
}
