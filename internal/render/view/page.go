// Package view decides what a person is told of a report, and in which words. It folds and ranks; the formats only
// lay out. Every string that leaves it is clean (see text.Clean).
package view

import (
	"math"

	"github.com/audit/audit/internal/render/text"
	"github.com/audit/audit/internal/report"
)

// Tone is how alarming something is.
type Tone string

// The tones. The zero Tone is plain.
const (
	Good    Tone = "good"
	Caution Tone = "caution"
	Danger  Tone = "danger"
	Quiet   Tone = "quiet"
)

// Line is a sentence or a cell.
type Line struct {
	Text string `json:"text"`
	Tone Tone   `json:"tone,omitempty"`
}

func toned(tone Tone, s string) Line { return Line{Text: text.Clean(s), Tone: tone} }
func plain(s string) Line            { return toned("", s) }

// Page is a report, in reading order.
type Page struct {
	Heading  string
	Verdict  []Line
	Findings []Finding
	// Gaps has no title if nothing was missed.
	Gaps   Table
	Tables []Table
	Notes  []string
	// Folded says that names were left out which the wide format shows.
	Folded bool
}

// Table is one section. Its last column is prose.
type Table struct {
	Title string
	Tone  Tone
	// Lead is sentences that stand for what needs no row.
	Lead    []string
	Columns []string
	Rows    [][]Line
	// More says what the rows leave out.
	More string
}

// Limits bound a page, whatever the size of the report.
type Limits struct {
	// Fold merges routine and alike objects into counts.
	Fold bool
	// Findings is the number shown in full, beyond which only each rule's first is; PerRule bounds each rule's share.
	Findings, PerRule int
	// Details bounds the lines under a finding, and Rows those of a table or a list.
	Details, Rows int
}

// Brief is a few screens at most.
func Brief() Limits { return Limits{Fold: true, Findings: 8, PerRule: 3, Details: 6, Rows: 15} }

// Everything leaves nothing out.
func Everything() Limits {
	return Limits{Findings: math.MaxInt, PerRule: math.MaxInt, Details: math.MaxInt, Rows: math.MaxInt}
}

// Page lays the report out within limits.
func (v *View) Page(limits Limits) Page {
	page := Page{Heading: v.Heading(), Verdict: v.Verdict(), Findings: v.findings(limits), Gaps: v.gaps(limits)}
	tables, folded := v.objectTables(limits)
	for _, table := range append(tables, v.data(limits), v.external(limits)) {
		if len(table.Lead)+len(table.Rows) > 0 {
			page.Tables = append(page.Tables, table)
		}
		folded = folded || table.More != ""
	}
	for _, f := range page.Findings {
		folded = folded || f.Folded
	}
	page.Folded = folded || page.Gaps.More != ""
	for i, note := range v.report.Notes {
		if i == limits.Rows {
			page.Notes, page.Folded = append(page.Notes, "and "+text.Number(len(v.report.Notes)-i)+" more"), true
			break
		}
		page.Notes = append(page.Notes, text.Clean(note))
	}
	return page
}

func severityTone(severity report.Severity) Tone {
	switch severity {
	case report.Critical:
		return Danger
	case report.Warning:
		return Caution
	default:
		return ""
	}
}

func titled(title string, n int) string { return title + " (" + text.Number(n) + ")" }

// groupBy splits items by key, in the order of first appearance.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	at := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, seen := at[k]
		if !seen {
			i, at[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// alikeRows is the most rows that say the same before they fold into one.
const alikeRows = 3

// foldAlike gives each item a group of its own, except that many with one key share theirs.
func foldAlike[T any, K comparable](items []T, limits Limits, key func(T) K) [][]T {
	var rows [][]T
	for _, group := range groupBy(items, key) {
		if limits.Fold && len(group) > alikeRows {
			rows = append(rows, group)
			continue
		}
		for i := range group {
			rows = append(rows, group[i:i+1])
		}
	}
	return rows
}

// addRows gives the table a row for each group up to the limit, and counts the rest.
func addRows[T any](table *Table, groups [][]T, limits Limits, row func([]T) []Line) {
	rest := 0
	for i, group := range groups {
		if i < limits.Rows {
			table.Rows = append(table.Rows, row(group))
		} else {
			rest += len(group)
		}
	}
	if rest > 0 {
		table.More = "and " + text.Number(rest) + " more"
	}
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}
