package links

import (
	"slices"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/snapshot"
)

type controllerIndex struct {
	workloads, empowered []*Object
	// named holds the workloads by each of their names, squashed.
	named map[string][]*Object
	// accounts are those that the workloads run as, and accountOf is each workload's place among them.
	accounts    []snapshot.ID
	accountOf   []int
	byNamespace map[string][]*Object
	namesakes   map[string][]Controller
	writers     map[snapshot.GroupKind][]Controller
	servers     map[serversKey]*Servers
	erasers     map[string]*Servers
}

func (g *Graph) controllerIndex() *controllerIndex {
	if g.controllers != nil {
		return g.controllers
	}
	g.controllers = &controllerIndex{
		writers: map[snapshot.GroupKind][]Controller{}, servers: map[serversKey]*Servers{}, erasers: map[string]*Servers{},
		byNamespace: map[string][]*Object{}, namesakes: map[string][]Controller{},
	}
	for _, gk := range []snapshot.GroupKind{
		snapshot.DaemonSetKind, snapshot.DeploymentKind, snapshot.PodKind, snapshot.ReplicaSetKind,
		snapshot.ReplicationControllerKind, snapshot.StatefulSetKind,
	} {
		for _, o := range g.OfKind(gk) {
			if g.Serving(o) {
				g.controllers.workloads = append(g.controllers.workloads, o)
			}
		}
	}
	g.controllers.group()
	g.controllers.empowered = lists.Filter(g.controllers.workloads, func(workload *Object) bool {
		return slices.ContainsFunc(g.Grants(Account(workload)), func(grant Grant) bool { return len(grant.Rules) > 0 })
	})
	return g.controllers
}

func (index *controllerIndex) group() {
	places := map[snapshot.ID]int{}
	for _, workload := range index.workloads {
		account := Account(workload)
		if _, known := places[account]; !known {
			places[account] = len(index.accounts)
			index.accounts = append(index.accounts, account)
		}
		index.accountOf = append(index.accountOf, places[account])
		index.byNamespace[workload.Namespace] = append(index.byNamespace[workload.Namespace], workload)
	}
}

// able lists the serving workloads that may use one of the verbs on a kind, somewhere.
func (g *Graph) able(gk snapshot.GroupKind, verbs ...string) []Controller {
	index, resource := g.controllerIndex(), g.types[gk].Resource
	byAccount := make([]Controller, len(index.accounts))
	for i, account := range index.accounts {
		c := &byAccount[i]
		for _, grant := range g.Grants(account) {
			if right := grant.On(gk.Group, resource, "", verbs...); right != NoRight {
				c.Grants = append(c.Grants, grant)
				c.explicit = c.explicit || right == ExplicitRight
			}
		}
		c.Grants = slices.Clip(c.Grants)
	}
	var found []Controller
	for i, workload := range index.workloads {
		if c := byAccount[index.accountOf[i]]; len(c.Grants) > 0 {
			c.Workload = workload
			found = append(found, c)
		}
	}
	return found
}

// writers lists the workloads that may change objects of a kind in a namespace.
func (g *Graph) writers(gk snapshot.GroupKind, namespace string) []Controller {
	index := g.controllerIndex()
	anywhere, known := index.writers[gk]
	if !known {
		anywhere = g.able(gk, "update", "patch")
		index.writers[gk] = anywhere
	}
	var found []Controller
	for _, c := range anywhere {
		if slices.ContainsFunc(c.Grants, func(grant Grant) bool { return grant.Reaches(namespace) }) {
			c.Grants = slices.DeleteFunc(slices.Clone(c.Grants), func(grant Grant) bool { return !grant.Reaches(namespace) })
			found = append(found, c)
		}
	}
	return found
}
