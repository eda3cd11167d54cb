package extract

import (
	"cmp"
	"slices"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/snapshot"
)

// unresolved is what a PodSpec lacks until the whole snapshot is known.
type unresolved struct {
	// candidates has a list for each container, which it shares with others.
	candidates [][]candidate
	lookups    []lookup
}

func (x *Extractor) addUnresolved(pod *snapshot.PodSpec, pending unresolved) {
	if len(pending.candidates)+len(pending.lookups) == 0 {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.unresolved[pod] = pending
}

// Resolve fills in PodSpec.Mentions, the names in Details.Answers, Scope.Probes, and the settings that come from a
// Secret or ConfigMap. Call it once, when the snapshot is complete. It finds a PodSpec by its address, so an earlier
// copy is not filled in.
func (x *Extractor) Resolve(s *snapshot.Snapshot, read Reader) {
	r := &resolver{
		gaps: s.Gaps, read: read,
		contents: map[snapshot.ID]map[string]string{}, kinds: map[objectName][]snapshot.GroupKind{},
	}
	type pendingPod struct {
		pod       *snapshot.PodSpec
		namespace string
		unresolved
	}
	x.mu.Lock()
	pods := make([]pendingPod, 0, len(x.unresolved))
	eachObject(s, func(o *snapshot.Object, namespace string) {
		if pending, found := x.unresolved[o.DetailsOrZero().Pod]; found {
			pods = append(pods, pendingPod{o.Details.Pod, namespace, pending})
		}
	})
	x.mu.Unlock()

	// Only the names that are asked for are indexed: they are few, and the objects many.
	asked, existing := lists.Set[string]{}, lists.Set[string]{}
	for _, pending := range x.names {
		asked.Add(pending.name)
	}
	for _, p := range pods {
		for _, list := range p.candidates {
			for _, c := range list {
				asked.Add(c.Name)
			}
		}
		for _, l := range p.lookups {
			for _, source := range l.sources {
				asked.Add(source.Target.Name)
			}
		}
	}
	eachObject(s, func(o *snapshot.Object, namespace string) {
		if asked.Has(o.Name) {
			existing.Add(o.Name)
			r.addKind(objectName{namespace, o.Name}, o.GroupKind)
		}
	})
	for _, pending := range x.names {
		if existing.Has(pending.name) {
			*pending.answer = pending.name
		}
	}
	x.recordProbes(s)
	for _, p := range pods {
		for _, list := range p.candidates {
			p.pod.Mentions = r.appendMentions(p.pod.Mentions, list, p.namespace)
		}
		for _, l := range p.lookups {
			r.resolveSetting(&p.pod.Containers[l.container], l, p.namespace)
		}
	}
}

// eachObject visits the live objects and the releases' documents, each with the namespace in which it would be.
func eachObject(s *snapshot.Snapshot, visit func(o *snapshot.Object, namespace string)) {
	for _, o := range s.Objects {
		visit(o, o.Namespace)
	}
	types := snapshot.IndexTypes(s.Types)
	for _, r := range s.Releases {
		for ; r != nil; r = r.Upgrade {
			documents := slices.Concat(r.Manifest, r.CRDFolder)
			for i := range r.Hooks {
				documents = append(documents, r.Hooks[i].Document)
			}
			for _, d := range documents {
				visit(d.Object, types.Locate(d.Object.ID, cmp.Or(r.InstalledIn, r.Namespace)).Namespace)
			}
		}
	}
}

// objectName is a namespace and a name, which objects of several kinds can share.
type objectName struct{ namespace, name string }

type resolver struct {
	gaps     []snapshot.Gap
	read     Reader
	contents map[snapshot.ID]map[string]string
	kinds    map[objectName][]snapshot.GroupKind
}

func (r *resolver) addKind(at objectName, kind snapshot.GroupKind) {
	if !slices.Contains(r.kinds[at], kind) {
		r.kinds[at] = append(r.kinds[at], kind)
	}
}

func (r *resolver) exists(id snapshot.ID) bool {
	return slices.Contains(r.kinds[objectName{id.Namespace, id.Name}], id.GroupKind)
}

// content asks the Reader once for each object. It gives nil for one that could not be read.
func (r *resolver) content(id snapshot.ID) map[string]string {
	data, asked := r.contents[id]
	if !asked && r.read != nil {
		var found bool
		if data, found = r.read(id); !found {
			data = nil
		} else if data == nil {
			data = map[string]string{}
		}
		r.contents[id] = data
	}
	return data
}

// mayExist also counts an object that a gap could hide.
func (r *resolver) mayExist(id snapshot.ID) bool {
	return r.exists(id) || slices.ContainsFunc(r.gaps, func(g snapshot.Gap) bool { return g.Covers(id) })
}
