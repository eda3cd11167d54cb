package stuck

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/predict/apply"
	"github.com/audit/audit/internal/predict/graph"
	"github.com/audit/audit/internal/predict/result"
	"github.com/audit/audit/internal/predict/rules"
	"github.com/audit/audit/internal/predict/simulate"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// actions is what the user does, in the form in which it is simulated.
type actions struct {
	patches simulate.Patch
	// handled are the finalizers whose controller works again.
	handled []string
	steps   []simulate.Step
	noHooks bool
}

func (a actions) and(b actions) actions {
	return actions{
		patches: slices.Concat(a.patches, b.patches), handled: slices.Concat(a.handled, b.handled),
		steps: slices.Concat(a.steps, b.steps), noHooks: a.noHooks || b.noHooks,
	}
}

func (f *finder) simulate(a actions) (*result.Result, error) {
	var steps []simulate.Step
	if len(a.patches) > 0 {
		steps = append(steps, a.patches)
	}
	options := f.Options
	options.NoHooks = a.noHooks
	steps = slices.Concat(steps, []simulate.Step{simulate.Resume{Handled: a.handled}}, a.steps)
	return f.predictor.Predict(steps, options)
}

// way is one way out of a cause.
type way struct {
	// title is an instruction, and caveat a sentence on a harm that no simulation shows.
	title, caveat string
	commands      [][]string
	actions
	// The rest is what its simulation shows.
	end *result.Result
	// precautions are the commands that come first. They keep the retained data, and save its keys.
	precautions report.Remedy
	retained    []result.DataItem
	keys        []*object
	effects
}

// mostObjects bounds the objects that one way out names.
const mostObjects = 200

// waysOut lists the ways out of a cause. Of those that are equally safe, the first is preferred.
func (f *finder) waysOut(c *cause) []*way {
	culprit := f.now.Graph.Find(c.culprit)
	switch c.causeType {
	case deadWebhook:
		removal := f.deletion("Delete the webhook configuration.", culprit)
		removal.caveat = "What it checked or changed then passes as it is."
		return []*way{f.restart(culprit), removal}
	case deadAPIService:
		removal := f.deletion("Delete the APIService.", culprit)
		removal.caveat = "Whoever provides that API must register it again."
		return []*way{f.restart(culprit), removal}
	case deadConversion:
		instances := lists.Filter(c.blockers, func(o *object) bool { return o != culprit })
		return []*way{f.restart(culprit), f.deletion("Delete the instances in their stored version.", instances...)}
	case unresponsiveNode:
		return []*way{{
			title: "Delete the Pods by force.", caveat: "If their containers still run, two may write to one volume.",
			commands: f.batches("delete", c.objects, "--force", "--grace-period=0"),
			actions:  removalOf(c.objects, snapshot.KubeletFinalizer),
		}}
	case volumeInUse:
		removal := f.deletion("Delete "+rules.NameOrCount(c.blockers)+".", c.blockers...)
		isActiveWorkload := func(o *object) bool { return o.GroupKind != snapshot.PVCKind && !f.now.Graph.Idle(o) }
		if slices.ContainsFunc(c.blockers, isActiveWorkload) {
			removal.caveat = "That workload then has no volume, or a new and empty one."
		}
		return []*way{removal}
	case noController:
		return f.controllerWays(c)
	}
	return []*way{f.deletion("Delete what it waits for.", c.blockers...), f.finalizerRemoval(c)}
}

func (f *finder) controllerWays(c *cause) []*way {
	var stopped []*object
	if c.hold.Controllers != nil {
		stopped = lists.Filter(c.hold.Controllers.Workloads(), graph.ScaledToZero)
	}
	back := cmp.Or(f.scaleUp("Start its controller.", stopped), &way{title: "Install its controller again."})
	back.handled, back.caveat = siblingFinalizers(c), "It then runs its cleanup."
	if o := c.objects[0]; slices.Contains(f.now.Guesses.UnknownFinalizers(o), c.finalizer) {
		back.caveat = "It then runs its cleanup, which audit does not know."
	}
	return []*way{back, f.finalizerRemoval(c)}
}

