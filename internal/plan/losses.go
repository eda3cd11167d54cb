package plan

import (
	"slices"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
	"github.com/audit/audit/internal/storage"
	"github.com/audit/audit/internal/systems"
)

// loss is something that the draft destroys and the plain uninstall leaves.
type loss struct {
	// object is the one whose deletion does it; nil if none is known.
	object *object
	text   string
	// foreign is true for someone else's object, as opposed to data and external resources.
	foreign bool
}

func (p *planner) losses() []loss {
	return slices.Concat(p.lostObjects(), p.lostData(), p.lostOutside())
}

func (p *planner) lostObjects() (losses []loss) {
	lost := func(o *object) bool {
		return o != nil && p.threatened(o) && !p.plain.Fates.Goes(o) && !p.ours(o) && !links.NamespaceFixture(o)
	}
	for _, o := range p.now.Fates.Touched() {
		v := p.now.Fates.Of(o)
		follows := slices.Contains([]report.Reason{report.ReasonServiceDeleted, report.ReasonAccountDeleted, report.ReasonReclaimed}, v.Reason) ||
			v.Reason == report.ReasonCRDDeleted && o.GroupKind == snapshot.APIServiceKind ||
			v.Reason == report.ReasonOwnerDeleted && (lost(v.By) || !p.plain.Fates.Goes(v.By))
		// A webhook that calls only the release, or a leftover, is deleted on evidence of its own.
		chosen := p.late[o].purges == o || p.early[o] != nil && p.early[o].cause.Reason == ""
		if lost(o) && !follows && !chosen {
			losses = append(losses, loss{object: o, text: name(o.ID) + ", which is not the release's", foreign: true})
		}
	}
	return losses
}

// ours reports whether an object is proven to be the release's, or to have come with it.
func (p *planner) ours(o *object) bool {
	b, remain := p.belongings(), p.plain.Remains.Objects[o]
	return b.Own[o] || b.Origins[o].Evidence.Grade == report.Proven || remain.Release != nil && remain.Evidence.Grade == report.Proven
}

func (p *planner) lostData() (losses []loss) {
	destroyedAnyway := map[string]bool{}
	for _, item := range p.plain.Data {
		// What waits for a stuck object is still there after the plain uninstall.
		destroyedAnyway[place(item)] = item.Settled() == report.Destroyed && item.WaitsOn == ""
	}
	for _, item := range p.now.Data {
		i := slices.IndexFunc(p.plain.Data, func(other storage.Item) bool { return place(other) == place(item) })
		sameRisk := i >= 0 && item.Fate == report.DataUncertain && p.plain.Data[i].Fate == item.Fate && p.plain.Data[i].Likely == item.Likely
		if item.Fate != report.Survives && !destroyedAnyway[place(item)] && !sameRisk {
			losses = append(losses, loss{object: item.Holders()[0], text: "the data in " + place(item)})
		}
	}
	return losses
}

func (p *planner) lostOutside() (losses []loss) {
	for _, e := range p.now.Effects.External {
		destroyedAnyway := slices.ContainsFunc(p.plain.Effects.External, func(other systems.External) bool {
			return other.Holder == e.Holder && other.Kind == e.Kind && other.ID == e.ID && other.Location == e.Location &&
				other.Settled() == e.Settled() && (e.Holder == nil || p.plain.Fates.Gone(e.Holder) == p.now.Fates.Gone(e.Holder))
		})
		if e.Fate == report.Survives || destroyedAnyway {
			continue
		}
		text := e.Kind + " " + e.ID
		if e.Location != "" {
			text += " on " + e.Location
		}
		losses = append(losses, loss{object: e.Holder, text: text + " (" + e.System + ")"})
	}
	return losses
}
