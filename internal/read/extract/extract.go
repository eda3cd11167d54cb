// Package extract is the allow-list: it reduces an API object to the fields of a snapshot.Object, and drops the rest.
//
// No error of this package quotes anything of an object's content.
package extract

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/snapshot"
)

// Reader gives the live content of a ConfigMap or Secret, which is never stored. It may be nil.
type Reader func(snapshot.ID) (data map[string]string, found bool)

// Extractor applies the allow-list. It is safe for concurrent use.
type Extractor struct {
	annotations annotationFilter
	settings    []snapshot.Setting
	fields      []snapshot.FieldProjection
	byKind      map[snapshot.GroupKind]kindReader
	byType      map[reflect.Type]kindReader
	shared      *interner
	processes   processCache
	// probes are those of the descriptions, and asked the same, merged.
	probes, asked []snapshot.Probe
	images        lists.Set[string]
	engines       engineTable

	mu sync.Mutex
	// unresolved is held apart from the objects, so that a snapshot on which Resolve was not called leaks nothing.
	unresolved   map[*snapshot.PodSpec]unresolved
	names        []pendingName
	probesByKind lists.Memo[snapshot.GroupKind, []snapshot.Probe]
}

// New makes an Extractor whose allow-list is extended by the operators' requirements.
func New(requirements []snapshot.ScanRequirements) *Extractor {
	x := &Extractor{
		annotations: newAnnotationFilter(requirements),
		byKind:      map[snapshot.GroupKind]kindReader{},
		byType:      map[reflect.Type]kindReader{},
		shared:      newInterner(),
		unresolved:  map[*snapshot.PodSpec]unresolved{},
	}
	x.asked, x.images, x.engines = snapshot.MergeProbes(requirements), lists.Set[string]{}, newEngineTable(requirements)
	for _, probe := range x.asked {
		if probe.Source == snapshot.SettingProbe {
			// OneOf must not be empty, or a flag would be kept as it is written.
			x.settings = append(x.settings, snapshot.Setting{Name: probe.Key, OneOf: append([]string{"true"}, probe.Values...)})
		}
	}
	for _, r := range requirements {
		x.probes = append(x.probes, r.Probes...)
		maps.Copy(x.images, lists.SetOf(r.Images))
		x.settings = append(x.settings, r.Settings...)
		x.fields = append(x.fields, r.Fields...)
	}
	for _, r := range x.readers() {
		x.byType[r.goType] = r
		if _, taken := x.byKind[r.kind]; !taken {
			x.byKind[r.kind] = r
		}
	}
	return x
}

// HasDetails reports whether more than the metadata is kept of every object of that kind. What a FieldProjection
// selects depends on the object, and does not count here.
func (x *Extractor) HasDetails(gk snapshot.GroupKind) bool {
	_, isBuiltIn := x.byKind[gk]
	return isBuiltIn || documentReader(gk) != nil
}

// Typed reduces an object of a built-in kind. Its Go type tells the kind, since protobuf leaves TypeMeta empty.
func (x *Extractor) Typed(object runtime.Object) (*snapshot.Object, error) {
	r, known := x.byType[reflect.TypeOf(object)]
	accessor, hasMeta := object.(metav1.ObjectMetaAccessor)
	if !known || !hasMeta || reflect.ValueOf(object).IsNil() {
		return nil, fmt.Errorf("no details are kept of a %T", object)
	}
	meta, _ := accessor.GetObjectMeta().(*metav1.ObjectMeta)
	o := x.Metadata(r.kind, r.version, meta)
	o.Details = r.details(o, object)
	return o, nil
}

// JSON reduces an object of any kind, live or from a manifest. A field of the wrong type counts as absent.
func (x *Extractor) JSON(document []byte) (*snapshot.Object, error) {
	o, err := x.Outline(document)
	if err != nil {
		return nil, err
	}
	if r, known := x.byKind[o.GroupKind]; known {
		decoded := reflect.New(r.goType.Elem()).Interface()
		if err = decode(document, decoded); err == nil {
			o.Details = r.details(o, decoded)
		}
	} else if read := documentReader(o.GroupKind); read != nil {
		o.Details, err = read(o, document)
	}
	if err == nil {
		err = x.addFields(o, document)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", o.ID, err)
	}
	if o.Details == nil && o.IsCustomResource() {
		if storage := storageOf(document); storage != nil {
			o.Details = &snapshot.Details{Storage: storage}
		}
	}
	x.answerProbes(o, document)
	return o, nil
}

// NewTyped is an empty object of k8s.io/api for a built-in kind that has details, and nil for any other kind.
func (x *Extractor) NewTyped(gk snapshot.GroupKind) any {
	if r := x.byKind[gk]; r.version != "" {
		return reflect.New(r.goType.Elem()).Interface()
	}
	return nil
}

// Outline reduces an object's JSON to its metadata. Unlike those of Metadata, the result shares nothing with others.
func (x *Extractor) Outline(document []byte) (*snapshot.Object, error) {
	var head metav1.PartialObjectMetadata
	if err := decode(document, &head); err != nil {
		return nil, err
	}
	if head.Kind == "" || head.APIVersion == "" {
		return nil, errors.New("the object has no kind or no apiVersion")
	}
	group, version := snapshot.SplitAPIVersion(head.APIVersion)
	return x.metadata(snapshot.GroupKind{Group: group, Kind: head.Kind}, version, &head.ObjectMeta), nil
}

func (x *Extractor) addFields(o *snapshot.Object, document []byte) error {
	for _, projection := range x.fields {
		if !projection.Selects(o) {
			continue
		}
		fields, err := projection.Keep(document)
		if err != nil {
			// The cause may quote the document.
			return errors.New("its fields do not have the expected form")
		}
		if o.Details == nil {
			o.Details = &snapshot.Details{}
		}
		o.Details.Fields = fields
		break
	}
	return nil
}
