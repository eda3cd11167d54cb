package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/audit/audit/internal/render/text"
	"github.com/audit/audit/internal/report"
)

// Subject is what a report is about, in a few words: "shop/web".
func Subject(r *report.Report) string {
	names := r.Targets
	if len(names) == 0 {
		for _, release := range r.Releases {
			names = append(names, releaseName(release))
		}
	}
	return text.Clean(cmp.Or(text.Some(names, alikeRows), "cluster"))
}

func releaseName(release report.Release) string {
	return strings.TrimPrefix(release.Namespace+"/"+release.Name, "/")
}

func chartName(release report.Release) string {
	if release.ChartName == "" {
		return release.Chart
	}
	return strings.TrimSpace(release.ChartName + " " + release.ChartVersion)
}

// Heading says what was asked, where, and under which rules.
func (v *View) Heading() string {
	r := v.report
	heading := "Releases " + Subject(r)
	switch {
	case r.Command == report.CommandDelete:
		heading = "Deletion of " + Subject(r)
	case r.Command == report.CommandLeftovers && len(r.Releases) == 0:
		heading = "Leftovers"
	case r.Command == report.CommandLeftovers:
		heading = "Leftovers of " + Subject(r)
	case r.Command == report.CommandChart && len(r.Releases) == 1:
		heading = "Chart " + chartName(r.Releases[0]) + " as release " + Subject(r)
	case len(r.Releases) == 1:
		heading = "Release " + Subject(r) + " (" + releaseFacts(r.Releases[0]) + ")"
	case len(r.Releases) == 0:
		heading = "No release"
	}
	if r.Cluster.Context != "" {
		heading += " on " + r.Cluster.Context
	}
	if r.Command != report.CommandDelete && r.Command != report.CommandLeftovers && r.Options.HelmVersion != "" {
		heading += ", by Helm " + r.Options.HelmVersion + "'s rules"
		if r.Options.HelmVersionFrom != "" {
			heading += " (" + r.Options.HelmVersionFrom + ")"
		}
	}
	if flags := flags(r.Options); flags != "" {
		heading += ", with " + flags
	}
	return text.Clean(heading)
}

func releaseFacts(release report.Release) string {
	facts := fmt.Sprintf("%s, revision %d", chartName(release), release.Revision)
	if release.Status != "" && release.Status != "deployed" {
		facts += ", " + release.Status
	}
	if release.UpgradeTo != "" {
		facts += ", first upgraded to " + release.UpgradeTo
	}
	return facts
}

func flags(options report.Options) string {
	var flags []string
	add := func(set bool, flag string) {
		if set {
			flags = append(flags, flag)
		}
	}
	add(options.Cascade != "" && options.Cascade != report.Background, "--cascade="+string(options.Cascade))
	add(options.NoHooks, "--no-hooks")
	add(options.KeepHistory, "--keep-history")
	add(options.Wait, "--wait")
	return strings.Join(flags, " ")
}

// Verdict is what to know if one reads nothing else.
func (v *View) Verdict() []Line {
	r := v.report
	fates := map[report.Fate]int{}
	for _, n := range v.nodes {
		if !n.isBystander() {
			fates[n.Fate]++
		}
	}
	lines := []Line{plain(v.opening(fates))}
	add := func(tone Tone, sentence string) {
		if sentence != "" {
			lines = append(lines, toned(tone, sentence))
		}
	}
	add("", v.remainder(fates))
	add(Danger, v.losses())
	if r.Outcome == report.Fails {
		switch r.Command {
		case report.CommandLeftovers:
			add(Danger, "The uninstall did not finish.")
		case report.CommandDelete:
			add(Danger, "The command would fail.")
		default:
			add(Danger, "Helm would exit with an error.")
		}
	}
	hidden := worstGap(r)
	if hidden != "" {
		add(severityTone(hidden), "The scan is INCOMPLETE: what could not be read may hide "+string(hidden)+" findings.")
	}
	return append(lines, findingCounts(r, hidden != ""))
}

