package links

import (
	"slices"
	"strings"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/snapshot"
)

// Controller is a workload with the grants that let it do one job. Any one of them is enough.
type Controller struct {
	Workload *Object
	Grants   []Grant
	explicit bool
}

func (c Controller) String() string { return c.Workload.String() }

// Servers is who clears one finalizer, or erases one volume.
type Servers struct {
	// Controllers fit equally well. None means that the controller cannot be seen.
	Controllers []Controller
	// Guessed is true if the evidence is too thin to rely on.
	Guessed bool
	// Rivals is true if Controllers are different programs, of which only one may do the job.
	Rivals bool
	// Outside is true if a controller that cannot be seen is likely to exist, as part of a managed control plane.
	Outside bool
}

// LoadBalancerFinalizer is cleared by the cloud's controller, which on a managed cluster is no visible workload.
const LoadBalancerFinalizer = "service.kubernetes.io/load-balancer-cleanup"

// ControlPlaneFinalizer reports whether Kubernetes itself serves a finalizer.
func ControlPlaneFinalizer(finalizer string) bool {
	switch finalizer {
	case "foregroundDeletion", "orphan", "kubernetes", "customresourcecleanup.apiextensions.k8s.io",
		"kubernetes.io/pvc-protection", "kubernetes.io/pv-protection", "kubernetes.io/pv-controller", "kubernetes.io/vac-protection",
		"batch.kubernetes.io/job-tracking", "networking.k8s.io/service-cidr-finalizer", "resource.kubernetes.io/delete-protection":
		return true
	}
	return false
}

type serversKey struct {
	kind                          snapshot.GroupKind
	namespace, finalizer, manager string
}

// ServersOf works out who clears a finalizer. No field says so: the signs are the field manager that added it, and
// which workloads may update the object.
func (g *Graph) ServersOf(o *Object, finalizer string) *Servers {
	key := serversKey{kind: o.GroupKind, namespace: o.Namespace, finalizer: finalizer}
	for _, manager := range o.Managers {
		if slices.Contains(manager.Finalizers, finalizer) && !g.ByHand(manager.Name) {
			key.manager = manager.Name
		}
	}
	index := g.controllerIndex()
	if index.servers[key] == nil {
		index.servers[key] = g.findServers(key)
	}
	return index.servers[key]
}

func (g *Graph) findServers(key serversKey) *Servers {
	writers := g.writers(key.kind, key.namespace)
	for _, name := range append(g.knownServers(key.kind, key.finalizer), key.manager) {
		named := lists.Filter(writers, func(c Controller) bool { return resembles(c.Workload, name) == like })
		if len(named) > 0 {
			return &Servers{Controllers: named}
		}
	}
	if key.finalizer == LoadBalancerFinalizer {
		return &Servers{Outside: true} // Many workloads may update Services; that makes none of them the cloud's.
	}
	if rightless := g.namesakes(key.manager); len(rightless) > 0 {
		return &Servers{Controllers: rightless, Guessed: true}
	}
	explicit := lists.Filter(writers, func(c Controller) bool { return c.explicit })
	best, score := highest(explicit, func(c Controller) int { return g.fit(c, key) })
	builtIn := snapshot.BuiltInGroup(key.kind.Group)
	if score == 0 && !builtIn && g.controlPlaneWrites(key.kind) {
		return &Servers{Outside: true}
	}
	if len(best) > 0 && (score > 0 || !builtIn || len(best) == 1 && key.manager == "") {
		// If the finalizer came from a program of another name, a bare right may be that of a client.
		stranger := score == 0 && key.manager != "" && !commonWord(squash(key.manager))
		return &Servers{Controllers: best, Guessed: stranger, Rivals: differ(best)}
	}
	// Wildcard rights alone serve nothing, but with a second sign they make a guess.
	hinted := lists.Filter(writers, func(c Controller) bool {
		return sharesWord(c.Workload, key.finalizer) || g.shipsWithCRD(c.Workload, key.kind)
	})
	if len(hinted) == 0 && len(best) == 1 {
		hinted = best
	}
	return &Servers{Controllers: hinted, Guessed: len(hinted) > 0, Rivals: differ(hinted), Outside: builtIn && key.manager != ""}
}