// siblingFinalizers lists the finalizers of a cause's objects that have the same domain, and so likely one controller.
func siblingFinalizers(c *cause) (finalizers []string) {
	domain, _, _ := strings.Cut(c.finalizer, "/")
	for _, o := range c.objects {
		finalizers = append(finalizers, lists.Filter(o.Finalizers, func(name string) bool {
			return strings.HasPrefix(name, domain+"/")
		})...)
	}
	return lists.Unique(append(finalizers, c.finalizer))
}

// restart is nil unless the workloads behind the Services that an object calls are only scaled to zero.
func (f *finder) restart(caller *object) *way {
	var stopped []*object
	for _, call := range graph.ServiceCallsOf(caller) {
		if service := f.now.Graph.Find(call.Service); service != nil {
			stopped = append(stopped, lists.Filter(f.now.Graph.Backends(service), graph.ScaledToZero)...)
		}
	}
	w := f.scaleUp("Start the workload behind its Service.", graph.SortedSet(stopped))
	if w != nil {
		w.patches = append(w.patches, apply.Patch{Object: caller.ID, Start: true})
	}
	return w
}

func (f *finder) scaleUp(title string, workloads []*object) *way {
	if len(workloads) == 0 {
		return nil
	}
	patches := lists.Map(workloads, func(o *object) apply.Patch { return apply.Patch{Object: o.ID, Start: true} })
	return &way{title: title, commands: f.batches("scale", workloads, "--replicas=1"), actions: actions{patches: patches}}
}

func (f *finder) deletion(title string, objects ...*object) *way {
	if objects = objects[:min(len(objects), mostObjects)]; len(objects) == 0 {
		return nil
	}
	return &way{
		title: title, commands: f.batches("delete", objects, "--wait=false"),
		actions: actions{steps: []simulate.Step{simulate.Delete(idsOf(objects))}},
	}
}

// finalizerRemoval removes only the cause's finalizer. It is nil for those without which Kubernetes would leave objects
// in storage that nobody can reach.
func (f *finder) finalizerRemoval(c *cause) *way {
	if c.finalizer == snapshot.NamespaceFinalizer || c.finalizer == snapshot.CRDFinalizer {
		return nil
	}
	objects := c.objects[:min(len(c.objects), mostObjects)]
	w := &way{
		title: "Remove the finalizer.", caveat: "That skips its cleanup, so whatever the object represents will stay.",
		actions: removalOf(objects, c.finalizer),
	}
	if len(objects) < len(c.objects) {
		w.title = fmt.Sprintf("Remove the finalizer of the first %d, and ask again for the rest.", len(objects))
	}
	for patch, same := range lists.GroupBy(objects, func(o *object) string { return f.removalPatch(o, c.finalizer) }).All {
		w.commands = append(w.commands, f.batches("patch", same, "--type=json", "-p", patch)...)
	}
	return w
}

// removalPatch fails, and changes nothing, if the finalizer is not where it is expected.
func (f *finder) removalPatch(o *object, finalizer string) string {
	holds := f.now.Fates.Of(o).Holds
	remaining := lists.Filter(o.Finalizers, func(name string) bool {
		return slices.ContainsFunc(holds, func(hold simulate.Hold) bool { return hold.Finalizer == name })
	})
	at := fmt.Sprintf(`"path":"/metadata/finalizers/%d"`, max(0, slices.Index(remaining, finalizer)))
	name, _ := json.Marshal(finalizer) //nolint:errchkjson // A string always has a JSON form.
	return fmt.Sprintf(`[{"op":"test",%s,"value":%s},{"op":"remove",%[1]s}]`, at, name)
}

func removalOf(objects []*object, finalizer string) actions {
	return actions{steps: []simulate.Step{simulate.RemoveFinalizer{Objects: idsOf(objects), Finalizer: finalizer}}}
}

func idsOf(objects []*object) []snapshot.ID {
	return lists.Map(objects, func(o *object) snapshot.ID { return o.ID })
}

// batches has one kubectl command for the objects of each namespace.
func (f *finder) batches(verb string, objects []*object, flags ...string) (commands [][]string) {
	for _, same := range lists.GroupBy(objects, func(o *object) string { return o.Namespace }).All {
		others := lists.Map(same[1:], func(o *object) string { return f.TypeName(o.GroupKind) + "/" + o.Name })
		commands = append(commands, slices.Insert(f.Kubectl(verb, same[0], flags...), 3, others...))
	}
	return commands
}
