package scan

import (
	"errors"
	"maps"
	"slices"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/read/kubeapi"
	"github.com/audit/audit/internal/snapshot"
)

// clusterNamespace lives as long as its cluster, so its UID identifies one.
const clusterNamespace = "kube-system"

// assemble turns the inventory into the snapshot, once no query is running.
func (r *run) assemble(p *planner) {
	snap := r.snapshot
	if !p.wide {
		snap.Scope.Only = p.roots.namespaces
	}
	if namespace := r.inventory.find(snapshot.NamespaceKind.Named("", clusterNamespace)); namespace != nil {
		snap.Cluster.UID = namespace.UID
	}
	snap.Scope.AllPods = r.inventory.has(listOf(snapshot.PodKind, "", true))
	snap.Gaps = p.gaps()
	for q, err := range r.inventory.results {
		if errors.Is(err, errKindGone) {
			delete(r.catalog.Types, q.GroupKind)
			delete(r.inventory.objects, q.GroupKind)
		}
	}
	snap.Types = r.catalog.Types.Sorted()
	r.setTokenDetails()
	var duplicates []snapshot.Gap
	snap.Objects, duplicates = p.distinctObjects()
	snap.Gaps = append(snap.Gaps, duplicates...)
}

func (r *run) setTokenDetails() {
	for secret := range r.inventory.of(snapshot.SecretKind) {
		listed := r.inventory.has(query{ID: secret.ID, tokens: true})
		if listed && secret.Annotations[snapshot.ServiceAccountAnnotation] != "" {
			secret.Details = &snapshot.Details{Secret: &snapshot.Secret{ServiceAccountToken: r.inventory.tokens.Has(secret.ID)}}
		}
	}
}

// sortedObjects is in the order of ID.Compare, and uses the order that the inventory's lists already have.
func (inv *inventory) sortedObjects() []*snapshot.Object {
	var parts [][]*snapshot.Object
	kinds := slices.SortedFunc(maps.Keys(inv.objects), func(a, b snapshot.GroupKind) int {
		return a.Named("", "").Compare(b.Named("", ""))
	})
	for _, gk := range kinds {
		for _, namespace := range slices.Sorted(maps.Keys(inv.objects[gk])) {
			parts = append(parts, inv.objects[gk][namespace])
		}
	}
	return lists.OrEmpty(slices.Concat(parts...))
}

// distinctObjects keeps each UID once. Aggregated APIs serve some objects again under another kind (OpenShift's
// Project), or reuse another object's UID (Calico's Profile). If a release names such a duplicate, that is a gap: the
// snapshot would otherwise say that it does not exist.
func (p *planner) distinctObjects() (objects []*snapshot.Object, gaps []snapshot.Gap) {
	objects = p.inventory.sortedObjects()
	originals := make(map[string]*snapshot.Object, len(objects))
	for _, object := range objects {
		if object.UID == "" && !p.catalog.Types[object.GroupKind].Undeletable {
			// Some aggregated APIs give no UID to objects that can still be deleted.
			object.UID = object.Kind + "." + object.Group + "/" + object.Path()
		}
		if other, seen := originals[object.UID]; !seen || p.uidPrecedence(object) > p.uidPrecedence(other) {
			originals[object.UID] = object
		}
	}
	if _, someLackUID := originals[""]; len(originals) == len(objects) && !someLackUID {
		return objects, nil
	}
	objects = slices.DeleteFunc(objects, func(object *snapshot.Object) bool {
		original := originals[object.UID]
		if object.UID != "" && original != object && p.roots.named.Has(object.ID) && !p.roots.named.Has(original.ID) {
			gaps = append(gaps, kubeapi.WithReason(gapFor(object), errors.New("it shares its UID with "+original.String())))
		}
		return object.UID == "" || original != object
	})
	return objects, gaps
}

// uidPrecedence ranks the objects that share a UID.
func (p *planner) uidPrecedence(object *snapshot.Object) int {
	switch {
	case snapshot.BuiltInGroup(object.Group):
		return 3
	case p.roots.named.Has(object.ID):
		return 2
	case p.inventory.find(snapshot.CRDKind.Named("", p.catalog.Types[object.GroupKind].CRDName())) != nil:
		return 1
	}
	return 0
}
