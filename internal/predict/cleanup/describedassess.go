package cleanup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/operators"
	"github.com/audit/audit/internal/phrase"
	"github.com/audit/audit/internal/predict/graph"
	"github.com/audit/audit/internal/predict/infer"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// assess reports what a description says beyond the cluster's own objects.
func (d *description) assess(a *Assessment) {
	for _, sameKind := range a.affectedByKind {
		if len(d.entriesFor(sameKind[0].GroupKind)) == 0 {
			continue
		}
		for _, o := range sameKind {
			for _, s := range d.subjects(a.Guesses, o) {
				s.crdDeleted = a.Fates.Of(o).Reason == report.ReasonCRDDeleted
				s.assess(a)
			}
		}
	}
	for _, release := range a.Fates.Releases {
		d.assessReinstall(a, release)
	}
	if d.File != "" {
		d.noteUnmatchedKinds(a)
	}
}

// noteUnmatchedKinds finds a kind that is misspelt, or written as a plural, beside a deleted object of its group.
func (d *description) noteUnmatchedKinds(a *Assessment) {
	for _, entry := range d.Resources {
		for _, kind := range entry.Kind {
			_, group, _ := strings.Cut(string(kind), ".")
			i := slices.IndexFunc(a.affected, func(o *Object) bool { return o.Group == group && o.IsCustomResource() })
			if i >= 0 && !a.rendered() && len(typesOf(a.Graph, operators.Kinds{kind})) == 0 {
				a.Notes = append(a.Notes, report.Notef("The cluster has no kind %s, which %s names: did you mean %s.%s?",
					kind, d.reference(), a.affected[i].Kind, group))
			}
		}
	}
}

func (s *subject) assess(a *Assessment) {
	for i := range s.entry.OnDelete {
		e := &s.entry.OnDelete[i]
		answer := s.holds(e, nil)
		s.reportUnknownValues(a, e)
		if e.Destroys == nil && a.mayBeDeleted(s.object) {
			s.noteUnknown(a, e)
		}
		if e.Destroys == nil || e.Destroys.Exists != nil && s.ask(e.Destroys.Exists, nil).truth == no {
			continue
		}
		ext := externalResource{
			operator: cmp.Or(e.Destroys.System, s.description.Name), kind: s.fill(e.Destroys.What),
			id: cmp.Or(s.fill(e.Destroys.ID), "of "+s.object.String()), holder: s.object,
			finalizer: cmp.Or(e.Finalizer, s.finalizer), inCluster: e.Destroys.InCluster,
			decidedBy: new(s.description.reference()),
			policy: policy{
				destroys: answer.truth != no, unsure: answer.truth == unknown,
				setting: cmp.Or(answer.why, "its operator destroys it with "+s.object.String()),
			},
			retainAdvice: s.cure(e), orphanAdvice: report.Say("%s", e.Destroys.IfKept),
		}
		_, triggered := s.trigger(e)
		entry, relevant := a.fateOf(ext)
		mayBeDestroyed := triggered && (entry.Settled() == report.Destroyed || entry.Managed)
		if relevant && (mayBeDestroyed || e.Destroys.IfKept != "" && (triggered || e.Finalizer == "")) {
			a.External = append(a.External, entry)
		}
	}
}

func (s *subject) reportUnknownValues(a *Assessment, e *operators.Effect) {
	for _, u := range s.unknownValues {
		if a.mayBeDeleted(s.object) && a.reportedValues.Add(u.on) {
			advice := s.cure(e)
			if advice == nil {
				advice = report.Say("Correct the value, and audit again.")
			}
			a.Ignored = append(a.Ignored, Remark{
				Subject: u.on, Objects: []*Object{s.object},
				Message: fmt.Sprintf("The value of %s on %s has no effect: the operator knows only %s, spelled exactly so.",
					u.key, u.on, phrase.List(u.condition.Values, len(u.condition.Values))),
				Remedy: advice,
			})
		}
	}
}

// noteUnknown says once for each object that something could not be decided, or that the user's description spares PVCs
// only because a value is absent, which may be a mistake in its path.
func (s *subject) noteUnknown(a *Assessment, e *operators.Effect) {
	note := func(format string, args ...any) {
		if a.notedUnknown.Add(s.object) {
			a.Notes = append(a.Notes, report.Notef(format, args...))
		}
	}
	templates := append(slices.Sorted(maps.Values(e.Labels)), e.Name)
	for _, path := range slices.Concat(lists.Map(templates, operators.Template.Paths)...) {
		if _, recorded := fieldValues(a.Graph.Snapshot, s.object, string(path)); !recorded {
			note("%s of %s was not recorded.", path, s.object)
		}
	}
	var target *Object
	if len(e.Targets()) > 0 {
		if target = cmp.Or(s.selected(e)...); target == nil {
			return
		}
	}
	switch answer := s.holds(e, target); {
	case answer.truth == unknown:
		note("%s, so the worse case is assumed.", answer.why)
	case answer.truth == no && answer.byAbsence && s.description.File != "" && e.Deletes.Match(snapshot.PVCKind):
		note("According to %s, the PVCs stay only because there is %s.", s.description.reference(), answer.why)
	}
}

// assessReinstall tells who will install a release again.
func (d *description) assessReinstall(a *Assessment, release *snapshot.Release) {
	installers := d.installers.Get(a.Graph, func(*graph.Graph) *lists.Groups[snapshot.ReleaseKey, *subject] {
		return d.indexInstallers(a.Guesses)
	})
	for _, s := range installers.Of(release.ReleaseKey) {
		if o := s.object; a.reconciles(o, s.finalizer) {
			a.GitOps = append(a.GitOps, Remark{
				Subject: o, Message: fmt.Sprintf("%s installed this release, and will install it again, according to %s.", o,
					d.reference()),
				Remedy: report.Say("Remove the %s at its source instead, and its operator uninstalls the release. "+
					"To see what that deletes:", o.Kind).Run(a.Preview(o)...),
			})
		}
	}
	if d.ReinstallsLabel != "" && slices.ContainsFunc(release.Manifest, func(document snapshot.Document) bool {
		return document.Object.Labels[d.ReinstallsLabel] != ""
	}) {
		a.GitOps = append(a.GitOps, Remark{
			Message: fmt.Sprintf("This release's manifest has the label %s, so %s installed it and will install it again.",
				d.ReinstallsLabel, d.Name),
			Remedy: report.Say("Remove the release at its source instead."),
		})
	}
}

func (d *description) indexInstallers(in *infer.Guesses) *lists.Groups[snapshot.ReleaseKey, *subject] {
	installers := &lists.Groups[snapshot.ReleaseKey, *subject]{}
	reinstalls := func(e operators.Effect) bool { return e.Reinstalls }
	if len(d.Requirements().Everywhere) == 0 {
		return installers
	}
	for _, o := range d.objects(in.Graph) {
		for _, s := range d.subjects(in, o) {
			for _, e := range lists.Filter(s.entry.OnDelete, reinstalls) {
				if s.holds(&e, nil).truth != no {
					installers.Add(s.releaseOf(&e), s)
				}
			}
		}
	}
	return installers
}
