package simulate

import (
	"fmt"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/snapshot"
)

// Refusal is the API server's answer to a request that it will not carry out.
type Refusal struct {
	// By is the webhook configuration or the CRD whose Service does not answer; nil if the API server itself objects.
	By *Object
	// Why is a clause.
	Why string
}

// refusal plays admission and conversion. A webhook that answers is taken to allow the request.
func (w *world) refusal(operation links.Operation, o *Object, version string) *Refusal {
	if operation == links.Delete && o.GroupKind == snapshot.NamespaceKind && links.UndeletableNamespace(o.Name) {
		return &Refusal{Why: "Kubernetes never deletes this namespace"}
	}
	for _, callback := range w.endangered {
		webhook := callback.Webhook
		switch {
		case w.gone(callback.From):
		case webhook != nil:
			if !webhook.FailsOpen && w.g.Intercepts(webhook, operation, o) &&
				w.silent(callback.Service) && (!webhook.Conditional || !w.suppose(webhookNotCalled)) {
				return &Refusal{By: callback.From, Why: fmt.Sprintf("webhook %s must approve, and its Service %s no longer answers", webhook.Name, callback.Service.Path())}
			}
		case callback.From.GroupKind == snapshot.CRDKind:
			crd := callback.From.Spec().CRD
			if crd.Type.GroupKind == o.GroupKind && version != crd.StorageVersion && w.silent(callback.Service) {
				return &Refusal{By: callback.From, Why: fmt.Sprintf("it must be converted to %s, and Service %s no longer answers", version, callback.Service.Path())}
			}
		}
	}
	return nil
}

// findEndangered narrows the callbacks to those that are lost or may be soon, so that a request need not ask each.
func (w *world) findEndangered() {
	w.endangered = nil
	for _, callback := range w.callbacks {
		endangered := w.serviceLost(callback.Service)
		if service := w.g.Find(callback.Service); service != nil {
			for _, o := range append([]*Object{service, w.g.Namespace(service.Namespace)}, w.g.Backends(service)...) {
				w.lifelines[o], endangered = true, endangered || w.deleting(o)
			}
		}
		if endangered {
			w.endangered = append(w.endangered, callback)
		}
	}
}

func (w *world) serviceLost(id snapshot.ID) bool {
	_, lost := w.lostSince(id)
	return lost
}

// silent reports whether a call to a Service fails now. A connection that is open may outlive the Service briefly.
func (w *world) silent(id snapshot.ID) bool {
	since, lost := w.lostSince(id)
	return lost && (w.now >= since+gracePeriod || !w.suppose(webhookLingers))
}

// lostSince reports whether a Service, or all that is behind it, is gone, and since when.
func (w *world) lostSince(id snapshot.ID) (since moment, lost bool) {
	const longAgo = -gracePeriod
	service := w.g.Find(id)
	switch {
	case service == nil:
		return longAgo, w.g.Missing(id) && w.createdIndex(id) < 0
	case w.gone(service):
		return w.states[service].since, true
	}
	backends := w.g.Backends(service)
	since = longAgo
	for _, backend := range backends {
		if details := backend.Spec().Workload; details != nil && details.Replicas == 0 {
			continue
		}
		stoppedAt, stopped := w.stopped(backend)
		if !stopped {
			return 0, false
		}
		since = max(since, stoppedAt)
	}
	return since, len(backends) > 0
}
