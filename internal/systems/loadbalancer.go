package systems

import (
	"strings"

	"github.com/audit/audit/internal/phrase"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// loadBalancers: whoever gave a Service of type LoadBalancer its address takes the balancer down with the Service.
func loadBalancers() System {
	return System{Assess: func(a *Assessment) {
		for _, service := range a.Graph.OfKind(snapshot.ServiceKind) {
			details := service.Spec().Service
			if details == nil || !details.LoadBalancer || !a.Fates.Gone(service) {
				continue
			}
			address := strings.Join(details.Addresses, ", ")
			if a.Graph.Snapshot.Scope.Rendered {
				address = "of Service " + service.Name
			} else if address == "" {
				continue
			}
			a.External = append(a.External, External{
				External: report.External{
					System: "load-balancer", Kind: "load balancer", ID: address, Fate: report.Destroyed,
					Setting: "type LoadBalancer, on " + service.String(),
				},
				Holder: service, Replaceable: true,
				Remedy: phrase.Advice{}.Say("A new Service gets a new address. Move DNS and allow-lists first, or reserve the address with your cloud."),
			})
		}
	}}
}
