package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/audit/audit/internal/lists"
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

// waiverIndex holds the places of waivers under their rule and the name of their object, which is "" if any may fit.
type waiverIndex struct {
	waivers []boundWaiver
	places  lists.Groups[waiverKey, int]
}

type waiverKey struct{ rule, name string }

// first is the place of the earliest waiver of a rule that fits an object of that name, or -1.
func (x *waiverIndex) first(rule, name string, fits func(boundWaiver) bool) int {
	first := -1
	for _, key := range []waiverKey{{rule, name}, {rule, ""}} {
		places := x.places.Of(key)
		if i := slices.IndexFunc(places, func(at int) bool { return fits(x.waivers[at]) }); i >= 0 && (first < 0 || places[i] < first) {
			first = places[i]
		}
	}
	return first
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
	all := bind(r, waivers, facts)
	valid := bind(r, lists.Filter(waivers, func(w Waiver) bool { return !w.expired(facts.Now) }), facts)
	noted := lists.SetOf(r.Notes)
	for i := range r.Findings {
		finding := &r.Findings[i]
		if used := valid.covering(finding, ids); len(used) > 0 {
			finding.Waiver = mark(used)
			continue
		}
		for _, w := range all.covering(finding, ids) {
			if note := expiryNote(w.Waiver); w.expired(facts.Now) && noted.Add(note) {
				r.Notes = append(r.Notes, note)
			}
		}
	}
}

func bind(r *report.Report, waivers []Waiver, facts Facts) *waiverIndex {
	var namespaces []string
	for _, release := range r.Releases {
		namespaces = append(namespaces, release.Namespace)
	}
	if len(namespaces) == 0 {
		namespaces = []string{facts.Namespace}
	}
	index := &waiverIndex{}
	for _, w := range waivers {
		if !w.covers(r.Releases) {
			continue
		}
		bound, key := boundWaiver{Waiver: w}, waiverKey{rule: w.Rule}
		if w.Object != nil {
			bound.matcher = w.Object.In(facts.Types, namespaces...)
			if w.Object.Literal() {
				key.name = w.Object.Name
			}
		}
		index.places.Add(key, len(index.waivers))
		index.waivers = append(index.waivers, bound)
	}
	return index
}

// covering lists the waivers that together cover the whole finding, or none.
func (x *waiverIndex) covering(finding *report.Finding, ids map[string]snapshot.ID) []boundWaiver {
	subject, err := objectname.Parse(finding.Subject)
	if i := x.first(finding.Rule, subject.Name, func(w boundWaiver) bool {
		return w.Object == nil || err == nil && w.matcher.MatchesInAnyGroup(subject.ID())
	}); i >= 0 {
		return x.waivers[i : i+1]
	}
	var used []int
	for _, uid := range finding.Objects {
		i := x.first(finding.Rule, ids[uid].Name, func(w boundWaiver) bool { return w.matcher.Matches(ids[uid]) })
		if i < 0 {
			return nil
		}
		used = append(used, i)
	}
	return lists.Map(lists.Unique(used), func(i int) boundWaiver { return x.waivers[i] })
}

// mark joins the reasons of the waivers, and expires with the first of them.
func mark(used []boundWaiver) *report.Waiver {
	var reasons, days []string
	for _, w := range used {
		reasons = append(reasons, w.Reason)
		if !w.Expires.IsZero() {
			days = append(days, w.Expires.Format(time.DateOnly))
		}
	}
	marked := &report.Waiver{Reason: strings.Join(lists.Unique(reasons), "; ")}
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
