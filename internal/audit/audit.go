// Package audit is the pipeline from a snapshot to a report.
package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/remains"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/rules"
	"github.com/audit/audit/internal/simulate"
	"github.com/audit/audit/internal/snapshot"
	"github.com/audit/audit/internal/storage"
	"github.com/audit/audit/internal/systems"
)

// Request is a question about a snapshot.
type Request struct {
	Command report.Command
	// Targets are deleted, and given time to go, before Releases are uninstalled in their order.
	Targets  []snapshot.ID
	Releases []snapshot.ReleaseKey
	Options  report.Options
	// NoSystems leaves out all knowledge of single operators.
	NoSystems bool
}

// Auditor answers any number of questions about one snapshot, one at a time.
type Auditor struct {
	graph   *links.Graph
	systems []systems.System
}

// New indexes a snapshot.
func New(s *snapshot.Snapshot, noSystems bool) *Auditor {
	a := &Auditor{graph: links.New(s)}
	if !noSystems {
		a.systems = systems.All()
	}
	systems.Teach(a.systems, a.graph)
	return a
}

// Run answers one question.
func Run(s *snapshot.Snapshot, request Request) (*report.Report, error) {
	return New(s, request.NoSystems).Run(request)
}

// Run answers a question.
func (a *Auditor) Run(request Request) (*report.Report, error) {
	scenario, err := a.scenario(request)
	if err != nil {
		return nil, err
	}
	var releases []*snapshot.Release
	for _, u := range scenario.Uninstall {
		releases = append(releases, u.Release)
	}

	g := a.graph
	fates := simulate.Run(g, scenario)
	left := remains.Find(g, fates, releases)
	pass := rules.NewPass(rules.Pass{
		Graph: g, Fates: fates, Remains: left, Releases: releases, Targets: scenario.Delete, Options: scenario.Options,
		Data:    storage.Find(g, fates, left),
		Effects: systems.Assess(a.systems, g, fates, releases),
	})
	r := assemble(pass, rules.Check(pass))
	r.Command = cmp.Or(request.Command, report.CommandUninstall)
	r.Notes = append(r.Notes, betterOrder(g, scenario, fates)...)
	return r, nil
}

func (a *Auditor) scenario(request Request) (simulate.Scenario, error) {
	scenario := simulate.Scenario{Options: request.Options}
	scenario.Options.Cascade = cmp.Or(scenario.Options.Cascade, report.Background)
	scenario.Options.HelmVersion = cmp.Or(scenario.Options.HelmVersion, "3")
	for _, id := range request.Targets {
		o := a.graph.Find(id)
		if o == nil {
			return scenario, fmt.Errorf("%s is not in the snapshot", id)
		}
		scenario.Delete = append(scenario.Delete, o)
	}
	releases := a.graph.Snapshot.Releases
	for n, key := range request.Releases {
		i := slices.IndexFunc(releases, func(r *snapshot.Release) bool { return r.ReleaseKey == key })
		switch {
		case i < 0:
			return scenario, fmt.Errorf("release %s is not in the snapshot", key)
		case slices.Contains(request.Releases[:n], key):
			return scenario, fmt.Errorf("release %s is named twice", key)
		}
		scenario.Uninstall = append(scenario.Uninstall, upgraded(releases[i]))
	}
	return scenario, nil
}

// upgraded is the release as it will be when it is uninstalled: after its upgrade, if it has one.
func upgraded(r *snapshot.Release) simulate.Uninstall {
	if r.Upgrade == nil {
		return simulate.Uninstall{Release: r}
	}
	next := *r
	next.Status, next.Manifest, next.ManifestError, next.Hooks = "deployed", r.Upgrade.Manifest, r.Upgrade.ManifestError, r.Upgrade.Hooks
	next.Dropped = slices.Clone(r.Dropped)
	for _, document := range r.Manifest {
		next.Dropped = append(next.Dropped, snapshot.Dropped{Document: document, Revision: r.Revision})
	}
	for _, hook := range r.Hooks {
		next.Dropped = append(next.Dropped, snapshot.Dropped{Document: hook.Document, Revision: r.Revision, Hook: true})
	}
	return simulate.Uninstall{Release: &next, Replaces: r.Manifest}
}
