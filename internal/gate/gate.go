// Package gate applies a team's policy to a report, and decides the exit code.
package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// Never is the level that nothing reaches.
const Never report.Severity = "never"

// Severities lists what a finding can be, the gravest first.
func Severities() []report.Severity {
	return []report.Severity{report.Critical, report.Warning, report.Info}
}

// Levels lists what Policy.FailOn can be.
func Levels() []report.Severity { return append(Severities(), Never) }

// Policy says what closes the gate. The zero value fails on critical findings.
type Policy struct {
	FailOn          report.Severity
	AllowIncomplete bool
	// Severity regrades every finding of a rule.
	Severity map[string]report.Severity
	Waivers  []Waiver
}

// Facts is what applying a policy needs beside the report.
type Facts struct {
	Rules []report.RuleDoc
	// Types resolves the kinds in waivers.
	Types []snapshot.Type
	// Namespace is the one in effect. It serves waivers that name none, where the report has no release.
	Namespace string
	Now       time.Time
}

// Apply regrades the report's findings and gaps, marks what is waived, and sorts and counts it anew.
func (p Policy) Apply(r *report.Report, facts Facts) {
	for i := range r.Findings {
		finding := &r.Findings[i]
		finding.Severity = cmp.Or(p.Severity[finding.Rule], finding.Severity)
	}
	raiseGaps(r, p.gravestRaise(facts.Rules))
	waive(r, p.Waivers, facts)
	slices.SortStableFunc(r.Findings, func(a, b report.Finding) int { return weight(b) - weight(a) })
	r.Recount()
}

// weight puts the gravest first, and within a severity the waived last.
func weight(f report.Finding) int {
	if f.Waiver != nil {
		return 2 * f.Severity.Rank()
	}
	return 2*f.Severity.Rank() + 1
}

// gravestRaise is the highest severity to which the policy lifts any finding. Restating a rule's own severity counts,
// because most rules also have milder findings.
func (p Policy) gravestRaise(rules []report.RuleDoc) report.Severity {
	var gravest report.Severity
	for _, rule := range rules {
		if s := p.Severity[rule.Name]; s.Rank() >= rule.Severity.Rank() && s.Rank() > gravest.Rank() {
			gravest = s
		}
	}
	return gravest
}

// raiseGaps errs on the closed side: a gap does not say which rules it could silence, so one that could hide
// anything is taken to be able to hide a raised rule.
func raiseGaps(r *report.Report, to report.Severity) {
	for i := range r.Gaps {
		if gap := &r.Gaps[i]; gap.CouldHide != "" && gap.CouldHide.Rank() < to.Rank() {
			gap.CouldHide = to
			r.Complete = r.Complete && to != report.Critical
		}
	}
}
