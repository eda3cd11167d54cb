package kubeapi

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// replica differs from its neighbours in its name and its mount, and from every third on in all that they share.
func replica(i int) *corev1.Pod {
	name, shared := fmt.Sprint("token-", i), fmt.Sprint(i/3)
	app := corev1.Container{
		Name: "app", Args: []string{"--shard", shared}, Env: []corev1.EnvVar{{Name: "A", Value: shared}},
		VolumeMounts: []corev1.VolumeMount{{Name: name}, {Name: "data"}}, EnvFrom: []corev1.EnvFromSource{{Prefix: name}},
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"a": "b"}, ManagedFields: []metav1.ManagedFieldsEntry{
			{Manager: name, FieldsV1: metav1.NewFieldsV1(`{"f:` + shared + `":{}}`), Subresource: "status"}, {Manager: "no fields"},
		}},
		Spec: corev1.PodSpec{
			Volumes: []corev1.Volume{{Name: name}}, NodeName: name,
			Containers: []corev1.Container{app, {Name: "no mounts"}, app}, InitContainers: []corev1.Container{app},
		},
		Status: corev1.PodStatus{Phase: corev1.PodRunning},
	}
}

func TestSharingGivesWhatKubernetesDecodes(t *testing.T) {
	var shared repeats
	var got, want [7]corev1.Pod
	for i := range got {
		data, _ := replica(i).Marshal()
		if err := shared.pod(&got[i], data); err != nil || want[i].Unmarshal(data) != nil {
			t.Fatal(err)
		}
		for end := range data {
			if ours, theirs := shared.pod(&corev1.Pod{}, data[:end]), new(corev1.Pod).Unmarshal(data[:end]); (ours == nil) != (theirs == nil) {
				t.Fatalf("the first %d bytes give the error %v, want %v", end, ours, theirs)
			}
		}
		clear(data) // The next item of a page overwrites these bytes.
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if &got[0].Spec.Containers[0].Env[0] != &got[1].Spec.Containers[0].Env[0] || got[0].ManagedFields[0].FieldsV1 != got[1].ManagedFields[0].FieldsV1 {
		t.Error("two replicas share nothing")
	}
}
