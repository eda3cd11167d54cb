package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/audit/audit/internal/render/text"
	"github.com/audit/audit/internal/report"
)

// shortKind is the kind as people say it.
func (n *node) shortKind() string {
	switch n.Kind {
	case "CustomResourceDefinition":
		return "CRD"
	case "PersistentVolumeClaim":
		return "PVC"
	case "PersistentVolume":
		return "PV"
	}
	return n.Kind
}

// noun is what the object is counted as.
func (n *node) noun() string {
	if n.Reason == report.ReasonRecord {
		return "release record"
	}
	return n.shortKind()
}

func (n *node) label() string { return n.shortKind() + " " + n.Path() }

// labelBeside leaves out the namespace that n shares with other.
func (n *node) labelBeside(other *node) string {
	if n.Namespace == other.Namespace {
		return n.shortKind() + " " + n.Name
	}
	return n.label()
}

// labelAll names a few objects of one kind, and counts the rest.
func labelAll(nodes []*node) string {
	first := nodes[0]
	if len(nodes) == 1 {
		return first.label()
	}
	namespaces := map[string]bool{}
	for _, n := range nodes {
		namespaces[n.Namespace] = true
	}
	label, name := text.Count(len(nodes), first.noun()), func(n *node) string { return n.Name }
	switch {
	case len(namespaces) > 1:
		label, name = label+" in "+text.Count(len(namespaces), "namespace"), func(n *node) string { return n.Path() }
	case first.Namespace != "":
		label += " in " + first.Namespace
	}
	if first.Reason == report.ReasonRecord {
		return label
	}
	return label + ": " + examples(nodes, name)
}

// examples names the first of many, and the second if there is room.
func examples[T any](items []T, name func(T) string) string {
	const room = 24
	names := []string{name(items[0])}
	if len(items) > 1 && len(names[0])+len(name(items[1])) <= room {
		names = append(names, name(items[1]))
	}
	return text.List(names, len(items))
}

// tally counts by noun.
type tally map[string]int

func (t *tally) add(noun string, n int) {
	if *t == nil {
		*t = tally{}
	}
	(*t)[noun] += n
}

func (t *tally) merge(other tally) {
	for noun, n := range other {
		t.add(noun, n)
	}
}

// String lists the commonest nouns first, and sums up a long tail.
func (t tally) String() string {
	const named = 12
	nouns := make([]string, 0, len(t))
	for noun := range t {
		nouns = append(nouns, noun)
	}
	slices.SortFunc(nouns, func(a, b string) int { return cmp.Or(cmp.Compare(t[b], t[a]), cmp.Compare(a, b)) })
	var parts []string
	rest := 0
	for i, noun := range nouns {
		if i < named || len(nouns) == named+1 {
			parts = append(parts, text.Count(t[noun], noun))
		} else {
			rest += t[noun]
		}
	}
	if rest > 0 {
		parts = append(parts, text.Number(rest)+" of other kinds")
	}
	return strings.Join(parts, ", ")
}

// suffix is the tally as it follows a name.
func (t tally) suffix() string {
	if len(t) == 0 {
		return ""
	}
	return " (+ " + t.String() + ")"
}
