package kubeapi

import (
	"cmp"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/audit/audit/internal/lists"
)

// Field numbers, from Kubernetes' generated.proto.
const (
	managedFieldsField = 17 // of ObjectMeta
	fieldSetField      = 7  // of ManagedFieldsEntry
	specField          = 2  // of Pod
	containersField    = 2  // of PodSpec
	volumeMountsField  = 9  // of Container
)

type message interface{ Unmarshal([]byte) error }

// repeats decodes once what the objects of a list have in common, which is most of their bytes: the field sets of
// managedFields, and the containers of replicas. The objects then share those parts.
type repeats struct {
	fieldSets  lists.Recent[decoded[metav1.FieldsV1]]
	containers lists.Recent[decoded[corev1.Container]]
}

type decoded[T any] struct {
	value *T
	err   error
}

func decodeOnce[T any, M interface {
	*T
	message
}](recent *lists.Recent[decoded[T]], data []byte) (*T, error) {
	result := recent.Get(data, func() decoded[T] {
		value := new(T)
		return decoded[T]{value, M(value).Unmarshal(data)}
	})
	return result.value, result.err
}

func (r *repeats) metadata(meta *metav1.ObjectMeta, data []byte) error {
	return unmarshalExcept(meta, data, managedFieldsField, func(data []byte) error {
		meta.ManagedFields = append(meta.ManagedFields, metav1.ManagedFieldsEntry{})
		entry := &meta.ManagedFields[len(meta.ManagedFields)-1]
		return unmarshalExcept(entry, data, fieldSetField, func(data []byte) (err error) {
			entry.FieldsV1, err = decodeOnce(&r.fieldSets, data)
			return err
		})
	})
}

func (r *repeats) pod(pod *corev1.Pod, data []byte) error {
	before, meta, rest := cutField(data, metadataField)
	if err := cmp.Or(pod.Unmarshal(before), r.metadata(&pod.ObjectMeta, meta)); err != nil {
		return err
	}
	return unmarshalExcept(pod, rest, specField, func(data []byte) error {
		return unmarshalExcept(&pod.Spec, data, containersField, func(data []byte) error {
			// Replicas are equal up to their mounts: each token's volume has another name.
			alike, _, _ := cutField(data, volumeMountsField)
			container, err := decodeOnce(&r.containers, alike)
			pod.Spec.Containers = append(pod.Spec.Containers, *container)
			return cmp.Or(err, pod.Spec.Containers[len(pod.Spec.Containers)-1].Unmarshal(data[len(alike):]))
		})
	})
}

// unmarshalExcept leaves each value of one field to a function. It relies on Unmarshal adding to what a message has.
func unmarshalExcept(m message, data []byte, field protowire.Number, decode func([]byte) error) (err error) {
	for len(data) > 0 && err == nil {
		var before, value []byte
		before, value, data = cutField(data, field)
		if err = m.Unmarshal(before); err == nil && value != nil {
			err = decode(value)
		}
	}
	return err
}

// cutField splits a message around the first value of a field. If it has none, or is malformed, all is before.
func cutField(data []byte, field protowire.Number) (before, value, after []byte) {
	for at := 0; at < len(data); {
		number, wireType, size := protowire.ConsumeField(data[at:])
		if size < 0 {
			break
		}
		if number == field && wireType == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(data[at:])
			value, _ = protowire.ConsumeBytes(data[at+tagSize:])
			return data[:at], value, data[at+size:]
		}
		at += size
	}
	return data, nil, nil
}
