package view

import (
	"slices"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/phrase"
	"github.com/audit/audit/internal/report"
)

// objectTables gives a table for each fate, and says whether names were left out of a row.
func (v *View) objectTables(limits Limits, said *shown) (tables []Table, folded bool) {
	byFate := map[report.Fate][]*node{}
	var notLeftovers, replaced []*node
	for _, n := range v.nodes {
		switch {
		case n.isKeptButNotLeftover():
			notLeftovers = append(notLeftovers, n)
		case n.replaced:
			replaced = append(replaced, n)
		default:
			byFate[n.Fate] = append(byFate[n.Fate], n)
		}
	}
	type section struct {
		title string
		tone  Tone
		nodes []*node
	}
	sections := []section{
		{"DELETED", "", byFate[report.Deleted]},
		{"STUCK", Danger, byFate[report.Stuck]},
		{"UNCERTAIN", "", byFate[report.Uncertain]},
		{"LEFT BEHIND", "", byFate[report.Kept]},
	}
	if v.report.Command.Observes() {
		sections[1].title = "STUCK NOW"
	}
	if v.report.Command == report.CommandStuck {
		sections[3].title = "DELETED NEXT"
	}
	if !limits.Fold {
		sections = append(sections, section{"OTHER OBJECTS THAT STAY", "", notLeftovers}, section{"REPLACED", "", replaced})
	}
	for _, s := range sections {
		table := Table{Title: titled(s.title, len(s.nodes)), Tone: s.tone, Columns: []string{"OBJECT", "WHY"}}
		// A row that continues a finding's list says so, or its count would seem to contradict the finding's.
		named := lists.SetOf(lists.Map(lists.Filter(s.nodes, said.named.Has), (*node).rowKey))
		groups := v.rowGroups(&table, s.nodes, limits, said)
		addRows(&table, groups, limits, func(group []*node) []Line {
			folded = folded || len(group) > 1
			return v.objectRow(group, limits, named.Has(group[0].rowKey()))
		})
		if total, counts := countAll(groups[len(table.Rows):]); total > 0 {
			table.More = phrase.Clean("and " + phrase.Number(total) + " more: " + counts.String())
		}
		tables = append(tables, table)
	}
	return tables, folded
}

// rowGroups decides which objects share a row, and puts those that need none into the table's lead.
func (v *View) rowGroups(table *Table, nodes []*node, limits Limits, said *shown) [][]*node {
	if !limits.Fold {
		return groupRows(nodes, limits, (*node).rowKey, v.why)
	}
	var listed, routine, named, withData kindCounts
	holders := lists.SetOf(v.lookup(slices.Concat(lists.Map(v.report.Data, func(d report.Data) []string {
		if d.Type != report.PVC {
			return nil
		}
		return d.Objects
	})...)))
	var rest []*node
	for _, n := range nodes {
		switch {
		case n.shownWith != n:
		case n.Fate == report.Deleted && n.Reason == report.ReasonRecord:
			routine.add(n.noun(), 1)
		case n.isPlainManifestDeletion():
			listed.add(n.noun(), 1)
			routine.merge(n.routine)
		case said.named.Has(n):
			named.add(n.noun(), 1)
			routine.merge(n.routine)
		case holders.Has(n) && n.Fate != report.Stuck:
			withData.add(n.noun(), 1)
			withData.merge(n.routine)
		default:
			rest = append(rest, n)
		}
	}
	table.addLead("From the chart", listed)
	table.addLead("In the findings", named)
	table.addLead("Under DATA", withData)
	table.addLead("Also", routine)
	return groupRows(rest, limits, (*node).rowKey, v.why)
}

func (t *Table) addLead(label string, counts kindCounts) {
	if len(counts) > 0 {
		t.Lead = append(t.Lead, phrase.Clean(label+": "+counts.String()+"."))
	}
}

// countAll counts the objects of rows, with what folds into them.
func countAll(groups [][]*node) (total int, counts kindCounts) {
	for _, group := range groups {
		for _, n := range group {
			counts.add(n.noun(), 1)
			counts.merge(n.routine)
		}
	}
	for _, n := range counts {
		total += n
	}
	return total, counts
}

// isPlainManifestDeletion reports whether Helm deletes the object, and its kind cannot cause the loss of others'
// objects or data.
func (n *node) isPlainManifestDeletion() bool {
	if n.Fate != report.Deleted || n.Reason != report.ReasonManifest {
		return false
	}
	switch n.shortKind() {
	case "CRD", "Namespace", "PVC", "PV":
		return false
	}
	return true
}

// rowKey is what objects must have in common to share a row.
type rowKey struct {
	kind, causeKind, finalizer string
	reason                     report.Reason
	likely                     report.Fate
	grade                      report.Grade
}

func (n *node) rowKey() rowKey {
	key := rowKey{kind: n.groupKind(), reason: n.Reason, likely: n.Likely}
	if n.cause != nil {
		key.causeKind = n.cause.Kind
	}
	if len(n.HeldBy) > 0 {
		key.finalizer = n.HeldBy[0].Finalizer
	}
	if n.Evidence != nil {
		key.grade = n.Evidence.Grade
	}
	return key
}

func (v *View) objectRow(group []*node, limits Limits, othersNamed bool) []Line {
	var routine kindCounts
	if limits.Fold {
		for _, n := range group {
			routine.merge(n.routine)
		}
	}
	return []Line{plain(labelAll(group, limits.Fold && othersNamed) + routine.suffix()), plain(v.whyAll(group))}
}
