package plan

import (
	"slices"
	"strconv"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/predict/graph"
	"github.com/audit/audit/internal/predict/result"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// waitsForFinish reports whether an undoable script leaves an object's deletion to finish.sh: the Namespace that holds
// the release's history, and every volume.
func (p *planner) waitsForFinish(o *object) bool {
	isHome := o.GroupKind == snapshot.NamespaceKind && o.Name == p.release.Namespace
	return p.undoable() && (isHome || o.GroupKind == snapshot.PVKind)
}

// saved lists what the script may delete, less what controllers make again from those objects.
func (p *planner) saved() []*object {
	g := p.now.Graph
	return lists.Filter(p.now.Fates.Affected(), func(o *object) bool {
		_, isCompanion := o.DeletedWith()
		derived := isCompanion && !o.IsServiceAccountToken() || g.WorkloadAbove(o) != nil ||
			graph.CreatedInEveryNamespace(o) ||
			o.GroupKind == snapshot.EndpointSliceKind && len(o.Owners) > 0 || o.GroupKind == snapshot.ControllerRevisionKind ||
			o.GroupKind == snapshot.LeaseKind ||
			o.GroupKind == snapshot.APIServiceKind && p.now.Fates.Of(o).Reason == report.ReasonCRDDeleted
		return p.threatened(o) && !derived && !o.Assumed && (!o.Terminating() || o.GroupKind == snapshot.PVCKind)
	})
}

func (p *planner) newestRecord() *object {
	if len(p.release.Records) == 0 {
		return nil
	}
	return p.now.Graph.Find(p.release.Records[len(p.release.Records)-1])
}

func (p *planner) saveStep() Step {
	if !p.undoable() {
		return Step{}
	}
	step := Step{
		Title:    "Save what will be deleted",
		Why:      "The files hold Secrets, and are yours alone (0600).",
		Commands: []Command{call("begin_saving")},
	}
	record := lists.Filter([]*object{p.newestRecord()}, func(o *object) bool { return o != nil })
	for _, o := range graph.SortedSet(p.saved(), record) {
		step.Commands = append(step.Commands, p.on("save", o))
	}
	step.Commands = append(step.Commands, call("write_undo"), call("write_finish"), Command{Run: `touch "$folder/saved"`})
	return step
}

// runsAgain reports whether creating an object again would repeat work that has been done.
func (p *planner) runsAgain(o *object) bool {
	return o != nil && (o.GroupKind == snapshot.JobKind || o.GroupKind == snapshot.PodKind && p.now.Graph.Idle(o))
}

// suspendedJobs are those of the manifest. The rollback would start them, unless they exist.
func (p *planner) suspendedJobs() []*object {
	return lists.Filter(graph.OfKind(p.saved(), snapshot.JobKind), p.inManifest)
}

func (p *planner) inManifest(o *object) bool {
	return p.inventory().Origins[p.plain.find(o)].Reason == report.ReasonManifest
}

func (p *planner) undoWarnings() []Remark {
	if !p.undoable() {
		return nil
	}
	var cleanups []string
	for _, f := range p.now.FindingsOf(report.UnknownCleanup) {
		cleanups = append(cleanups, names(f.Objects)...)
	}
	for _, run := range p.now.Fates.Hooks {
		if len(run.NotFollowed) > 0 {
			cleanups = append(cleanups, "the hook "+run.Object.Name)
		}
	}
	var addresses []string
	for _, e := range p.now.Effects.External {
		if e.Replaceable && e.Settled() == report.Destroyed {
			addresses = append(addresses, e.Kind+" "+e.ID)
		}
	}
	jobs := lists.Filter(p.saved(), func(o *object) bool { return p.runsAgain(o) && !p.owns(o) })
	var again []string
	for _, doc := range p.release.Manifest {
		live := p.now.Graph.Find(p.now.Graph.Locate(doc.Object, p.release.Namespace))
		kind := doc.Object.GroupKind
		if kind == snapshot.JobKind && live == nil || kind == snapshot.PodKind && p.runsAgain(live) {
			again = append(again, doc.Object.Kind+" "+doc.Object.Name)
		}
	}
	return slices.Concat(
		remarkOn(again, "An undo runs these again, as they are in the manifest:", nil),
		remarkOn(names(p.suspendedJobs()), "An undo creates these suspended, so that they do not run again:", nil),
		remarkOn(addresses, "After an undo, these may have another address:", nil),
		remarkOn(cleanups, "These run a cleanup that audit does not know. An undo restores only objects and volumes:", nil),
		remarkOn(names(jobs), "These are saved, but an undo does not create them, since they would run again:", nil))
}

// undoSteps restore the data and the passwords before any workload, then the release, and then all else.
func (p *planner) undoSteps() []Step {
	first := []snapshot.GroupKind{
		snapshot.NamespaceKind, snapshot.CRDKind, snapshot.StorageClassKind, snapshot.PVKind, snapshot.ServiceAccountKind,
		snapshot.SecretKind, snapshot.ConfigMapKind, snapshot.PVCKind,
	}
	saved := lists.Filter(p.saved(), func(o *object) bool { return !p.runsAgain(o) })
	data := Step{Title: "Restore what must exist before any workload starts"}
	for _, kind := range first {
		for _, o := range graph.OfKind(saved, kind) {
			data.Commands = append(data.Commands, p.restore(o)...)
		}
	}
	begin := Step{Title: "Check that the uninstall can be undone", Commands: []Command{call("begin_undo")}}
	release := Step{Title: "Roll the release back"}
	for _, job := range p.suspendedJobs() {
		release.Commands = append(release.Commands, p.restoreAs("restore", job))
	}
	release.Commands = append(release.Commands, p.rollback())
	for _, secret := range graph.OfKind(saved, snapshot.SecretKind) {
		// After an uninstall that failed, a Secret may still exist, with a newer password.
		begin.Commands = append(begin.Commands, p.on("save", secret))
		if p.owns(secret) && !secret.IsServiceAccountToken() {
			release.Commands = append(release.Commands, p.on("same_data", secret))
		}
	}
	begin.Commands = append(begin.Commands, Command{Run: `touch "$folder/undoing"`})
	rest := lists.Filter(saved, func(o *object) bool { return !slices.Contains(first, o.GroupKind) && !p.inManifest(o) })
	others := Step{Title: "Restore the other objects"}
	// Workloads need the rest, and a webhook needs its workload.
	for _, o := range slices.Concat(rounds(rest, func(o *object) int {
		switch {
		case len(graph.ServiceCallsOf(o)) > 0:
			return 2
		case graph.IsWorkload(o.GroupKind):
			return 1
		}
		return 0
	})...) {
		others.Commands = append(others.Commands, p.restoreAs("try_restore", o))
	}
	policies := Step{Title: "Give the volumes their reclaim policy back"}
	for _, volume := range p.retained.objects(p.now.Graph) {
		if pvc := p.now.Graph.PVCOf(volume); pvc != nil {
			policies.Commands = append(policies.Commands, p.resetPolicy(volume))
		}
	}
	end := Step{Title: "Check the result", Commands: []Command{call("end_undo")}}
	return withCommands([]Step{begin, data, release, others, p.relinkStep(saved), policies, end})
}

func (p *planner) resetPolicy(volume *object) Command {
	return call("reset_policy", p.reference(volume.ID), string(p.retained.of(volume)))
}

func (p *planner) rollback() Command {
	words := []string{"roll_back", strconv.Itoa(p.release.Revision)}
	if p.helm().ServerSideApply() {
		words = append(words, "--force-conflicts")
	}
	return call(words...)
}

func (p *planner) restore(o *object) []Command {
	commands := []Command{p.restoreAs("restore", o)}
	switch volume := p.now.Graph.PVOf(o); {
	case volume != nil:
		commands = []Command{
			call("unbind", p.reference(volume.ID), o.UID), commands[0],
			call("bound", p.reference(o.ID), o.Namespace, volume.Name),
		}
	case o.GroupKind == snapshot.SecretKind && !o.IsServiceAccountToken():
		commands = append(commands, p.on("same_data", o))
	}
	return commands
}

// restoreAs creates an object without the fields that the cluster assigns.
func (p *planner) restoreAs(function string, o *object) Command {
	switch {
	case o.GroupKind == snapshot.PVCKind:
		return p.on(function, o, `{"metadata":{"annotations":{"pv.kubernetes.io/bind-completed":null}}}`)
	case o.GroupKind == snapshot.PVKind:
		return p.on(function, o, `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`)
	case o.GroupKind == snapshot.PodKind:
		return p.on(function, o, `{"spec":{"nodeName":null}}`)
	case o.GroupKind == snapshot.JobKind:
		return p.on(function, o, `{"spec":{"suspend":true,"manualSelector":true}}`)
	case o.IsServiceAccountToken():
		return p.on(function, o, `{"data":null,"metadata":{"annotations":{"kubernetes.io/service-account.uid":null}}}`)
	}
	return p.on(function, o)
}

// relinkStep leaves an object without owners if one of them does not come back under its name.
func (p *planner) relinkStep(saved []*object) Step {
	step := Step{Title: "Restore the owner references", Why: "They hold UIDs, and the restored owners have new ones."}
	for _, o := range saved {
		owners := lists.Map(o.Owners, func(ref snapshot.Owner) *object { return p.now.Graph.ByUID(ref.UID) })
		if len(owners) == 0 || slices.ContainsFunc(owners, func(owner *object) bool {
			return owner == nil || p.now.Graph.WorkloadAbove(owner) != nil || p.runsAgain(owner)
		}) {
			continue
		}
		var words []string
		for _, owner := range owners {
			words = append(words, p.reference(owner.ID), owner.Namespace, owner.UID)
		}
		step.Commands = append(step.Commands, p.on("relink", o, words...))
	}
	return step
}

// finishSteps make the uninstall final.
func (p *planner) finishSteps() []Step {
	history := Step{Title: "Remove the release's history", Commands: []Command{call("drop_history")}}
	volumes := Step{Title: "Decide on the retained volumes"}
	var stay []string
	erased := byObject[bool]{}
	for _, volume := range p.retained.objects(p.now.Graph) {
		pvc := p.now.Graph.PVCOf(volume)
		erase := p.EraseData && !p.wanted.has(volume) && graph.Provisioner(volume) != "" && !p.losesController(volume) &&
			(p.retained.of(volume) == snapshot.ReclaimDelete || p.Purge && p.ours.has(volume) && !p.onlyLikely(volume))
		switch {
		case p.wanted.has(volume) || pvc == nil:
			stay = append(stay, describeDisk(volume))
		case !p.threatened(pvc):
			volumes.Commands = append(volumes.Commands, p.resetPolicy(volume))
		case erase:
			erased.put(volume, true)
			volumes.Commands = append(volumes.Commands, p.on("erase_volume", volume, pvc.UID))
		default:
			stay = append(stay, describeDisk(volume))
		}
	}
	if len(volumes.Commands) > 0 {
		volumes.Commands = append(volumes.Commands, call("settle"))
	}
	for _, remark := range remarkOn(stay, "These disks stay, with the policy Retain:", nil) {
		volumes.Commands = append(volumes.Commands, say(remark))
	}
	files := Step{Title: "Remove the saved objects", Commands: []Command{{Run: `rm -rf "$folder/objects"`}}}
	survives := func(item result.DataItem) bool {
		return item.Fate != report.Destroyed && !erased.has(item.PVObject) && (item.PVObject != nil || !p.erases(item))
	}
	if !p.EraseData || slices.ContainsFunc(p.now.Data, survives) || len(p.now.SurvivingResources()) > 0 {
		files = Step{Title: "Keep the saved objects", Commands: []Command{say(Remark{
			Message: "They may hold the only key to data that stays. Remove them once you no longer need that:",
			Remedy:  report.Remedy{}.Run("rm", "-r", p.UndoFolder),
		})}}
	}
	return withCommands([]Step{history, volumes, p.directoryStep(), p.homeStep(), files})
}

// homeStep deletes the Namespace of the history if the plain uninstall would, and nothing of value is left in it.
func (p *planner) homeStep() Step {
	step, home := Step{Title: "Delete the release's Namespace"}, p.now.Graph.Namespace(p.release.Namespace)
	if home == nil || p.wanted.has(home) || !p.withheld.Has(home.ID) && !p.hookWork.has(home) {
		return step
	}
	held := lists.Filter(p.now.Graph.Contents(home.Name), func(o *object) bool {
		valuable := p.wanted.has(o) || p.isOthers(o) || o.GroupKind == snapshot.PVCKind || len(o.OperatorFinalizers()) > 0
		return valuable && !p.now.Fates.Deleted(o)
	})
	if len(held) > 0 {
		remark := Remark{Message: home.Brief() + " stays, because it holds these:", Details: names(held)}
		step.Commands = []Command{say(remark)}
		return step
	}
	step.Commands = append(p.nothingNewIn(home), p.on("remove", home), call("settle"))
	return step
}
