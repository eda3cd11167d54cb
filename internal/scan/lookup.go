package scan

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"

	"github.com/audit/audit/internal/snapshot"
)

// Lookup serves the function "lookup" of Helm's templates. What it reads goes to the templates and nowhere else.
// The zero value has no cluster and finds nothing, as in "helm template".
type Lookup struct {
	get     func(call) error
	types   []snapshot.Type
	asked   []string
	failure error
}

func (r *run) lookup(ctx context.Context) *Lookup {
	return &Lookup{types: r.snapshot.Types, get: func(request call) error { return r.session.get(ctx, request) }}
}

// Asked lists the kinds that were looked up, sorted.
func (l *Lookup) Asked() []string { return slices.Compact(slices.Sorted(slices.Values(l.asked))) }

// Err is why a lookup failed. Unlike the error of a template, it quotes no value.
func (l *Lookup) Err() error { return l.failure }

// GetClientFor makes it an engine.ClientProvider.
func (l *Lookup) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	l.asked = append(l.asked, kind)
	group, version := snapshot.SplitAPIVersion(apiVersion)
	client, versionServed := lookupClient{lookup: l, version: version}, false
	for _, t := range l.types {
		if t.Group == group && slices.Contains(t.Versions, version) {
			if versionServed = true; t.Kind == kind {
				client.served = t
			}
		}
	}
	if l.get != nil && !versionServed {
		l.failure = fmt.Errorf("a template looks up %s in %s, which the cluster does not serve", kind, apiVersion)
		return nil, false, l.failure
	}
	return client, client.served.Namespaced, nil
}

// lookupClient has only the three methods that Helm's engine calls, and so none that writes.
type lookupClient struct {
	dynamic.ResourceInterface
	lookup             *Lookup
	served             snapshot.Type
	version, namespace string
}

func (c lookupClient) Namespace(name string) dynamic.ResourceInterface {
	c.namespace = name
	return c
}

func (c lookupClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	return object, c.read(name, object)
}

func (c lookupClient) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{}
	return list, c.read("", list)
}

func (c lookupClient) read(name string, into any) error {
	absent := apierrors.NewNotFound(schema.GroupResource{}, name)
	if c.served.Resource == "" || !addressable(name) || !addressable(c.namespace) {
		return absent
	}
	err := c.lookup.get(call{
		path: path.Join(collectionPath(c.served.Group, c.version, c.namespace, c.served.Resource), name), accept: acceptJSON,
		decode: func(_ string, body io.Reader) error {
			content, err := io.ReadAll(body)
			if err == nil && json.Unmarshal(content, into) != nil {
				return errMalformed
			}
			return err
		},
	})
	if isNotFound(err) {
		return absent
	}
	if err != nil {
		c.lookup.failure = fmt.Errorf("a template looks up %s, which cannot be read: %w", c.served.Resource, err)
	}
	return err
}
