package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/audit/audit/internal/objectname"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// Waiver keeps a rule's findings from closing the gate. They stay in the report, marked.
type Waiver struct {
	Rule string
	// Object confines it to findings of which this is the subject, or all of whose objects are waived.
	Object *objectname.Pattern
	// Release confines it to audits of that release: NAME or NAMESPACE/NAME, with wildcards.
	Release string
	Reason  string
	// Expires is the last day, in UTC, on which it holds. Zero means never.
	Expires time.Time
}

func (w Waiver) expired(now time.Time) bool {
	return !w.Expires.IsZero() && !now.Before(w.Expires.AddDate(0, 0, 1))
}

// covers wants every release to fit, because a finding of a joint uninstall may stem from any of them.
func (w Waiver) covers(releases []report.Release) bool {
	if w.Release == "" {
		return true
	}
	return len(releases) > 0 && !slices.ContainsFunc(releases, func(r report.Release) bool {
		return !objectname.Glob(w.Release, r.Name) && !objectname.Glob(w.Release, r.Namespace+"/"+r.Name)
	})
}

// boundWaiver is a Waiver whose object has been resolved for one report.
type boundWaiver struct {
	Waiver
	matcher objectname.Matcher
}

func waive(r *report.Report, waivers []Waiver, facts Facts) {
	if len(waivers) == 0 {
		return
	}
	ids := make(map[string]snapshot.ID, len(r.Objects))
	for i := range r.Objects {
		o := &r.Objects[i]
		ids[o.UID] = snapshot.GroupKind{Group: o.Group(), Kind: o.Kind}.Named(o.Namespace, o.Name)
	}
	byRule := bind(r, waivers, facts)
	expired := func(w boundWaiver) bool { return w.expired(facts.Now) }
	for i := range r.Findings {
		finding := &r.Findings[i]
		all := byRule[finding.Rule]
		if used := waiversOf(finding, slices.DeleteFunc(slices.Clone(all), expired), ids); len(used) > 0 {
			finding.Waiver = mark(used)
			continue
		}
		for _, w := range waiversOf(finding, all, ids) {
			if note := expiryNote(w.Waiver); expired(w) && !slices.Contains(r.Notes, note) {
				r.Notes = append(r.Notes, note)
			}
		}
	}
}

func bind(r *report.Report, waivers []Waiver, facts Facts) map[string][]boundWaiver {
	var namespaces []string
	for _, release := range r.Releases {
		namespaces = append(namespaces, release.Namespace)
	}
	if len(namespaces) == 0 {
		namespaces = []string{facts.Namespace}
	}
	byRule := map[string][]boundWaiver{}
	for _, w := range waivers {
		if !w.covers(r.Releases) {
			continue
		}
		bound := boundWaiver{Waiver: w}
		if w.Object != nil {
			bound.matcher = w.Object.In(facts.Types, namespaces...)
		}
		byRule[w.Rule] = append(byRule[w.Rule], bound)
	}
	return byRule
}

// waiversOf lists the waivers that together cover the whole finding, or none.
func waiversOf(finding *report.Finding, candidates []boundWaiver, ids map[string]snapshot.ID) []boundWaiver {
	for _, w := range candidates {
		if w.Object == nil || w.matcher.MatchesPrinted(finding.Subject) {
			return []boundWaiver{w}
		}
	}
	var used []boundWaiver
	seen := map[int]bool{}
	for _, uid := range finding.Objects {
		i := slices.IndexFunc(candidates, func(w boundWaiver) bool { return w.matcher.Matches(ids[uid]) })
		if i < 0 {
			return nil
		}
		if !seen[i] {
			seen[i] = true
			used = append(used, candidates[i])
		}
	}
	return used
}

// mark joins the reasons of the waivers, and expires with the first of them.
func mark(used []boundWaiver) *report.Waiver {
	var reasons, days []string
	for _, w := range used {
		if !slices.Contains(reasons, w.Reason) {
			reasons = append(reasons, w.Reason)
		}
		if !w.Expires.IsZero() {
			days = append(days, w.Expires.Format(time.DateOnly))
		}
	}
	marked := &report.Waiver{Reason: strings.Join(reasons, "; ")}
	if len(days) > 0 {
		marked.Expires = slices.Min(days)
	}
	return marked
}

func expiryNote(w Waiver) string {
	what := w.Rule
	if w.Object != nil {
		what += " for " + w.Object.String()
	}
	return fmt.Sprintf("The waiver of %s expired on %s, so the finding counts again. Its reason was: %s",
		what, w.Expires.Format(time.DateOnly), w.Reason)
}
