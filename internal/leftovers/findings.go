package leftovers

import (
	"fmt"
	"slices"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/phrase"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// topic is one finding's worth of leftovers. An object goes to the first that it fits, which is also the order in
// which the remedies work: a dead webhook refuses the patch that frees a finalizer.
type topic struct {
	rule     string
	severity report.Severity
	fits     func(*object) bool
	// one and many complete the message; advice leads into the commands.
	one, many, advice string
	command           []string
}

func (f *finder) topics() []topic {
	calls := func(failsOpen bool) func(*object) bool {
		return func(o *object) bool {
			return slices.ContainsFunc(f.dead.Of(o), func(c links.Callback) bool { return (c.Webhook != nil && c.Webhook.FailsOpen) == failsOpen })
		}
	}
	is := func(kinds ...snapshot.GroupKind) func(*object) bool {
		return func(o *object) bool { return slices.Contains(kinds, o.GroupKind) }
	}
	remove := []string{"delete"}
	return []topic{
		{
			"dangling-webhook", report.Critical, func(o *object) bool { return calls(false)(o) && o.GroupKind != snapshot.CRDKind },
			"calls a Service that is gone, so the requests that it handles fail.", "call Services that are gone, so the requests that they handle fail.",
			"Delete these before anything else:", remove,
		},
		{
			"finalizer-stuck", report.Critical, func(o *object) bool { return len(f.holds[o]) > 0 },
			"hangs in Terminating without a controller.", "hang in Terminating without a controller.",
			"Reinstalling the operator finishes the deletion, with its cleanup. This frees it without, and leaks whatever the finalizer stands for:",
			[]string{"patch", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`},
		},
		{
			"finalizer-stuck", report.Critical, (*object).Terminating, "still waits in Terminating.", "still wait in Terminating.",
			"It goes once its instances, its contents or the Pods that mount it have gone. To see what it waits for:", []string{"describe"},
		},
		{
			"dangling-webhook", report.Critical, calls(false),
			"converts through a Service that is gone, and can be read only in its stored version.",
			"convert through a Service that is gone, and can be read only in their stored version.",
			"Install the operator again; or, if no instance is needed, delete the CRD with them all:", remove,
		},
		{
			"dangling-webhook", report.Warning, calls(true), "calls a Service that is gone, and checks nothing.",
			"call Services that are gone, and check nothing.", "To remove:", remove,
		},
		{
			"volume-left-behind", report.Warning, is(snapshot.ClaimKind, snapshot.VolumeKind), "with data is still there.", "with data are still there.",
			"If the data is not needed (the disk of a retained volume must be deleted at its provider too):", remove,
		},
		{
			"crd-left-behind", report.Warning, is(snapshot.CRDKind), "is still there.", "are still there.",
			"Deleting a CRD deletes all its instances. If none is needed:", remove,
		},
		{
			"objects-left-behind", report.Warning, func(o *object) bool { return f.found[o].reason != report.ReasonRecord },
			"is still there.", "are still there.", "Check the evidence, then remove what is not needed:", remove,
		},
		{
			"objects-left-behind", report.Info, func(*object) bool { return true }, "of kept history is still there.", "of kept history are still there.",
			"Uninstalling the release again, without --keep-history, removes them. Or:", remove,
		},
	}
}

func (f *finder) findings() []report.Finding {
	rest := slices.DeleteFunc(links.SortedKeys(f.found), func(o *object) bool {
		// What goes with a listed object is shown under that.
		l := f.found[o]
		return l.by != nil && (l.reason == report.ReasonOwned || l.reason == report.ReasonVolume) && len(f.holds[o]) == 0
	})
	findings := []report.Finding{}
	for _, t := range f.topics() {
		fitting := lists.Filter(rest, t.fits)
		if rest = slices.DeleteFunc(rest, t.fits); len(fitting) > 0 {
			findings = append(findings, f.finding(t, fitting))
		}
	}
	return findings
}

func (f *finder) finding(t topic, objects []*object) report.Finding {
	n := len(objects)
	finding := report.Finding{
		Rule: t.rule, Severity: t.severity, Subject: objects[0].String(), Message: phrase.Count(n, "object") + " " + phrase.Pick(n, t.one, t.many),
	}
	remedy := phrase.Advice{}.Say("%s", t.advice)
	for i, o := range objects {
		finding.Objects, finding.Details = append(finding.Objects, o.UID), append(finding.Details, f.detail(o))
		if i < phrase.MostCommands {
			remedy = remedy.Run(f.g.Kubectl(t.command[0], o, t.command[1:]...)...)
		}
	}
	finding.Remedy = remedy.Rest(n - phrase.MostCommands).String()
	return finding
}

func (f *finder) detail(o *object) string {
	line := fmt.Sprintf("%s: %s", o, f.found[o].evidence)
	switch t, _ := f.g.Defines(o); {
	case o.GroupKind == snapshot.CRDKind && f.g.ReadAll(t.GroupKind):
		line += "; holds " + phrase.Count(len(f.g.Instances(o)), "instance")
	case o.GroupKind == snapshot.NamespaceKind:
		line += "; deleting it takes " + phrase.Count(len(f.g.Contents(o.Name)), "object")
	case o.GroupKind == snapshot.ClaimKind && len(f.g.Mounters(o)) > 0:
		line += "; mounted by " + phrase.Some(f.g.Mounters(o), 1)
	}
	return line
}
