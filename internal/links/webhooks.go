package links

import (
	"slices"

	"github.com/audit/audit/internal/snapshot"
)

// Callback is a place where the API server calls a Service: an admission webhook, an aggregated API or a CRD's
// conversion.
type Callback struct {
	// From is the webhook configuration, APIService or CRD.
	From    *Object
	Service snapshot.ID
	// Webhook is set for an admission webhook.
	Webhook *snapshot.Webhook
}

// Callbacks lists every one in the cluster.
func (g *Graph) Callbacks() []Callback {
	if g.callbacks == nil {
		g.callbacks = slices.Clip(g.findCallbacks())
	}
	return g.callbacks
}

func (g *Graph) findCallbacks() []Callback {
	callbacks := []Callback{}
	for _, gk := range []snapshot.GroupKind{snapshot.MutatingWebhookKind, snapshot.ValidatingWebhookKind, snapshot.APIServiceKind, snapshot.CRDKind} {
		for _, o := range g.OfKind(gk) {
			spec := o.Spec()
			for i := range spec.Webhooks {
				if webhook := &spec.Webhooks[i]; webhook.Service != nil {
					callbacks = append(callbacks, Callback{From: o, Service: *webhook.Service, Webhook: webhook})
				}
			}
			if spec.APIService != nil && spec.APIService.Service != nil {
				callbacks = append(callbacks, Callback{From: o, Service: *spec.APIService.Service})
			}
			if spec.CRD != nil && spec.CRD.Conversion != nil {
				callbacks = append(callbacks, Callback{From: o, Service: *spec.CRD.Conversion})
			}
		}
	}
	return callbacks
}

// Missing reports whether a Service that the API server calls is known not to exist. The scan looks for these
// wherever they are, however narrow it is otherwise.
func (g *Graph) Missing(service snapshot.ID) bool {
	return g.Find(service) == nil && !g.Snapshot.Scope.Rendered && !g.hidden(service)
}

// Operation is what a request does, in the words of a webhook's rules.
type Operation string

// The operations of an uninstall.
const (
	Create Operation = "CREATE"
	Update Operation = "UPDATE"
	Delete Operation = "DELETE"
)

// Intercepts reports whether a webhook is called for an operation on an object, leaving its matchConditions aside.
// Mirrors Webhook.ShouldCallHook in k8s.io/apiserver (v1.34).
func (g *Graph) Intercepts(webhook *snapshot.Webhook, operation Operation, o *Object) bool {
	if o.Group == snapshot.ValidatingWebhookKind.Group {
		return false // Admission's own configuration is exempt, so that a broken webhook can be removed.
	}
	t := g.types[o.GroupKind]
	matches := func(rule snapshot.WebhookRule) bool {
		versions := t.Versions
		if webhook.ExactVersions {
			versions = []string{o.Version}
		}
		return among(rule.Operations, string(operation)) && among(rule.Groups, o.Group) &&
			slices.ContainsFunc(versions, func(version string) bool { return among(rule.Versions, version) }) &&
			(among(rule.Resources, t.Resource) || slices.Contains(rule.Resources, "*/*") || slices.Contains(rule.Resources, t.Resource+"/*")) &&
			(rule.Scope == "" || rule.Scope == "*" || (rule.Scope == "Namespaced") == t.Namespaced)
	}
	if !slices.ContainsFunc(webhook.Rules, matches) || !webhook.ObjectSelector.Matches(o.Labels) {
		return false
	}
	switch {
	case o.GroupKind == snapshot.NamespaceKind:
		return webhook.NamespaceSelector.Matches(o.Labels)
	case o.Namespace == "":
		return true
	}
	labels := map[string]string{"kubernetes.io/metadata.name": o.Namespace}
	if namespace := g.Namespace(o.Namespace); namespace != nil && len(namespace.Labels) > 0 {
		labels = namespace.Labels
	}
	return webhook.NamespaceSelector.Matches(labels)
}

// among reports whether a list holds the value or the wildcard.
func among(list []string, value string) bool {
	return slices.Contains(list, value) || slices.Contains(list, "*")
}
