package scan

import (
	"cmp"
	"slices"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/read/extract"
	"github.com/audit/audit/internal/read/kubeapi"
	"github.com/audit/audit/internal/snapshot"
)

// planner decides what to read next from what has been read.
type planner struct {
	catalog      *kubeapi.Catalog
	extractor    *extract.Extractor
	inventory    *inventory
	requirements []snapshot.ScanRequirements
	roots        *roots
	byCRDName    map[string]snapshot.GroupKind

	everything bool
	// wide never turns false again.
	wide bool
	// reach and needs are from the latest round. needs holds all queries that it requires, answered or not.
	reach   *reach
	needs   []query
	started lists.Set[query]
	// unknownToOperators saves asking every description about the same objects in each round.
	unknownToOperators lists.Set[*snapshot.Object]
	// ownerLookups counts the GETs of owners that no list had.
	ownerLookups int
}

func newPlanner(r *run) *planner {
	p := &planner{
		catalog: r.catalog, extractor: r.extractor, inventory: r.inventory, requirements: r.options.Requirements,
		roots:      rootsOf(r.snapshot, r.catalog),
		byCRDName:  map[string]snapshot.GroupKind{},
		everything: r.request.Everything,
		started:    lists.Set[query]{},

		unknownToOperators: lists.Set[*snapshot.Object]{},
	}
	for gk, t := range r.catalog.Types {
		p.byCRDName[t.CRDName()] = gk
	}
	request := r.request
	askedForWide := request.Wide || request.Everything || request.All || request.AllNamespaces || request.HasTargets()
	p.wide = askedForWide || !p.roots.allowNarrowRead(r.catalog)
	return p
}

// next is the queries to start now. idle says that none is running.
func (p *planner) next(idle bool) []job {
	p.inventory.mu.Lock()
	defer p.inventory.mu.Unlock()
	p.addUndiscoveredKinds()
	p.reach = p.computeReach()
	p.wide = p.wide || p.needsWideRead()

	p.needs = p.crdQueries()
	awaitingCRDs := len(p.notStarted(p.needs)) > 0
	if p.wide {
		p.needs = append(p.needs, p.wideQueries()...)
	} else {
		p.needs = append(p.needs, p.narrowQueries()...)
	}
	p.needs = slices.Concat(p.needs, p.tokenQueries(), p.fieldQueries(), p.callerQueries())

	queries := p.notStarted(p.needs)
	if len(queries) == 0 && idle {
		queries = p.followUpGets()
	}
	reachMayGrow := p.wide && !p.everything && slices.ContainsFunc(queries, p.blocking)
	var jobs []job
	for _, q := range queries {
		t := p.catalog.Types[q.GroupKind]
		mayConvert := len(t.Versions) > 1 && !snapshot.BuiltInGroup(t.Group)
		j := job{query: q, resource: t.Resource, versions: p.versionsToRead(t), blocking: p.blocking(q)}
		// The short lists wait too, so that the list of Pods starts sooner and does not run alone at the end.
		awaitsReach := reachMayGrow && (numerous(q.GroupKind) || j.lowPriority())
		if p.started.Has(q) || awaitingCRDs && mayConvert || awaitsReach {
			continue
		}
		p.started.Add(q)
		jobs = append(jobs, j)
	}
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Or(a.startOrder()-b.startOrder(), a.Compare(b.ID)) })
	return jobs
}

// startOrder puts blocking queries first, then the kinds that tend to have long lists.
func (j job) startOrder() int {
	switch {
	case j.blocking:
		return 0
	case j.lowPriority():
		return 2
	}
	return 1
}

func (j job) lowPriority() bool {
	longList := numerous(j.GroupKind) || j.GroupKind == snapshot.SecretKind || j.GroupKind == snapshot.ConfigMapKind
	return !j.blocking && !longList
}

// blocking queries decide in which version custom kinds are listed, and which namespaces are within reach.
func (p *planner) blocking(q query) bool {
	if q.GroupKind == snapshot.CRDKind || q.GroupKind == snapshot.NamespaceKind {
		return true
	}
	return p.roots.named.Has(snapshot.CRDKind.Named("", p.catalog.Types[q.GroupKind].CRDName()))
}

// listedWithDetails is false for Secrets and ConfigMaps, whose data is never listed, and for CRDs, which are huge.
// Nodes are large too, and matter only to a release with hooks or cluster-wide permissions.
func (p *planner) listedWithDetails(gk snapshot.GroupKind) bool {
	if gk == snapshot.SecretKind || gk == snapshot.ConfigMapKind || gk == snapshot.CRDKind ||
		gk == snapshot.NodeKind && !p.wide {
		return false
	}
	return p.extractor.HasDetails(gk) || p.requiredEverywhere(gk) && !snapshot.BuiltInGroup(gk.Group)
}

// tokenQueries finds out which of the Secrets that name a ServiceAccount are its tokens.
func (p *planner) tokenQueries() []query {
	namespaces := lists.Set[string]{}
	for secret := range p.inventory.of(snapshot.SecretKind) {
		if secret.Annotations[snapshot.ServiceAccountAnnotation] != "" {
			namespaces.Add(secret.Namespace)
		}
	}
	if len(namespaces) > 1 && p.inventory.has(listOf(snapshot.SecretKind, "", false)) {
		namespaces = lists.Set[string]{"": true}
	}
	var needs []query
	for namespace := range namespaces {
		needs = append(needs, query{ID: snapshot.SecretKind.Named(namespace, ""), tokens: true})
	}
	return needs
}

// fieldQueries reads the custom resources within reach that a description asks about, or that have a workload or a PVC:
// a field may ask to delete their storage.
func (p *planner) fieldQueries() []query {
	namespaces := map[snapshot.GroupKind]lists.Set[string]{}
	for object := range p.reach.objects {
		if object.IsCustomResource() && p.catalog.Listable.Has(object.GroupKind) &&
			(p.reach.stateful.Has(object) || p.extractor.HasProbes(object.GroupKind)) {
			if namespaces[object.GroupKind] == nil {
				namespaces[object.GroupKind] = lists.Set[string]{}
			}
			namespaces[object.GroupKind].Add(object.Namespace)
		}
	}
	var needs []query
	for gk, scopes := range namespaces {
		if len(scopes) > maxDetailScopes {
			scopes = lists.Set[string]{"": true}
		}
		for namespace := range scopes {
			needs = append(needs, listOf(gk, namespace, true))
		}
	}
	return needs
}
