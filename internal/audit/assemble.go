package audit

import (
	"cmp"
	"slices"

	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/rules"
	"github.com/audit/audit/internal/snapshot"
)

// assemble writes what the engine found in the form of the contract.
func assemble(p *rules.Pass, findings []rules.Finding) *report.Report {
	s := p.Graph.Snapshot
	r := &report.Report{
		SchemaVersion: report.SchemaVersion, TakenAt: s.TakenAt, Cluster: report.Cluster(s.Cluster), Options: p.Options,
		Outcome: report.Succeeds, Complete: true, Releases: []report.Release{}, Gaps: []report.Gap{},
		Data: []report.Data{}, External: []report.External{}, Findings: []report.Finding{}, Notes: []string{},
	}
	if len(p.Fates.Failures) > 0 {
		r.Outcome = report.Fails
	}
	for _, release := range p.Releases {
		r.Releases = append(r.Releases, describeRelease(release))
	}
	for _, target := range p.Targets {
		r.Targets = append(r.Targets, target.String())
	}
	for _, gap := range s.Gaps {
		r.AddGap(DescribeGap(gap, p.Weigh(gap)))
	}

	l := newListing(p)
	for _, item := range p.Data {
		item.Objects = l.refer(item.Holders()...)
		r.Data = append(r.Data, item.Data)
	}
	for _, e := range p.Effects.External {
		if e.Holder != nil {
			e.Object = l.refer(e.Holder)[0]
		}
		r.External = append(r.External, e.External)
	}
	for _, f := range findings {
		finding := report.Finding{
			Rule: f.Rule, Severity: f.Severity, Message: f.Message, Details: f.Details,
			Objects: l.refer(f.Objects...), Remedy: f.Remedy.String(), Source: f.Source,
		}
		if f.Subject != nil {
			finding.Subject, finding.Source = f.Subject.String(), cmp.Or(f.Source, l.rootSource(f.Subject))
		}
		r.Findings = append(r.Findings, finding)
	}
	r.Objects = l.objects()
	r.Recount()
	return r
}

func describeRelease(r *snapshot.Release) report.Release {
	described := report.Release{
		Name: r.Name, Namespace: r.Namespace, Revision: r.Revision, Status: r.Status, Store: string(r.Store),
		Chart: r.ChartName + "-" + r.ChartVersion, ChartName: r.ChartName, ChartVersion: r.ChartVersion, ManifestObjects: len(r.Manifest),
	}
	if r.Upgrade != nil {
		described.UpgradeTo = r.Upgrade.ChartName + "-" + r.Upgrade.ChartVersion
	}
	return described
}

// DescribeGap is a gap in the form of the contract.
func DescribeGap(gap snapshot.Gap, couldHide report.Severity) report.Gap {
	described := report.Gap{
		Resource: gap.Resource, Namespace: gap.Namespace, Name: gap.Name, Except: slices.Clone(gap.Except),
		Reason: string(gap.Reason), Message: gap.Message, CouldHide: couldHide,
	}
	switch {
	case gap.Resource == "":
		described.Resource = snapshot.JoinAPIVersion(gap.Group, gap.Version)
		return described
	case gap.Group != "":
		described.Resource += "." + gap.Group
	}
	if gap.Reason == snapshot.GapForbidden {
		described.Needs = &report.AccessRule{APIGroups: []string{gap.Group}, Resources: []string{gap.Resource}, Verbs: []string{"list"}}
	}
	return described
}
