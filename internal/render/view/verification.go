package view

import (
	"strings"

	"github.com/audit/audit/internal/phrase"
	"github.com/audit/audit/internal/report"
)

// Verification lays out what became of a report's objects: the differences first.
func Verification(v *report.Verification, limits Limits) Page {
	asked := New(&report.Report{Releases: v.Releases, Targets: v.Targets, Gaps: v.Gaps})
	page, subject := Page{Gaps: asked.gaps(limits)}, " "+Subject(asked.report)+": "
	s, all := v.Summary, phrase.Count(len(v.Objects)-v.Summary.New, "object")
	switch {
	case s.Differences > 0:
		page.Decision = toned(Danger, "NOT AS PREDICTED"+subject+phrase.Number(s.Differences)+" of "+all+" ended otherwise.")
	case s.Unknown > 0:
		page.Decision = toned(Danger, "CANNOT TELL"+subject+phrase.Number(s.Unknown)+" of "+all+" could not be read.")
	default:
		page.Decision = toned(Good, "AS PREDICTED"+subject+all+" checked.")
	}
	add := func(applies bool, tone Tone, clause string) {
		if applies {
			page.Summary = append(page.Summary, toned(tone, clause))
		}
	}
	add(s.Unknown > 0 || !v.Complete && len(v.Gaps) > 0, Danger, "the check is INCOMPLETE")
	add(s.Stuck > 0, Caution, phrase.Count(s.Stuck, "object")+" still terminating")
	add(s.Leftovers > 0, Caution, phrase.Count(s.Leftovers, "object")+" still there, which the release created")
	add(s.Waived > 0, "", phrase.Number(s.Waived)+" waived")
	sections := []Table{
		{Title: "NOT AS PREDICTED", Tone: Danger}, {Title: "STILL HANGING", Tone: Danger}, {Title: "WAS UNCERTAIN"},
		{Title: "LEFT BEHIND", Tone: Caution}, {Title: "WAIVED"}, {Title: "NOT READ"}, {Title: "AS PREDICTED"},
	}
	counts := make([]int, len(sections))
	for _, check := range pointers(v.Objects) {
		i := sectionOf(check)
		if counts[i]++; counts[i] <= limits.Rows {
			now := outcomeOf(check)
			if check.Waiver != nil {
				now = check.Waiver.Reason
			} else if check.Rule != "" && check.Rule != report.NotAsPredicted { // That one is the table's title.
				now += " (" + check.Rule + ")"
			}
			sections[i].Rows = append(sections[i].Rows, []Line{plain(checkName(check)), plain(now)})
		}
	}
	const alwaysShown = 5
	for i, table := range sections {
		if counts[i] == 0 || limits.Fold && i >= alwaysShown {
			continue
		}
		table.Title, table.Columns = titled(table.Title, counts[i]), []string{"OBJECT", "NOW"}
		if rest := counts[i] - len(table.Rows); rest > 0 {
			table.More = "and " + phrase.Number(rest) + " more; -o wide lists them"
		}
		page.Tables = append(page.Tables, table)
	}
	page.Context = strings.Join(append(clusterContext(v.Cluster), Basis(v.TakenAt, v.Gate)), " ")
	page.Notes, page.Gate = notes(v.Notes, limits), gateResult(v.Gate, phrase.Count(s.Differences, "difference"))
	if v.Gate != nil && v.Gate.Exit != 0 {
		page.Gate = gateResult(v.Gate, "")
	}
	return page
}

// AsFindings presents each difference and each leftover as a finding, for the formats that know nothing else.
func AsFindings(v *report.Verification) *report.Report {
	r := &report.Report{
		Command: v.Command, TakenAt: v.TakenAt, Cluster: v.Cluster, Gate: v.Gate, Releases: v.Releases, Targets: v.Targets,
		Complete: v.Complete, Gaps: v.Gaps, Notes: v.Notes,
	}
	for _, check := range pointers(v.Objects) {
		if check.Rule != "" {
			r.Findings = append(r.Findings, report.Finding{
				Rule: check.Rule, Severity: check.Severity(), Subject: checkName(check), Waiver: check.Waiver,
				Message: checkName(check) + " is " + outcomeOf(check) + ".",
			})
		}
	}
	return r
}

func checkName(check *report.Check) string {
	return check.Kind + " " + strings.TrimPrefix(check.Namespace+"/"+check.Name, "/")
}

// sectionOf is an index into the sections of a verification.
func sectionOf(check *report.Check) int {
	open, read := check.Waiver == nil, check.Actual != report.Unknown
	for i, belongs := range []bool{
		open && check.Differs, open && check.Actual == report.Stuck, open && read && check.Predicted == report.Uncertain,
		open && check.Leftover, !open, !read, true,
	} {
		if belongs {
			return i
		}
	}
	return 0
}

func outcomeOf(check *report.Check) string {
	now := string(check.Actual)
	switch {
	case check.Recreated:
		now = "deleted, but created again"
	case check.Actual == report.Kept:
		now = "still exists"
	case check.Actual == report.Stuck && len(check.Finalizers) > 0:
		now = "terminating, blocked by " + strings.Join(check.Finalizers, ", ")
	case check.Actual == report.Stuck:
		now = "terminating"
	}
	switch {
	case check.New:
		return now + "; new since the baseline"
	case check.Differs:
		return now + " (expected: " + string(check.Predicted) + ")"
	case check.Predicted == report.Uncertain:
		return now + " (expected: likely " + string(check.Likely) + ")"
	case check.Why != "" && check.Actual != report.Deleted:
		return now + ": " + check.Why
	}
	return now
}
