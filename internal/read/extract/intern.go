package extract

import (
	"hash/maphash"
	"maps"
	"slices"
	"sync"

	"github.com/audit/audit/internal/snapshot"
)

// interner lets objects share what they have in common. A label map alone takes more memory than the rest of an object.
type interner struct {
	mu       sync.Mutex
	seed     maphash.Seed
	strings  snapshot.InternTable[string, string]
	maps     snapshot.InternTable[uint64, map[string]string]
	managers snapshot.InternTable[uint64, []snapshot.Manager]
}

func newInterner() *interner {
	return &interner{
		seed:     maphash.MakeSeed(),
		strings:  map[string]string{},
		maps:     map[uint64]map[string]string{},
		managers: map[uint64][]snapshot.Manager{},
	}
}

func (in *interner) share(o *snapshot.Object) {
	in.mu.Lock()
	defer in.mu.Unlock()
	o.Namespace = in.text(o.Namespace)
	o.Labels = in.stringMap(o.Labels)
	o.Annotations = in.stringMap(o.Annotations)
	o.Managers = in.managerList(o.Managers)
	for i, finalizer := range o.Finalizers {
		o.Finalizers[i] = in.text(finalizer)
	}
	for i := range o.Owners {
		owner := &o.Owners[i]
		owner.Group, owner.Kind, owner.Version = in.text(owner.Group), in.text(owner.Kind), in.text(owner.Version)
		owner.Name, owner.UID = in.text(owner.Name), in.text(owner.UID)
	}
}

func (in *interner) text(s string) string {
	if known, found := in.strings[s]; found {
		return known
	}
	return in.strings.Put(s, s)
}

func (in *interner) stringMap(m map[string]string) map[string]string {
	if len(m) == 0 {
		return nil
	}
	var sum uint64
	for key, value := range m {
		sum += maphash.Comparable(in.seed, [2]string{key, value})
	}
	if known := in.maps[sum]; maps.Equal(known, m) {
		return known
	}
	own := make(map[string]string, len(m))
	for key, value := range m {
		own[in.text(key)] = in.text(value)
	}
	return in.maps.Put(sum, own)
}

func (in *interner) managerList(list []snapshot.Manager) []snapshot.Manager {
	if len(list) == 0 {
		return nil
	}
	var sum uint64
	for _, m := range list {
		flags := maphash.Comparable(in.seed, [3]bool{m.Body, m.Status, m.ResourcePolicy})
		sum = sum*31 + maphash.String(in.seed, m.Name) + flags + uint64(len(m.Finalizers))
	}
	if known := in.managers[sum]; slices.EqualFunc(known, list, sameManager) {
		return known
	}
	return in.managers.Put(sum, slices.Clip(list))
}

func sameManager(a, b snapshot.Manager) bool {
	return a.Name == b.Name && a.Body == b.Body && a.Status == b.Status && a.ResourcePolicy == b.ResourcePolicy &&
		slices.Equal(a.Finalizers, b.Finalizers)
}
