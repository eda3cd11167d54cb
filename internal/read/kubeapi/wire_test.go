package kubeapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
)

// encodedLists is one page in each content type, as Kubernetes' own encoders write it.
func encodedLists(t testing.TB) map[string][]byte {
	t.Helper()
	list := &corev1.PodList{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}, ListMeta: metav1.ListMeta{Continue: "more"},
		Items: []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, {ObjectMeta: metav1.ObjectMeta{Name: "b"}}},
	}
	var binary bytes.Buffer
	text, err := json.Marshal(list)
	if err = errors.Join(err, protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(list, &binary)); err != nil {
		t.Fatal(err)
	}
	return map[string][]byte{string(JSON): text, protobufType: binary.Bytes()}
}

// readPage gives the items' names, then the continue token.
func readPage(contentType string, body io.Reader) ([]string, error) {
	var names []string
	page, err := decodeList(contentType, body, func(it Item) error {
		meta, err := it.Metadata()
		if err == nil {
			names = append(names, meta.Name)
		}
		return err
	})
	return append(names, page.Continue), err
}

func TestATruncatedPageIsAnError(t *testing.T) {
	for contentType, whole := range encodedLists(t) {
		for size := range len(whole) + 1 {
			got, err := readPage(contentType, bytes.NewReader(whole[:size]))
			if err == nil && !slices.Equal(got, []string{"a", "b", "more"}) || err != nil && size == len(whole) {
				t.Errorf("%s cut at %d of %d: %v, %v", contentType, size, len(whole), got, err)
			}
		}
	}
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) {
	return copy(buffer, bytes.Repeat([]byte("x"), len(buffer))), nil
}

func TestAnEndlessItemIsRefused(t *testing.T) {
	header := protowire.AppendVarint(protowire.AppendTag([]byte(protobufMagic), 1, protowire.BytesType), 1<<40)
	for contentType, beginning := range map[string]string{string(JSON): `{"items":["`, protobufType: string(header)} {
		if _, err := readPage(contentType, io.MultiReader(strings.NewReader(beginning), endless{})); !errors.Is(err, errTooLarge) {
			t.Errorf("%s: %v", contentType, err)
		}
	}
}

func FuzzDecodeList(f *testing.F) {
	for contentType, page := range encodedLists(f) {
		f.Add(contentType, page)
	}
	f.Fuzz(func(t *testing.T, contentType string, page []byte) {
		if names, err := readPage(contentType, bytes.NewReader(page)); err == nil && slices.Contains(names[:len(names)-1], "") {
			t.Errorf("an item has no name: %q", names)
		}
	})
}
