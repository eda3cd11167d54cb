package extract

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/audit/audit/internal/script"
	"github.com/audit/audit/internal/snapshot"
)

type unresolved struct{ lookups, candidates []string }

func (x *Extractor) hold(*snapshot.PodSpec, unresolved) {}
func (x *Extractor) containerSettings(int, *corev1.Container, script.Process, bool) (map[string]string, []string) {
	return nil, nil
}
func candidates(*corev1.Container, script.Process) []string           { return nil }
func markEngine([]snapshot.Mount, *corev1.Container, script.Process) {}
func withoutCredentials(s string) string                              { return s }

// Resolve fills in mentions and the settings that come from a Secret or ConfigMap. Call it once, at the end of a scan.
func (x *Extractor) Resolve(*snapshot.Snapshot, Reader) {}
