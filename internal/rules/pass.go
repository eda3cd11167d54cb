package rules

import (
	"slices"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/remains"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/simulate"
	"github.com/audit/audit/internal/snapshot"
	"github.com/audit/audit/internal/storage"
	"github.com/audit/audit/internal/systems"
)

// Pass is what the rules read.
type Pass struct {
	Graph    *links.Graph
	Fates    *simulate.Fates
	Remains  *remains.Remains
	Data     []storage.Item
	Effects  systems.Effects
	Releases []*snapshot.Release
	Targets  []*Object
	Options  report.Options

	// touched is Fates.Touched, and left the keys of Remains.Objects.
	touched, left []*Object
	named         map[*Object]bool
	reach         *reach
}

// NewPass computes what several rules need.
func NewPass(p Pass) *Pass {
	p.touched, p.left, p.named = p.Fates.Touched(), links.SortedKeys(p.Remains.Objects), map[*Object]bool{}
	for _, o := range p.Graph.Descendants(p.Targets...) {
		p.named[o] = true
	}
	return &p
}

func (p *Pass) rendered() bool { return p.Graph.Snapshot.Scope.Rendered }

// own reports whether an object is what the user means to delete: the releases' own, or named, or owned by those.
func (p *Pass) own(o *Object) bool {
	return p.named[o] || slices.ContainsFunc(p.Releases, func(r *snapshot.Release) bool { return p.Graph.BelongingsOf(r).Own[o] })
}

// Origin returns the release that an object came with, and how.
func (p *Pass) Origin(o *Object) (*snapshot.Release, links.Origin) {
	for _, r := range p.Releases {
		if origin, tied := p.Graph.BelongingsOf(r).Origins[o]; tied {
			return r, origin
		}
	}
	return nil, links.Origin{}
}

// releaseBehind is the release whose uninstall decides about an object; nil for a "kubectl delete".
func (p *Pass) releaseBehind(o *Object) *snapshot.Release {
	for ; o != nil; o = p.Remains.Objects[o].By {
		if r := p.Fates.Of(p.Fates.Root(o)).Release; r != nil {
			return r
		}
		if r := p.Remains.Objects[o].Release; r != nil {
			return r
		}
	}
	if len(p.Releases) > 0 {
		return p.Releases[0]
	}
	return nil
}

// aborted reports whether Helm fails before it touches a release's manifest. Nothing is left behind then: the
// release is simply still there.
func (p *Pass) aborted(r *snapshot.Release) bool {
	return r != nil && !p.Fates.Reached[r]
}

// leftovers lists what stays, of a release that is uninstalled, and meets the condition.
func (p *Pass) leftovers(wanted func(*Object, remains.Remain) bool) []*Object {
	return lists.Filter(p.left, func(o *Object) bool {
		remain := p.Remains.Objects[o]
		return wanted(o, remain) && !p.Fates.Doomed(o) && !p.aborted(p.releaseBehind(o))
	})
}

// doomed lists the objects of a kind that go, now or once something stuck is freed.
func (p *Pass) doomed(gk snapshot.GroupKind) []*Object {
	return lists.Filter(p.Graph.OfKind(gk), p.Fates.Doomed)
}

// stays reports whether an object is likely to be there in the end, and not terminating.
func (p *Pass) stays(o *Object) bool { return p.Fates.Of(o).Fate == report.Kept }

// data lists the items of that likely fate that meet the condition.
func (p *Pass) data(fate report.DataFate, wanted func(storage.Item) bool) []storage.Item {
	return lists.Filter(p.Data, func(item storage.Item) bool {
		return item.Settled() == fate && wanted(item) && (fate == report.Destroyed || !p.aborted(p.releaseBehind(item.Holders()[0])))
	})
}
