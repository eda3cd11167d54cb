package cmd

import (
	"regexp"
	"slices"

	"github.com/audit/audit/internal/audit"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// auditEach answers --all and -A. A release whose records could not be read gets an incomplete report, since leaving
// it out would call it safe.
func auditEach(from *reading, question audit.Request, allNamespaces bool) (overview *report.Overview, err error) {
	overview = &report.Overview{
		SchemaVersion: report.SchemaVersion, Cluster: report.Cluster(from.snapshot.Cluster), Reports: []*report.Report{},
	}
	// Asked for no release, Each would take all that the snapshot holds.
	if len(question.Releases) > 0 {
		if overview, err = audit.Each(from.snapshot, question); err != nil {
			return nil, err
		}
	}
	listed := slices.Clone(question.Releases)
	recordName := regexp.MustCompile(`^sh\.helm\.release\.v1\.(.+)\.v\d+$`)
	for _, gap := range from.snapshot.Gaps {
		match := recordName.FindStringSubmatch(gap.Name)
		if match == nil || !allNamespaces && gap.Namespace != from.namespace {
			continue
		}
		if key := (snapshot.ReleaseKey{Namespace: gap.Namespace, Name: match[1]}); !slices.Contains(listed, key) {
			listed = append(listed, key)
			overview.Reports = append(overview.Reports, unreadable(key, gap, overview.Cluster, question.Options))
		}
	}
	return overview, nil
}

func unreadable(key snapshot.ReleaseKey, gap snapshot.Gap, cluster report.Cluster, options report.Options) *report.Report {
	return &report.Report{
		SchemaVersion: report.SchemaVersion, Command: report.CommandUninstall, Cluster: cluster, Options: options,
		Releases: []report.Release{{Name: key.Name, Namespace: key.Namespace, Status: "unknown"}},
		// Helm finds no release where it can decode no record.
		Outcome: report.Fails,
		Gaps: []report.Gap{{
			Resource: gap.Resource, Namespace: gap.Namespace, Name: gap.Name,
			Reason: string(gap.Reason), Message: gap.Message, CouldHide: report.Critical,
		}},
		Objects: []report.Object{}, Data: []report.Data{}, External: []report.External{}, Findings: []report.Finding{}, Notes: []string{},
	}
}