func (v *View) opening(fates map[report.Fate]int) string {
	r := v.report
	deleted, listed := text.Count(fates[report.Deleted], "object"), 0
	for _, release := range r.Releases {
		listed += release.ManifestObjects
	}
	lists := "; the chart lists " + text.Number(listed) + "."
	if len(r.Releases) > 1 {
		lists = "; the charts list " + text.Number(listed) + "."
	}
	switch r.Command {
	case report.CommandDelete:
		return "Nothing was changed. This would delete " + deleted + "; the command names " + text.Number(len(r.Targets)) + "."
	case report.CommandChart:
		return "No cluster was read. An uninstall would delete " + deleted + lists
	case report.CommandLeftovers:
		left := fates[report.Kept] + fates[report.Stuck] + fates[report.Uncertain]
		return "Nothing was changed. Found " + text.Count(left, "object") + " left behind."
	default:
		return "Nothing was changed. This uninstall would delete " + deleted + lists
	}
}

// remainder counts the objects that do not simply go.
func (v *View) remainder(fates map[report.Fate]int) string {
	var parts []string
	add := func(n int, one, many string) {
		if n == 1 {
			parts = append(parts, "1 "+one)
		} else if n > 1 {
			parts = append(parts, text.Number(n)+" "+many)
		}
	}
	if v.report.Command == report.CommandLeftovers {
		add(fates[report.Stuck], "is stuck in Terminating now", "are stuck in Terminating now")
	} else {
		add(fates[report.Stuck], "would hang in Terminating", "would hang in Terminating")
		add(fates[report.Kept], "would be left behind", "would be left behind")
	}
	add(fates[report.Uncertain], "is uncertain", "are uncertain")
	if len(parts) == 0 {
		return ""
	}
	return text.List(parts, len(parts)) + "."
}

// losses counts what cannot be brought back.
func (v *View) losses() string {
	volumes, outside, verb := 0, 0, " would be destroyed."
	count := func(n *int, fate, settled report.DataFate) {
		if settled == report.Destroyed {
			*n++
			if fate != settled {
				verb = " would or may be destroyed."
			}
		}
	}
	for _, d := range pointers(v.report.Data) {
		count(&volumes, d.Fate, d.Settled())
	}
	for _, e := range pointers(v.report.External) {
		count(&outside, e.Fate, e.Settled())
	}
	if v.report.Command == report.CommandLeftovers {
		verb = " may yet be destroyed."
	}
	var parts []string
	if volumes > 0 {
		parts = append(parts, "The data in "+text.Count(volumes, "volume"))
	}
	if outside > 0 {
		parts = append(parts, text.Count(outside, "resource")+" outside the cluster")
	}
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, " and ") + verb
}

// worstGap is the gravest finding that the report may lack.
func worstGap(r *report.Report) report.Severity {
	if !r.Complete {
		return report.Critical
	}
	var worst report.Severity
	for _, gap := range r.Gaps {
		if gap.CouldHide.Rank() > worst.Rank() {
			worst = gap.CouldHide
		}
	}
	return worst
}

func findingCounts(r *report.Report, incomplete bool) Line {
	counts := map[string]int{}
	var worst report.Severity
	for _, f := range r.Findings {
		if f.Waiver != nil {
			counts["waived"]++
			continue
		}
		counts[string(f.Severity)]++
		if f.Severity.Rank() > worst.Rank() {
			worst = f.Severity
		}
	}
	var parts []string
	for _, word := range []string{"critical", "warning", "info", "waived"} {
		if n := counts[word]; n > 0 && word == "warning" {
			parts = append(parts, text.Count(n, word))
		} else if n > 0 {
			parts = append(parts, text.Number(n)+" "+word)
		}
	}
	switch {
	case len(parts) > 0:
		return toned(severityTone(worst), "Findings: "+strings.Join(parts, ", ")+".")
	case incomplete:
		return plain("No findings in what was read.")
	}
	return toned(Good, "No findings.")
}
