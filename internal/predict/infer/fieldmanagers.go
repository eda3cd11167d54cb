package infer

import (
	"slices"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/predict/graph"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// writtenObjects are objects of one kind, with no owner reference, that one field manager wrote.
type writtenObjects struct {
	manager string
	objects []*Object
	// workloads have the field manager's name, and the permission to create the objects.
	workloads []*Object
}

// findByFieldManager relies on the convention that a field manager is named after its program.
func (in *Guesses) findByFieldManager(inv *ReleaseInventory, found foundFunc) {
	others := func(workload *Object) bool { return !inv.Own[workload] && in.Graph.IsLongRunning(workload) }
	for _, workload := range inv.Workloads {
		for _, w := range in.written().Of(workload) {
			if slices.ContainsFunc(w.workloads, others) {
				continue
			}
			creator := w.workloads[slices.IndexFunc(w.workloads, func(creator *Object) bool { return inv.Own[creator] })]
			// A generic name such as "manager" could be that of a removed program. So it counts only in the workload's own
			// namespace, and for the CRDs that it operates.
			specific := matchName(creator, w.manager) == specificMatch
			for _, o := range w.objects {
				plausible := specific || o.Namespace == creator.Namespace || in.operates(creator, o)
				if plausible && sinceInstall(o, inv.Release) && !in.heldByOther(o, inv) {
					found(o, report.Likely.By("written by %s", creator.Brief()))
				}
			}
		}
	}
}

// indexWritten indexes the written objects by workload. A release created them only if it has one of those workloads.
func (in *Guesses) indexWritten() *lists.Groups[*Object, *writtenObjects] {
	index := &lists.Groups[*Object, *writtenObjects]{}
	for rest := in.Graph.Objects(); len(rest) > 0; {
		sameKind := graph.OfKind(rest, rest[0].GroupKind)
		rest = rest[len(sameKind):]
		for _, w := range in.groupByFieldManager(sameKind) {
			keys := w.workloads
			if i := slices.IndexFunc(w.workloads, in.Graph.IsLongRunning); i >= 0 {
				keys = w.workloads[i : i+1] // A release must have all long-running ones, so one key is enough.
			}
			for _, workload := range keys {
				index.Add(workload, w)
			}
		}
	}
	return index
}

// groupByFieldManager groups objects of one kind.
func (in *Guesses) groupByFieldManager(sameKind []*Object) []*writtenObjects {
	var creators lists.Groups[string, Controller]
	for _, c := range in.Graph.WorkloadsThatMay(sameKind[0].GroupKind, "create") {
		for _, name := range normalizedNames(c.Workload) {
			creators.Add(name, c)
		}
	}
	if len(creators.Keys()) == 0 {
		return nil
	}
	var written lists.Groups[string, *Object]
	for _, o := range sameKind {
		for _, manager := range in.writingPrograms(o) {
			written.Add(manager, o)
		}
	}
	var groups []*writtenObjects
	for manager, objects := range written.All {
		sameName := byScope(creators.Of(normalizeName(manager)))
		scopeOf := func(o *Object) string { return sameName.scopeOf(o.Namespace) }
		for scope, inScope := range lists.GroupBy(objects, scopeOf).All {
			workloads := lists.Map(sameName.in(scope), func(c Controller) *Object { return c.Workload })
			groups = append(groups, &writtenObjects{manager: manager, objects: inScope, workloads: workloads})
		}
	}
	return groups
}

// writingPrograms lists the field managers of an object that has no owner reference, unless one is a client tool.
func (in *Guesses) writingPrograms(o *Object) []string {
	isClientTool := func(m snapshot.Manager) bool { return m.Body && in.IsClientTool(m.Name) }
	if len(o.Owners) > 0 || slices.ContainsFunc(o.Managers, isClientTool) {
		return nil
	}
	if managers := graph.FieldManagers(o); !slices.ContainsFunc(managers, in.IsClientTool) {
		return managers
	}
	return nil
}

// findInstalledCRDs finds CRDs that some program wrote, where only the release's operator both reconciles them and may
// create them.
func (in *Guesses) findInstalledCRDs(inv *ReleaseInventory, found foundFunc) {
	tried := lists.Set[*Object]{}
	for _, workload := range inv.Workloads {
		if in.Graph.PermissionOf(workload, snapshot.CRDKind.Named("", ""), "create") == graph.NoPermission {
			continue
		}
		for _, crd := range in.OperatedBy(workload) {
			if tried.Add(crd) && sinceInstall(crd, inv.Release) &&
				!in.WrittenByClientTool(crd) && !in.operatedByOthers(crd, inv) {
				found(crd, report.Likely.By("installed by %s, which is its only controller and may create CRDs", workload.Name))
			}
		}
	}
}
