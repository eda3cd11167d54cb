package simulate

import (
	"slices"
	"strings"

	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// deleteInstances mirrors CRDFinalizer.deleteInstances in k8s.io/apiextensions-apiserver (v1.34), which goes straight
// to storage.
func (w *world) deleteInstances(crd *Object) {
	instances := w.g.Instances(crd)
	for _, instance := range instances {
		w.request(instance, Cause{Reason: report.ReasonCRDDeleted, By: crd}, byFinalizers, bypassAdmission)
	}
	h := Hold{Finalizer: CRDFinalizer, Kind: Follows, Why: "it waits for its instances", Behind: instances}
	w.holdUntil(crd, h, func() { w.clear(crd, CRDFinalizer) })
}

// unregister removes the APIService of each version that no CRD serves any more.
func (w *world) unregister(crd *Object) {
	t, _ := w.g.Defines(crd)
	for _, version := range t.Versions {
		service := w.g.Find(snapshot.APIServiceKind.Named("", version+"."+t.Group))
		if service == nil || service.Labels["kube-aggregator.kubernetes.io/automanaged"] != "true" {
			continue
		}
		stillServed := slices.ContainsFunc(w.g.OfKind(snapshot.CRDKind), func(other *Object) bool {
			if _, group, _ := strings.Cut(other.Name, "."); group != t.Group || w.gone(other) {
				return false
			}
			otherType, _ := w.g.Defines(other)
			return slices.Contains(otherType.Versions, version)
		})
		if !stillServed {
			w.after(hop, func() { w.insist(service, Cause{Reason: report.ReasonCRDDeleted, By: crd}, byFinalizers) })
		}
	}
}
