package plan

import (
	"cmp"
	"slices"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/phrase"
	"github.com/audit/audit/internal/predict/graph"
	"github.com/audit/audit/internal/predict/simulate"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// steps prints the steps that were simulated, with the checks, saves and waits between them.
func (p *planner) steps() []Step {
	var before, after []Step
	current := &before
	for _, step := range p.now.steps {
		switch step := step.(type) {
		case simulate.Patch:
			*current = append(*current, p.patchStep(step))
		case simulate.MarkKeep:
			*current = append(*current, markStep(step))
		case simulate.DeleteAndWait:
			*current = append(*current, p.deleteStep(lists.Map(step, p.now.Graph.Find)))
		case simulate.Uninstall:
			before, after, current = append(before, p.uninstallStep()), []Step{p.sweepStep(), p.hookObjectsStep()}, &after
		case simulate.Reinstall:
			*current = append(*current, p.installSteps(step)...)
		}
	}
	// Nothing is changed before all is checked and saved, and nothing is deleted before the Secrets are copied.
	patches := len(lists.Filter(p.now.steps, func(step simulate.Step) bool { _, is := step.(simulate.Patch); return is }))
	before = slices.Concat(
		[]Step{p.driftStep(), p.saveValuesStep(), p.saveStep()}, before[:patches],
		[]Step{p.copyStep(), p.keptStep()}, before[patches:])
	for i := range before {
		before[i].WhileInstalled = !p.isCleanup()
	}
	if !p.undoable() {
		after = append(after, p.directoryStep())
	}
	return withCommands(slices.Concat(before, after, []Step{p.likelyStep(), p.checkStep()}))
}

func withCommands(steps []Step) []Step {
	return lists.Filter(steps, func(s Step) bool { return len(s.Commands) > 0 })
}

// patchStep goes by its first patch: the draft has a step for each purpose.
func (p *planner) patchStep(patches simulate.Patch) (step Step) {
	switch patches[0].Reclaim {
	case snapshot.ReclaimRetain:
		step.Title, step.Why = "Set the volumes to Retain", "Their data then survives, whoever deletes their PVCs."
	case snapshot.ReclaimDelete:
		step.Title = "Have the retained volumes erased with their PVCs"
		step.Why = "Deleting only a PersistentVolume would leave its disk behind."
	default:
		step.Title = "Free the PVCs from the workloads that own them"
	}
	sets := lists.Set[*object]{}
	for _, patch := range patches {
		o := p.now.Graph.Find(patch.Object)
		if patch.Reclaim != "" {
			step.Commands = append(step.Commands, p.on("set_policy", o, string(patch.Reclaim)))
			continue
		}
		if owner := p.now.Graph.ByUID(patch.RemoveOwner); owner.GroupKind == snapshot.StatefulSetKind && sets.Add(owner) {
			step.Commands = append(step.Commands, p.on("retain_claims", owner))
		}
		step.Commands = append(step.Commands, call("drop_owner", p.reference(o.ID), o.Namespace, patch.RemoveOwner))
	}
	return step
}

// keptStep leaves out other people's resources, and what stays with its owner.
func (p *planner) keptStep() Step {
	step := Step{Title: "Annotate what is kept", Why: `"audit leftovers" then knows that it was kept on purpose.`}
	kept := graph.SortedSet(p.wanted.objects(p.now.Graph), p.spared.objects(p.now.Graph))
	if p.Move != nil {
		kept = p.stranded()
	}
	for _, o := range kept {
		own := isStorage(o) || p.ours.has(o) && len(o.Owners) == 0
		if own && !o.Assumed && p.plain.concerns(p.plain.find(o)) {
			step.Commands = append(step.Commands, p.on("note_kept", o))
		}
	}
	return step
}

func markStep(mark simulate.MarkKeep) Step {
	return Step{
		Title: "Mark what Helm must not delete",
		Why: "An uninstall reads helm.sh/resource-policy only from the stored manifest, so this edits the release's " +
			"record and no other object.",
		Commands: []Command{{Run: list([]string{"mark_keep", `"$namespace"`, "all"}, documentKeys(mark.Documents))}},
	}
}

// deleteStep deletes objects, and waits for them and for those of their dependents that need a controller.
func (p *planner) deleteStep(round []*object) Step {
	step := Step{Title: "Delete what Helm leaves"}
	if slices.Contains(deletedLast(), round[0].GroupKind) {
		step.Title = "Delete the " + phrase.Noun(2, round[0].Kind) + " that Helm leaves"
	}
	why := func(o *object) string { return p.late.of(o).why }
	if p.early.has(round[0]) {
		step.Title, why = "Delete what would block the uninstall", func(o *object) string { return p.early.of(o).why }
		if slices.ContainsFunc(round, func(o *object) bool { return why(o) == "" }) {
			step.Title = "Delete these while their controller still runs"
			step.Why = "Later, no controller would finish their deletion."
		}
	}
	// A volume that follows its PVC is awaited with that.
	round = lists.Filter(round, func(o *object) bool { return p.now.Fates.Of(o).Reason != report.ReasonReclaimed })
	if len(round) == 0 {
		return Step{}
	}
	step.Commands = p.stillRetained()
	named, said := lists.SetOf(round), ""
	for _, o := range round {
		commands := append(p.nothingNewIn(o), p.on("remove", o))
		if p.reclaimed.has(o) {
			commands = []Command{p.on("await", o)} // Its provisioner deletes it, once the disk is erased.
		} else if services := p.lostServices(o); services != nil {
			commands = []Command{call(append([]string{"unregister", p.reference(o.ID), o.UID}, services...)...)}
		}
		if why(o) != said {
			commands[0].Comment, said = why(o), why(o)
		}
		step.Commands = append(step.Commands, commands...)
	}
	for _, o := range p.now.Fates.Affected() {
		slow := len(o.OperatorFinalizers()) > 0 || o.GroupKind == snapshot.PVKind || len(p.now.Graph.MountHelpers(o)) > 0 ||
			o.GroupKind == snapshot.PodKind &&
				cmp.Or(p.now.Graph.TopWorkload(o).DetailsOrZero().Pod, &snapshot.PodSpec{}).PreStop != nil
		if slow && !named.Has(o) && named.Has(p.now.Fates.Root(o)) && p.now.Fates.Deleted(o) && !p.mayStay(o) {
			step.Commands = append(step.Commands, p.on("await", o))
		}
	}
	step.Commands = append(step.Commands, call("settle"))
	return step
}

// mayStay reports whether an object is deleted only if an operator without a description decides so.
func (p *planner) mayStay(o *object) bool {
	for ; o != nil; o = p.now.Fates.Of(o).By {
		if v := p.now.Fates.Of(o); v.Reason == report.ReasonOperator && p.now.Guesses.CleanupOf(v.By) != nil {
			return true
		}
	}
	return false
}

func (p *planner) stillRetained() []Command {
	if len(p.retained) == 0 {
		return nil
	}
	return []Command{call("still_retained")}
}

// uninstallStep does not use Helm's --wait, which checks names, and so never ends if an object is created again.
func (p *planner) uninstallStep() Step {
	if p.isCleanup() {
		return Step{}
	}
	words := quoted([]string{"helm", "uninstall", p.release.Name, "-n", p.release.Namespace})
	words = append(words, "--timeout", `"${timeout}s"`)
	if p.now.Options.NoHooks {
		words = append(words, "--no-hooks")
	}
	if p.now.Options.KeepHistory {
		words = append(words, "--keep-history")
	}
	step := Step{Title: "Uninstall the release", Commands: p.stillRetained()}
	var hooks []string
	for _, run := range p.now.Fates.Hooks {
		if run.Object.DetailsOrZero().Pod != nil && run.Hook.RunsOnDelete() {
			hooks = append(hooks, run.Object.Brief())
		}
	}
	if len(hooks) > 0 {
		step.Commands = append(step.Commands, say(Remark{Message: "Helm waits for its hooks:", Details: lists.Unique(hooks)}))
	}
	const advice = "helm uninstall failed; fix the error above, and run this again"
	step.Commands = append(step.Commands, Command{Run: fold(words) + " ||\n  " + phrase.Command("die", advice)})
	return step
}

// sweepStep is apart from the uninstall, since Helm forgets a release before its objects are gone.
func (p *planner) sweepStep() Step {
	step := Step{Title: "Wait until what Helm deleted is gone"}
	var aggregated []string
	for _, o := range p.now.Fates.Affected() {
		root := p.now.Fates.Root(o)
		if p.late.has(root) || p.early.has(root) || o.Assumed || !p.now.Fates.Deleted(o) || p.mayStay(o) {
			continue
		}
		slow := len(o.Finalizers) > 0 && o.GroupKind != snapshot.PodKind ||
			o.GroupKind == snapshot.NamespaceKind || o.GroupKind == snapshot.CRDKind
		if slow && !p.now.Fates.Of(o).Uncertain() && len(step.Commands) < mostChecks {
			step.Commands = append(step.Commands, p.on("await", o))
		}
		if role := o.DetailsOrZero().Role; role != nil && len(role.Aggregates) > 0 {
			aggregated = append(aggregated, p.reference(o.ID))
		}
	}
	if len(step.Commands) > 0 {
		step.Commands = append(step.Commands, call("settle"))
	}
	if len(aggregated) > 0 {
		step.Commands = append(step.Commands, Command{
			Run:     list([]string{"remove_if_remade"}, aggregated),
			Comment: "Kubernetes may create an aggregated ClusterRole again while its parts are deleted.",
		})
	}
	comment := "An operator may have created its webhooks again before it stopped."
	for _, o := range p.early.objects(p.now.Graph) {
		if services := p.lostServices(o); services != nil {
			command := call(append([]string{"remove_if_calls", p.reference(o.ID)}, services...)...)
			command.Comment, comment = comment, ""
			step.Commands = append(step.Commands, command)
		}
	}
	return step
}

// lostServices gives the path and UID of each Service of a webhook configuration that is deleted early, if all are
// lost. They identify it even after its operator has created it again.
func (p *planner) lostServices(o *object) (words []string) {
	if !p.early.has(o) || o.Assumed || len(o.DetailsOrZero().Webhooks) == 0 || !p.losesAllServices(o) {
		return nil
	}
	services := lists.Map(graph.ServiceCallsOf(o), func(c graph.ServiceCall) snapshot.ID { return c.Service })
	for _, service := range lists.Unique(services) {
		words = append(words, service.Path(), cmp.Or(p.now.Graph.Find(service), &object{}).UID)
	}
	return words
}

func (p *planner) hookObjectsStep() Step {
	step := Step{Title: "Delete what the delete hooks have created"}
	for _, c := range p.now.Fates.Created {
		if p.Purge && p.whyCreatedStays(c) == "" {
			step.Commands = append(step.Commands, call("remove_hook", p.reference(c.Object.ID), c.Object.Namespace))
		}
	}
	if len(step.Commands) > 0 {
		step.Commands = append(step.Commands, call("settle"))
	}
	return step
}

// whyCreatedStays says why a purge leaves an object that a delete hook makes, or "".
func (p *planner) whyCreatedStays(c simulate.Created) string {
	switch o := c.Object; {
	case c.Hook.GenerateName != "":
		return "a delete hook creates it, under a name that is not known yet"
	case o.GroupKind == snapshot.CRDKind || o.GroupKind == snapshot.NamespaceKind:
		return "a delete hook creates it, and what it will hold is not known yet"
	case isStorage(o) && !p.EraseData:
		return "a delete hook creates it, for data" + needsEraseData
	}
	return ""
}

func (p *planner) likelyStep() Step {
	step := Step{
		Title: "Decide on what is only likely the release's",
		Why:   "These deletions were not simulated. Read the evidence, and plan again with --include-likely.",
	}
	_, opened := p.keysToSurvivors()
	for _, o := range p.leftovers() {
		if !p.Purge || !p.onlyLikely(o) {
			continue
		}
		command := p.on("remove", o)
		command.Disabled, command.Comment = true, sentence(p.now.Leftovers.Objects[o].Evidence.Text)
		instances := lists.Filter(p.now.Graph.Instances(o), func(i *object) bool { return !p.now.Fates.Deleted(i) })
		switch {
		case isStorage(o):
			command.Comment += " It holds data."
		case p.now.MayBeOnlyKey(o):
			command.Comment += " It may be the only key to " + cmp.Or(opened, "backups or other copies") + "."
		case o.GroupKind == snapshot.CRDKind && len(instances) > 0:
			command.Comment += " It would delete " + phrase.Count(len(instances), "instance") + "."
		}
		step.Commands = append(step.Commands, command)
	}
	return step
}
