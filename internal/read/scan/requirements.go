package scan

import (
	"slices"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/snapshot"
)

func (p *planner) requiredEverywhere(gk snapshot.GroupKind) bool {
	return slices.ContainsFunc(p.requirements, func(r snapshot.ScanRequirements) bool {
		return slices.Contains(r.Everywhere, gk)
	})
}

// reachesKnownOperator reports whether the deletion can reach a resource of an operator that has a description.
func (p *planner) reachesKnownOperator() bool {
	for object := range p.reach.objects {
		if p.unknownToOperators.Has(object) {
			continue
		}
		for i := range p.requirements {
			if r := &p.requirements[i]; r.Selects(object) || r.NeedsWideRead != nil && r.NeedsWideRead(object) {
				return true
			}
		}
		p.unknownToOperators.Add(object)
	}
	return false
}

// kindsWithFields are the kinds with an object whose fields some operator needs. All operators count, because one may
// delete another's resources: a GitOps controller can delete the custom resources of a cloud provider.
func (p *planner) kindsWithFields() lists.Set[snapshot.GroupKind] {
	var projections []snapshot.FieldProjection
	for _, r := range p.requirements {
		projections = append(projections, r.Fields...)
	}
	kinds := lists.Set[snapshot.GroupKind]{}
	for gk := range p.inventory.objects {
		if snapshot.BuiltInGroup(gk.Group) {
			continue
		}
		if p.extractor.HasProbes(gk) {
			kinds.Add(gk)
			continue
		}
		for object := range p.inventory.of(gk) {
			if slices.ContainsFunc(projections, func(f snapshot.FieldProjection) bool { return f.Selects(object) }) {
				kinds.Add(gk)
				break
			}
		}
	}
	return kinds
}
