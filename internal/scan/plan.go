package scan

import (
	"cmp"
	"slices"

	"github.com/audit/audit/internal/extract"
	"github.com/audit/audit/internal/snapshot"
)

// planner decides what to read next from what has been read.
type planner struct {
	catalog   *catalog
	extractor *extract.Extractor
	inventory *inventory
	wishes    []snapshot.Wishes
	roots     *roots
	byCRDName map[string]snapshot.GroupKind

	everything bool
	// wide never turns false again.
	wide bool
	// reach and needs are those of the latest round.
	reach   *reach
	needs   []query
	started map[query]bool
	// ownerLookups counts the GETs of owners that no list had.
	ownerLookups int
}

func newPlanner(r *run) *planner {
	p := &planner{
		catalog: r.catalog, extractor: r.extractor, inventory: r.inventory, wishes: r.options.Wishes,
		roots:      rootsOf(r.snapshot, r.catalog),
		byCRDName:  map[string]snapshot.GroupKind{},
		everything: r.request.Everything,
		started:    map[query]bool{},
	}
	for gk, t := range r.catalog.types {
		p.byCRDName[t.CRDName()] = gk
	}
	request := r.request
	p.wide = request.Wide || request.Everything || request.All || request.AllNamespaces || !p.roots.confined(r.catalog)
	return p
}

// next is the queries to start now. idle says that none is running.
func (p *planner) next(idle bool) []job {
	p.inventory.mu.Lock()
	defer p.inventory.mu.Unlock()
	p.adoptUndiscovered()
	p.reach = p.computeReach()
	p.wide = p.wide || p.reachesOut()

	p.needs = p.crdNeeds()
	awaitingCRDs := len(p.unstarted(p.needs)) > 0
	if p.wide {
		p.needs = append(p.needs, p.wideNeeds()...)
	} else {
		p.needs = append(p.needs, p.narrowNeeds()...)
	}
	p.needs = append(p.needs, p.tokenNeeds()...)

	queries := p.unstarted(p.needs)
	if len(queries) == 0 && idle {
		queries = p.afterthoughts()
	}
	undecided := p.wide && !p.everything && slices.ContainsFunc(queries, p.pivotal)
	var jobs []job
	for _, q := range queries {
		t := p.catalog.types[q.GroupKind]
		mayConvert := len(t.Versions) > 1 && !snapshot.BuiltInGroup(t.Group)
		if p.started[q] || awaitingCRDs && mayConvert || undecided && bulky(q.GroupKind) {
			continue
		}
		p.started[q] = true
		jobs = append(jobs, job{query: q, resource: t.Resource, versions: p.versionsToRead(t), pivotal: p.pivotal(q)})
	}
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Or(cmp.Compare(a.urgency(), b.urgency()), a.Compare(b.ID)) })
	return jobs
}

// urgency starts first what others wait for, then the built-in kinds, which have the long lists.
func (j job) urgency() int {
	switch {
	case j.pivotal:
		return 0
	case snapshot.BuiltInGroup(j.Group):
		return 1
	}
	return 2
}

// pivotal queries decide in which version custom kinds are listed, and over how many namespaces the reach spreads.
func (p *planner) pivotal(q query) bool {
	if q.GroupKind == snapshot.CRDKind || q.GroupKind == snapshot.NamespaceKind {
		return true
	}
	return p.roots.named[snapshot.CRDKind.Named("", p.catalog.types[q.GroupKind].CRDName())]
}

// bulky kinds have so many large objects that their details are read only where they matter.
func bulky(gk snapshot.GroupKind) bool {
	switch gk {
	case snapshot.PodKind, snapshot.ReplicaSetKind, snapshot.ReplicationControllerKind, snapshot.JobKind:
		return true
	}
	return false
}

