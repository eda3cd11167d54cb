package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/phrase"
	"github.com/audit/audit/internal/report"
)

func (n *node) shortKind() string { return phrase.ShortKind(n.Kind) }

// noun is what the object is counted as.
func (n *node) noun() string {
	if n.Reason == report.ReasonRecord {
		return "release record"
	}
	return n.shortKind()
}

func (n *node) label() string { return n.shortKind() + " " + n.Path() }

// labelRelativeTo leaves out the namespace that n shares with other.
func (n *node) labelRelativeTo(other *node) string {
	if n.Namespace == other.Namespace {
		return n.shortKind() + " " + n.Name
	}
	return n.label()
}

// labelAll names a few objects of one kind, and counts the rest. othersNamed says that a finding shows more of them.
func labelAll(nodes []*node, othersNamed bool) string {
	first := nodes[0]
	if len(nodes) == 1 {
		return first.label()
	}
	namespaces := lists.SetOf(lists.Map(nodes, func(n *node) string { return n.Namespace }))
	label := phrase.Count(len(nodes), first.noun())
	if othersNamed {
		label = phrase.Number(len(nodes)) + " more " + phrase.Noun(len(nodes), first.noun())
	}
	switch {
	case len(namespaces) > maxSimilarRows:
		return label + " in " + phrase.Count(len(namespaces), "namespace")
	case len(namespaces) > 1:
		return label + " in " + phrase.List(slices.Sorted(maps.Keys(namespaces)), maxSimilarRows)
	case first.Namespace != "":
		label += " in " + first.Namespace
	}
	if first.Reason == report.ReasonRecord {
		return label
	}
	return label + ": " + examples(nodes, func(n *node) string { return n.Name })
}

// examples names the first of many, and further ones while they are short.
func examples[T any](items []T, name func(T) string) string {
	const room = 30
	names := name(items[0])
	for _, item := range items[1:] {
		next := names + ", " + name(item)
		if len(next) > room {
			return names + ", …"
		}
		names = next
	}
	return names
}

// kindCounts counts by noun.
type kindCounts map[string]int

func (t *kindCounts) add(noun string, n int) {
	if *t == nil {
		*t = kindCounts{}
	}
	(*t)[noun] += n
}

func (t *kindCounts) merge(other kindCounts) {
	for noun, n := range other {
		t.add(noun, n)
	}
}

// String lists the commonest nouns first, and sums up a long tail.
func (t kindCounts) String() string {
	const named = 12
	nouns := slices.SortedFunc(maps.Keys(t), func(a, b string) int {
		return cmp.Or(cmp.Compare(t[b], t[a]), cmp.Compare(a, b))
	})
	var parts []string
	rest := 0
	for i, noun := range nouns {
		if i < named || len(nouns) == named+1 {
			parts = append(parts, phrase.Count(t[noun], noun))
		} else {
			rest += t[noun]
		}
	}
	if rest > 0 {
		parts = append(parts, phrase.Number(rest)+" of other kinds")
	}
	return strings.Join(parts, ", ")
}

func (t kindCounts) only(nouns ...string) kindCounts {
	var some kindCounts
	for _, noun := range nouns {
		if n := t[noun]; n > 0 {
			some.add(noun, n)
		}
	}
	return some
}

// suffix is the tally as it follows a name.
func (t kindCounts) suffix() string {
	if len(t) == 0 {
		return ""
	}
	return " (+ " + t.String() + ")"
}