// namesakes lists the workloads that go by a manager's name although RBAC shows no right for them.
func (g *Graph) namesakes(manager string) []Controller {
	index := g.controllerIndex()
	found, known := index.namesakes[manager]
	if known {
		return found
	}
	for _, workload := range index.workloads {
		if len(g.Grants(Account(workload))) == 0 && resembles(workload, manager) == like {
			found = append(found, Controller{Workload: workload})
		}
	}
	index.namesakes[manager] = found
	return found
}

// fit scores the signs that a workload with explicit rights is the one behind a finalizer.
func (g *Graph) fit(c Controller, key serversKey) int {
	score := 0
	domain, _, _ := strings.Cut(key.finalizer, "/")
	// A finalizer from another domain than the object's group is some other operator's.
	if !relatedDomains(domain, key.kind.Group) && (g.servesDomain(c.Workload, domain) || sharesWord(c.Workload, key.finalizer)) {
		score += 8
	}
	if g.shipsWithCRD(c.Workload, key.kind) {
		score += 4
	}
	if resembles(c.Workload, key.manager) == vaguelyLike {
		score += 2
	}
	if !snapshot.BuiltInGroup(key.kind.Group) && g.writesStatus(c, key.kind) {
		score += 2
	}
	return score
}

func (g *Graph) writesStatus(c Controller, gk snapshot.GroupKind) bool {
	return slices.ContainsFunc(g.Grants(Account(c.Workload)), func(grant Grant) bool {
		resource := g.types[gk].Resource
		return grant.On(gk.Group, resource+"/status", "", "update", "patch") == ExplicitRight ||
			grant.On(gk.Group, resource+"/finalizers", "", "update", "patch") == ExplicitRight
	})
}

// servesDomain reports whether a workload's rules name an API group of that domain.
func (g *Graph) servesDomain(workload *Object, domain string) bool {
	for _, grant := range g.Grants(Account(workload)) {
		for _, rule := range grant.Rules {
			if slices.ContainsFunc(rule.Groups, func(group string) bool { return !snapshot.BuiltInGroup(group) && relatedDomains(domain, group) }) {
				return true
			}
		}
	}
	return false
}

// relatedDomains reports whether two names end in the same registered domain. Everybody shares Kubernetes' own and
// the reserved example domain, so there one more label must agree.
func relatedDomains(a, b string) bool {
	tail := func(name string) string {
		labels := strings.Split(name, ".")
		n := 2
		if len(labels) > 2 && slices.Contains([]string{"k8s", "x-k8s", "kubernetes", "example"}, labels[len(labels)-2]) {
			n = 3
		}
		return strings.Join(labels[max(0, len(labels)-n):], ".")
	}
	return a != "" && b != "" && tail(a) == tail(b)
}

// shipsWithCRD reports whether a workload came in the same release as a kind's CRD, or converts for it.
func (g *Graph) shipsWithCRD(workload *Object, gk snapshot.GroupKind) bool {
	crd := g.CRDOf(gk)
	if crd == nil {
		return false
	}
	if details := crd.Spec().CRD; details != nil && details.Conversion != nil {
		if service := g.Find(*details.Conversion); service != nil && slices.Contains(g.Backends(service), workload) {
			return true
		}
	}
	key, marked := workload.MarkedFor()
	if crdKey, crdMarked := crd.MarkedFor(); crdMarked || !marked {
		return marked && crdKey == key
	}
	return slices.ContainsFunc(g.Snapshot.Releases, func(r *snapshot.Release) bool {
		return r.Marks() == key && slices.ContainsFunc(r.CRDFolder, func(d snapshot.Document) bool { return d.Object.Name == crd.Name })
	})
}

func highest(controllers []Controller, score func(Controller) int) (best []Controller, top int) {
	for _, c := range controllers {
		switch s := score(c); {
		case s > top:
			best, top = []Controller{c}, s
		case s == top:
			best = append(best, c)
		}
	}
	return best, top
}

func differ(controllers []Controller) bool {
	return slices.ContainsFunc(controllers, func(c Controller) bool { return !sameProgram(c.Workload, controllers[0].Workload) })
}