// listedWithDetails is false for Secrets and ConfigMaps, whose data is never listed, and for CRDs, which are huge.
func (p *planner) listedWithDetails(gk snapshot.GroupKind) bool {
	if gk == snapshot.SecretKind || gk == snapshot.ConfigMapKind || gk == snapshot.CRDKind {
		return false
	}
	return p.extractor.HasDetails(gk) || p.wishedEverywhere(gk) && !snapshot.BuiltInGroup(gk.Group)
}

func (p *planner) wishedEverywhere(gk snapshot.GroupKind) bool {
	return slices.ContainsFunc(p.wishes, func(w snapshot.Wishes) bool { return slices.Contains(w.Everywhere, gk) })
}

func (p *planner) wideNeeds() []query {
	wished := p.wishedKinds()
	scopes := p.detailScopes()
	if len(wished) > 0 || p.reachHoldsPodClass() {
		scopes = []string{""}
	}
	var needs []query
	for gk, listable := range p.catalog.listable {
		switch {
		case !listable || gk == snapshot.CRDKind:
		case bulky(gk) && !slices.Contains(scopes, ""):
			needs = append(needs, listOf(gk, "", false))
			for _, namespace := range scopes {
				needs = append(needs, listOf(gk, namespace, true))
			}
		default:
			needs = append(needs, listOf(gk, "", p.listedWithDetails(gk) || wished[gk]))
		}
	}
	return needs
}

// Above these, one cluster-wide list with details is cheaper than one of metadata and one for each namespace.
const (
	maxDetailScopes = 50
	maxDetailShare  = 3 // one namespace in three
)

// detailScopes is the reached namespaces, or "" for the whole cluster.
func (p *planner) detailScopes() []string {
	reached, total := len(p.reach.namespaces), len(p.inventory.shelves[snapshot.NamespaceKind][""])
	if p.everything || reached > maxDetailScopes || reached*maxDetailShare > total {
		return []string{""}
	}
	return p.reach.sorted
}

// reachHoldsPodClass reports whether the deletion may take something that a bare Pod or Job anywhere can depend on.
func (p *planner) reachHoldsPodClass() bool {
	for object := range p.inventory.of(snapshot.PriorityClassKind, snapshot.RuntimeClassKind, snapshot.CSIDriverKind) {
		if p.reach.objects[object] {
			return true
		}
	}
	return false
}

// wishedKinds are the kinds that hold an object whose fields a triggered Wish asks for.
func (p *planner) wishedKinds() map[snapshot.GroupKind]bool {
	kinds := map[snapshot.GroupKind]bool{}
	for _, wish := range p.wishes {
		if len(wish.Fields) == 0 || !p.everything && !p.triggered(wish) {
			continue
		}
		for gk := range p.inventory.shelves {
			if snapshot.BuiltInGroup(gk.Group) {
				continue
			}
			for object := range p.inventory.of(gk) {
				if kinds[gk] = kinds[gk] || selects(wish, object); kinds[gk] {
					break
				}
			}
		}
	}
	return kinds
}

func (p *planner) triggered(wish snapshot.Wishes) bool {
	for object := range p.reach.objects {
		if selects(wish, object) {
			return true
		}
	}
	return false
}

func selects(wish snapshot.Wishes, object *snapshot.Object) bool {
	return slices.ContainsFunc(wish.Fields, func(field snapshot.FieldWish) bool { return field.Selects(object) })
}

// tokenNeeds finds out which of the Secrets that name an account are its tokens.
func (p *planner) tokenNeeds() []query {
	namespaces := map[string]bool{}
	for secret := range p.inventory.of(snapshot.SecretKind) {
		if secret.Annotations[snapshot.TokenAccountAnnotation] != "" {
			namespaces[secret.Namespace] = true
		}
	}
	if len(namespaces) > 1 && p.inventory.has(listOf(snapshot.SecretKind, "", false)) {
		namespaces = map[string]bool{"": true}
	}
	var needs []query
	for namespace := range namespaces {
		needs = append(needs, query{ID: snapshot.SecretKind.Named(namespace, ""), tokens: true})
	}
	return needs
}
