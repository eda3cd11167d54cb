// Package links works out who owns, uses, serves and made what in a snapshot.
package links

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/snapshot"
)

// Object is shorthand for the model's object, whose address is its identity here.
type Object = snapshot.Object

// Graph indexes a snapshot. Its answers are in a fixed order, whatever the order of the input. It fills caches as it
// is asked, so it serves one goroutine.
type Graph struct {
	Snapshot *snapshot.Snapshot

	objects    []*Object
	byUID      map[string]*Object
	dependents map[string][]*Object
	types      map[snapshot.GroupKind]snapshot.Type
	crdTypes   map[string]snapshot.Type

	selections  map[string][]*Object
	callbacks   []Callback
	operators   map[*Object][]Controller
	contents    map[string][]*Object
	users       map[snapshot.ID][]User
	companions  map[*Object][]*Object
	access      *accessIndex
	controllers *controllerIndex
	backends    map[*Object][]*Object
	pods        map[*Object][]*Object
	installs    []*Object
	marked      map[snapshot.ReleaseKey][]*Object
	authored    []*authored
	belongings  map[*snapshot.Release]*Belongings
	byHand      map[string]bool
	knowledge
}

// New indexes the snapshot, which it leaves as it is.
func New(s *snapshot.Snapshot) *Graph {
	g := &Graph{
		Snapshot:   s,
		objects:    slices.Clone(s.Objects),
		byUID:      make(map[string]*Object, len(s.Objects)),
		dependents: map[string][]*Object{},
		types:      map[snapshot.GroupKind]snapshot.Type{},
		crdTypes:   map[string]snapshot.Type{},
		byHand:     map[string]bool{},
		selections: map[string][]*Object{},
		operators:  map[*Object][]Controller{},
		backends:   map[*Object][]*Object{},
		pods:       map[*Object][]*Object{},
		belongings: map[*snapshot.Release]*Belongings{},
	}
	Sort(g.objects)
	for _, o := range g.objects {
		g.byUID[o.UID] = o
		for i, owner := range o.Owners {
			if !slices.ContainsFunc(o.Owners[:i], func(earlier snapshot.Owner) bool { return earlier.UID == owner.UID }) {
				g.dependents[owner.UID] = append(g.dependents[owner.UID], o)
			}
		}
	}
	for _, t := range s.Types {
		g.types[t.GroupKind] = t
		g.crdTypes[t.CRDName()] = t
	}
	return g
}

// Sort puts objects in the order of their identities.
func Sort(objects []*Object) {
	slices.SortFunc(objects, func(a, b *Object) int { return a.Compare(b.ID) })
}

// SortedKeys lists the objects of a map in the order of their identities.
func SortedKeys[V any](set map[*Object]V) []*Object {
	objects := make([]*Object, 0, len(set))
	for o := range set {
		objects = append(objects, o)
	}
	Sort(objects)
	return objects
}

// Objects lists everything.
func (g *Graph) Objects() []*Object { return g.objects }

// Select lists the objects that meet a condition, which must depend on the object alone. It remembers the answer under
// that name, so that auditing many releases does not go through the whole cluster for each.
func (g *Graph) Select(name string, wanted func(*Object) bool) []*Object {
	if _, known := g.selections[name]; !known {
		g.selections[name] = slices.Clip(lists.Filter(g.objects, wanted))
	}
	return g.selections[name]
}

// Terminating lists the objects whose deletion had begun before the snapshot.
func (g *Graph) Terminating() []*Object { return g.Select("terminating", (*Object).Terminating) }

// Finalized lists the objects that bear a finalizer other than Kubernetes' own.
func (g *Graph) Finalized() []*Object {
	return g.Select("finalized", func(o *Object) bool {
		return slices.ContainsFunc(o.Finalizers, func(finalizer string) bool { return !ControlPlaneFinalizer(finalizer) })
	})
}

// Find returns the object of that identity, or nil.
func (g *Graph) Find(id snapshot.ID) *Object {
	i, found := slices.BinarySearchFunc(g.objects, id, func(o *Object, id snapshot.ID) int { return o.Compare(id) })
	if !found {
		return nil
	}
	return g.objects[i]
}

// ByUID returns the object with that UID, or nil.
func (g *Graph) ByUID(uid string) *Object { return g.byUID[uid] }

// OfKind lists the objects of one type.
func (g *Graph) OfKind(gk snapshot.GroupKind) []*Object {
	return span(g.objects, func(o *Object) int {
		return cmp.Or(strings.Compare(o.Kind, gk.Kind), strings.Compare(o.Group, gk.Group))
	})
}

// OfKindIn lists the objects of one type in one namespace.
func (g *Graph) OfKindIn(gk snapshot.GroupKind, namespace string) []*Object {
	return span(g.OfKind(gk), func(o *Object) int { return strings.Compare(o.Namespace, namespace) })
}

// WithPrefix lists the objects of one type and namespace whose names begin alike.
func (g *Graph) WithPrefix(prefix snapshot.ID) []*Object {
	return span(g.OfKindIn(prefix.GroupKind, prefix.Namespace), func(o *Object) int {
		return strings.Compare(o.Name[:min(len(o.Name), len(prefix.Name))], prefix.Name)
	})
}

// span is the run of a sorted list on which position is 0.
func span(sorted []*Object, position func(*Object) int) []*Object {
	from := sort.Search(len(sorted), func(i int) bool { return position(sorted[i]) >= 0 })
	to := sort.Search(len(sorted), func(i int) bool { return position(sorted[i]) > 0 })
	return sorted[from:to:to]
}

// Contents lists what is inside a namespace.
func (g *Graph) Contents(namespace string) []*Object {
	if g.contents == nil {
		g.contents = map[string][]*Object{}
		for _, o := range g.objects {
			g.contents[o.Namespace] = append(g.contents[o.Namespace], o)
		}
	}
	return g.contents[namespace]
}

// Namespace returns the Namespace object of that name, or nil.
func (g *Graph) Namespace(name string) *Object { return g.Find(snapshot.NamespaceKind.Named("", name)) }

// Read reports whether the scan would have seen an object of that identity. If so, one that is not found is absent.
func (g *Graph) Read(id snapshot.ID) bool {
	scope := g.Snapshot.Scope
	if scope.Rendered || id.Namespace != "" && len(scope.Only) > 0 && !slices.Contains(scope.Only, id.Namespace) {
		return false
	}
	return !g.hidden(id)
}

// ReadAll reports whether every object of a kind was seen.
func (g *Graph) ReadAll(gk snapshot.GroupKind) bool {
	scope := g.Snapshot.Scope
	return !scope.Rendered && (len(scope.Only) == 0 || !g.types[gk].Namespaced) && !slices.ContainsFunc(g.Snapshot.Gaps, func(gap snapshot.Gap) bool {
		return gap.Group == gk.Group && (gap.Kind == "" || gap.Kind == gk.Kind) && !gap.DetailsOnly
	})
}

func (g *Graph) hidden(id snapshot.ID) bool {
	return slices.ContainsFunc(g.Snapshot.Gaps, func(gap snapshot.Gap) bool {
		return gap.Covers(id) && (!gap.DetailsOnly || gap.Name != "")
	})
}
