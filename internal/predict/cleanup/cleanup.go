// Package cleanup applies the descriptions of operators. Those that the YAML format cannot express are Go code, a file
// each. It is the only package whose code says what an operator does.
package cleanup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/operators"
	"github.com/audit/audit/internal/predict/graph"
	"github.com/audit/audit/internal/predict/infer"
	"github.com/audit/audit/internal/predict/remedy"
	"github.com/audit/audit/internal/predict/simulate"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// Object is shorthand for the model's object.
type Object = snapshot.Object

// Operator describes one operator. Every part is optional.
type Operator struct {
	Name string
	// Description is nil for one that is Go code. Kinds names the resources of such an operator, for a list.
	Description *operators.Description
	Kinds       string
	// Requirements is what the scan must keep for it.
	Requirements snapshot.ScanRequirements
	// Controllers names the workloads that remove its finalizers. FindControllers does so for the finalizers whose names
	// depend on the object.
	Controllers     controllerNames
	FindControllers func(*graph.Graph) controllerNames
	// These are those of infer.Identities.
	GitOpsManagers, GitOpsKeys, PlatformDomains []string
	// Behaviors says what it does when an object is deleted. Its argument knows no operator's behaviors yet.
	Behaviors func(*infer.Guesses) infer.Behaviors
	// Assess runs after the simulation, and says what follows beyond the cluster's own objects. It starts from what the
	// deletion affects, since it runs once for each release of an overview.
	Assess func(*Assessment)
}

type controllerNames = map[infer.FinalizerOfKind][]string

// Knowledge chooses the operators. The zero value is the built-in ones.
type Knowledge struct {
	// None leaves out all knowledge of single operators.
	None bool
	// Own are the user's descriptions. One replaces the built-in one of its name, and comes first for its kinds.
	Own []*operators.Description
}

// Operators lists the user's, and then the built-in ones. That order is also that of their lines in a report.
func (k Knowledge) Operators() []Operator {
	if k.None {
		return nil
	}
	var all []Operator
	for _, d := range slices.Concat(k.Own, operators.BuiltIn()) {
		all = append(all, Operator{Name: d.Name, Description: d})
	}
	seen := lists.Set[string]{}
	all = lists.Filter(append(all, inGo()...), func(o Operator) bool { return seen.Add(strings.ToLower(o.Name)) })
	for i, o := range all {
		if o.Description != nil {
			all[i] = described(o.Description, all[:i])
		}
	}
	return all
}

func inGo() []Operator {
	named := func(name, kinds string, o Operator) Operator {
		o.Name, o.Kinds = name, kinds
		return o
	}
	return []Operator{
		named("argo-cd", "Application, ApplicationSet", argoCD()),
		named("azure-service-operator", "*.azure.com", azure()),
		named("crossplane", "managed resources, claims", crossplane()),
		named("external-secrets", "PushSecret", externalSecrets()),
		named("flux-helm", "HelmRelease", fluxHelm()),
		named("flux-kustomize", "Kustomization", fluxKustomize()),
		named("karmada", "Karmada", karmada()),
		named("load-balancers", "Service, Ingress, Gateway", loadBalancers()),
		named("longhorn", "Volume, its uninstall hook", longhorn()),
		named("open-cluster-management", "ManagedCluster, ManifestWork and others", openClusterManagement()),
		named("rook", "CephCluster and others", rook()),
	}
}

// ScanRequirements is what the operators ask of a scan. It is the same with None, so that a saved snapshot serves both.
func (k Knowledge) ScanRequirements() []snapshot.ScanRequirements {
	k.None = false
	return lists.Map(k.Operators(), func(o Operator) snapshot.ScanRequirements { return o.Requirements })
}

// Guesses prepares the inferences on a graph, with the hints of the operators.
func Guesses(g *graph.Graph, known []Operator) *infer.Guesses {
	var identities []infer.Identities
	for _, operator := range known {
		identities = append(identities, infer.Identities{
			Controllers: operator.Controllers, Describes: operator.Requirements.Selects,
			GitOpsManagers: operator.GitOpsManagers, GitOpsKeys: operator.GitOpsKeys,
			PlatformDomains: operator.PlatformDomains, NodePoolKinds: nodePoolKinds(operator.Name),
		})
		if operator.FindControllers != nil {
			identities = append(identities, infer.Identities{Controllers: operator.FindControllers(g)})
		}
	}
	identified := infer.New(g, identities, nil)
	var behaviors []infer.Behaviors
	for _, operator := range known {
		if operator.Behaviors != nil {
			behaviors = append(behaviors, operator.Behaviors(identified))
		}
	}
	return infer.New(g, identities, behaviors)
}

// nodePoolKinds is what a description cannot say: the kinds for which its operator adds Nodes on demand.
func nodePoolKinds(operator string) []snapshot.GroupKind {
	if strings.EqualFold(operator, "karpenter") {
		return []snapshot.GroupKind{{Group: "karpenter.sh", Kind: "NodePool"}}
	}
	return nil
}

// Assess collects the effects of all operators, given the fates.
func Assess(known []Operator, guesses *infer.Guesses, fates *simulate.Fates) Effects {
	a := &Assessment{
		Graph: guesses.Graph, Guesses: guesses, Fates: fates, Writer: remedy.For(guesses.Graph),
		affected:       graph.SortedSet(fates.Affected(), fates.ObjectsWithoutController()),
		reportedValues: lists.Set[*Object]{}, notedUnknown: lists.Set[*Object]{},
	}
	a.affectedByKind = lists.GroupBy(a.affected, func(o *Object) snapshot.GroupKind { return o.GroupKind }).Lists()
	for _, operator := range known {
		if operator.Assess != nil {
			operator.Assess(a)
		}
	}
	return a.Effects
}

// Summary is the operator's line in a list.
func (o Operator) Summary() report.OperatorDoc {
	d := o.Description
	if d == nil {
		return report.OperatorDoc{Description: report.Description{Name: o.Name}, Kinds: o.Kinds}
	}
	var kinds []string
	for _, r := range d.Resources {
		for _, kind := range r.Kind {
			name, _, _ := strings.Cut(string(kind), ".")
			kinds = append(kinds, cmp.Or(strings.Trim(name, "*"), strings.TrimPrefix(string(kind), "*.")))
		}
	}
	for what, has := range map[string]bool{
		"a delete hook": d.Hooks != nil, "data directories": d.DataDirectories != nil, "releases": d.ReinstallsLabel != "",
	} {
		if has {
			kinds = append(kinds, what)
		}
	}
	slices.Sort(kinds)
	return report.OperatorDoc{
		Description: report.Description{Name: d.Name, File: d.File}, Kinds: strings.Join(slices.Compact(kinds), ", "),
		Versions: string(d.Versions), Run: d.Run,
	}
}
