package rules

import (
	"fmt"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/phrase"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/storage"
)

func dataDestroyed() Rule {
	return Rule{
		RuleDoc: report.RuleDoc{
			Name: "data-destroyed", Severity: report.Critical,
			Summary: "A volume's data is erased",
			Meaning: "A claim is deleted and its volume's reclaim policy is Delete, so the provisioner erases the disk: now, " +
				"or as soon as something stuck is freed. The volume's own policy decides, not its StorageClass's. Data on " +
				"an emptyDir goes with its Pod; that is only a warning if no known database or broker keeps its files there.",
			Cure: "Back the data up, or make it survive:\n  audit plan RELEASE --keep data\n" +
				"To save one volume, set its policy before you uninstall:\n" +
				"  kubectl patch pv/NAME -p '" + retainPatch + "'",
		},
		ChartCure: "Annotate claims with helm.sh/resource-policy: keep, or use a StatefulSet's volumeClaimTemplates, and keep no data on an emptyDir.",
		Check:     checkDestroyed,
	}
}

const retainPatch = `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`

func checkDestroyed(p *Pass) []Finding {
	type kind struct {
		persistent bool
		severity   report.Severity
	}
	var findings []Finding
	destroyed := p.data(report.Destroyed, func(storage.Item) bool { return true })
	for loss, items := range lists.GroupBy(destroyed, func(item storage.Item) kind {
		if item.Type == report.EmptyDir && item.Engine == "" {
			return kind{severity: report.Warning}
		}
		return kind{item.Type == report.PVC, report.Critical}
	}).All {
		objects := holders(items)
		f := Finding{Severity: loss.severity, Subject: p.Fates.Root(objects[0]), Objects: objects}
		f.Details = lists.Map(items, func(item storage.Item) string { return describe(item) + ": " + item.Why })
		hedge := "likely "
		for _, item := range items {
			if item.Fate == report.Destroyed {
				hedge = ""
			}
		}
		if !loss.persistent {
			f.Message = fmt.Sprintf("The data in %s is %slost.", phrase.Count(len(items), "emptyDir"), hedge)
			f.Remedy = phrase.Advice{}.Say("An emptyDir lasts only as long as its Pod. Keep the workload, or export the data while it runs.")
			findings = append(findings, f)
			continue
		}
		f.Message = fmt.Sprintf("The data in %s is %serased.", phrase.Count(len(items), "volume"), hedge)
		if stored := lists.Filter(objects, func(o *Object) bool { return p.Fates.Doomed(p.Graph.StoreOf(o)) }); len(stored) > 0 {
			f.Remedy = phrase.Advice{}.Say("Back the data up first. No reclaim policy keeps what its storage system erases.")
		} else if f.Remedy = p.plan(nil, objects[0], "To keep the data:", "--keep", "data"); f.Remedy == nil {
			volumes := lists.Filter(objects, func(o *Object) bool { return o.Spec().Volume != nil })
			f.Remedy = p.forEach(phrase.Advice{}.Say("To keep the data, retain its volumes first:"), volumes, "patch", "-p", retainPatch)
		}
		findings = append(findings, f)
	}
	return findings
}
