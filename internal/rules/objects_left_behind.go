package rules

import (
	"fmt"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/phrase"
	"github.com/audit/audit/internal/remains"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/simulate"
	"github.com/audit/audit/internal/snapshot"
)

func objectsLeftBehind() Rule {
	return Rule{
		RuleDoc: report.RuleDoc{
			Name: "objects-left-behind", Severity: report.Warning,
			Summary: "Other objects of the release stay",
			Meaning: "Helm leaves what is marked keep, what hooks made, what earlier revisions dropped, and all that the " +
				"release's programs made while they ran. Leftover RBAC goes on granting its rights to whoever next bears " +
				"the account's name. Leases and kept history alone are only for information.",
			Cure: "To remove them with the release:\n  audit plan RELEASE --purge",
		},
		ChartCure: "Give hooks the delete policy hook-succeeded, or make ordinary templates of what must outlive them.",
		Check:     checkObjectsLeft,
	}
}

// isLeftover reports whether an object stays on its own account, and came with what is deleted.
func isLeftover(remain remains.Remain) bool {
	switch remain.Reason {
	case report.ReasonKeepPolicy, report.ReasonMissed, report.ReasonCRDFolder, report.ReasonHook, report.ReasonDropped,
		report.ReasonRuntime, report.ReasonOrphaned, report.ReasonRecord:
		return true
	case report.ReasonNotOwned:
		return remain.Release != nil
	}
	return false
}

func checkObjectsLeft(p *Pass) []Finding {
	left := p.leftovers(func(o *Object, remain remains.Remain) bool {
		hasOwnRule := o.GroupKind == snapshot.CRDKind || o.GroupKind == snapshot.ClaimKind || o.GroupKind == snapshot.VolumeKind
		return !hasOwnRule && isLeftover(remain) && (remain.Reason != report.ReasonRecord || p.Options.KeepHistory)
	})
	created := p.Fates.Created
	n := len(left) + len(created)
	if n == 0 {
		return nil
	}
	f := Finding{Severity: report.Info, Objects: left}
	for _, o := range left {
		remain := p.Remains.Objects[o]
		if o.GroupKind != snapshot.LeaseKind && remain.Reason != report.ReasonRecord {
			f.Severity = report.Warning
		}
	}
	for evidence, objects := range lists.GroupBy(left, func(o *Object) report.Evidence { return p.Remains.Objects[o].Evidence }).All {
		f.Details = append(f.Details, fmt.Sprintf("%s: %s", phrase.List(lists.Map(objects, (*Object).Brief), 3), evidence))
	}
	if len(created) > 0 {
		f.Severity, f.Source = report.Warning, created[0].Hook.Source
		names := lists.Map(created, func(c simulate.Created) string { return c.Object.Brief() })
		f.Details = append(f.Details, phrase.List(names, 3)+": made by a delete hook")
	}
	f.Message = fmt.Sprintf("%s behind.", phrase.Count(n, "object")+phrase.Pick(n, " stays", " stay"))
	if standing := lists.Filter(left, func(o *Object) bool { return o.GroupKind == snapshot.ClusterRoleBindingKind }); len(standing) > 0 {
		f.Message += fmt.Sprintf(" %s %s on granting cluster-wide rights.", census(standing), phrase.Pick(len(standing), "goes", "go"))
	}
	intro := phrase.Pick(n, "To remove it too:", "To remove them too:")
	if len(left) == 0 {
		f.Remedy = p.plan(nil, nil, intro, "--purge")
	} else {
		f.Subject, f.Remedy = left[0], p.planOr(left, intro, "--purge")
	}
	return []Finding{f}
}
