package leftovers

import (
	"slices"
	"strconv"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// ledger knows which releases are installed, and what is theirs.
type ledger struct {
	graph   *links.Graph
	records []*object
	// living holds the installed releases by where their records are, and by how their objects are marked.
	living map[snapshot.ReleaseKey]bool
	// opaque are the installed releases of which only the records' labels are known.
	opaque []snapshot.ReleaseKey
	theirs map[*object]bool
}

func newLedger(g *links.Graph) *ledger {
	l := &ledger{graph: g, living: map[snapshot.ReleaseKey]bool{}, theirs: map[*object]bool{}}
	type store struct {
		snapshot.ReleaseKey
		kind string
	}
	latest := map[store]*object{}
	for _, o := range slices.Concat(g.OfKind(snapshot.SecretKind), g.OfKind(snapshot.ConfigMapKind)) {
		if key, isRecord := o.RecordOf(); isRecord {
			l.records = append(l.records, o)
			if s := (store{key, o.Kind}); latest[s] == nil || revision(o) > revision(latest[s]) {
				latest[s] = o
			}
		}
	}
	for s, record := range latest {
		if record.Labels["status"] == "uninstalled" {
			continue
		}
		l.living[s.ReleaseKey] = true
		i := slices.IndexFunc(g.Snapshot.Releases, func(r *snapshot.Release) bool { return slices.Contains(r.Records, record.ID) })
		if i < 0 {
			l.opaque = append(l.opaque, s.ReleaseKey)
			continue
		}
		r := g.Snapshot.Releases[i]
		l.living[r.Marks()] = true
		for o := range g.BelongingsOf(r).Origins {
			l.theirs[o] = true
		}
	}
	return l
}

func revision(record *object) int {
	n, _ := strconv.Atoi(record.Labels["version"]) // Without one it sorts first.
	return n
}

// gone reports whether it is known that no release is installed under those marks.
func (l *ledger) gone(key snapshot.ReleaseKey) bool {
	// A record that accounts for nothing in its own namespace may be of a release that was installed in another.
	storedElsewhere := slices.ContainsFunc(l.opaque, func(other snapshot.ReleaseKey) bool {
		return other.Name == key.Name && len(l.graph.MarkedFor(other)) == 0
	})
	return !l.living[key] && !storedElsewhere && !l.recordsHidden(func(gap snapshot.Gap) bool { return gap.CoversNamespace(key.Namespace) })
}

// installed lists the installed releases of that name, in any namespace.
func (l *ledger) installed(name string) []string {
	var releases []string
	for key := range l.living {
		if key.Name == name {
			releases = append(releases, key.String())
		}
	}
	slices.Sort(releases)
	return releases
}

// certainty is how sure it is that a release is gone: its record could be in a namespace that was not read.
func (l *ledger) certainty() report.Grade {
	if l.recordsHidden(func(snapshot.Gap) bool { return true }) {
		return report.Likely
	}
	return report.Proven
}

func (l *ledger) recordsHidden(where func(snapshot.Gap) bool) bool {
	return slices.ContainsFunc(l.graph.Snapshot.Gaps, func(gap snapshot.Gap) bool { return hidesRecords(gap) && where(gap) })
}

func hidesRecords(gap snapshot.Gap) bool {
	return (gap.GroupKind == snapshot.SecretKind || gap.GroupKind == snapshot.ConfigMapKind) && !gap.DetailsOnly && gap.Name == ""
}

// undecoded reports whether a release of that name, or of any if it is empty, is installed but was not decoded.
func (l *ledger) undecoded(name string) bool {
	return slices.ContainsFunc(l.opaque, func(key snapshot.ReleaseKey) bool { return name == "" || key.Name == name })
}

// tended reports whether an installed release or a GitOps controller looks after an object.
func (l *ledger) tended(o *object) bool {
	key, marked := o.MarkedFor()
	return l.theirs[o] || marked && !l.gone(key) || l.graph.Applied(o)
}
