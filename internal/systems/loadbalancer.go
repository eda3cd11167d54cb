package systems

import (
	"slices"
	"strings"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/snapshot"
)

// What the AWS Load Balancer Controller puts on the objects for which it keeps a balancer (225f445).
const (
	awsService       = "service.k8s.aws/resources"
	awsIngress       = "ingress.k8s.aws/resources"
	awsIngressGroup  = "group.ingress.k8s.aws/"
	awsGatewayALB    = "gateway.k8s.aws/alb"
	awsGatewayNLB    = "gateway.k8s.aws/nlb"
	awsALBAttributes = "alb.ingress.kubernetes.io/load-balancer-attributes"
	awsNLBAttributes = "service.beta.kubernetes.io/aws-load-balancer-attributes"
)

func awsFinalizerOf(o *Object) string {
	return finalizerOf(o, awsService, awsIngress, awsIngressGroup, awsGatewayALB, awsGatewayNLB)
}

// loadBalancers: whoever gave a Service, Ingress or Gateway a balancer takes it down with that object.
func loadBalancers() System {
	var bearers lists.Groups[string, *Object]
	return System{
		Wishes: snapshot.Wishes{Annotations: []string{awsALBAttributes, awsNLBAttributes}},
		Teach: func(g *links.Graph) {
			for _, o := range lists.Filter(g.Objects(), func(o *Object) bool { return awsFinalizerOf(o) != "" }) {
				bearers.Add(awsFinalizerOf(o), o)
				g.KnowServer(awsFinalizerOf(o), "aws-load-balancer-controller")
				attributes := strings.ReplaceAll(o.Annotations[awsALBAttributes]+o.Annotations[awsNLBAttributes], " ", "")
				if strings.Contains(attributes, "deletion_protection.enabled=true") {
					g.KnowDuty(o, awsFinalizerOf(o), links.Duty{Blocked: "its load balancer has deletion protection"})
				}
			}
		},
		Assess: func(a *Assessment) {
			var groups []string
			for _, o := range a.concerned {
				switch finalizer := awsFinalizerOf(o); {
				case o.GroupKind == snapshot.ServiceKind:
					a.trackService(o)
				case strings.HasPrefix(finalizer, awsIngressGroup):
					groups = append(groups, finalizer)
				case finalizer != "":
					a.track(balancer(o, finalizer, "of "+o.String(), "finalizer "+finalizer))
				}
			}
			for _, finalizer := range lists.Unique(groups) {
				members := bearers.Of(finalizer)
				// The balancer stays for as long as any member does.
				last := members[max(0, slices.IndexFunc(members, func(o *Object) bool { return !a.Fates.Doomed(o) }))]
				a.track(balancer(last, finalizer, "of Ingress group "+strings.TrimPrefix(finalizer, awsIngressGroup), "no other Ingress is in its group"))
			}
		},
	}
}

func (a *Assessment) trackService(service *Object) {
	details, finalizer := service.Spec().Service, finalizerOf(service, awsService, links.LoadBalancerFinalizer)
	if details == nil || !details.LoadBalancer {
		return
	}
	id := strings.Join(details.Addresses, ", ")
	if id == "" && (a.rendered() || finalizer == awsService) {
		id = "of Service " + service.Name
	}
	if id != "" {
		a.track(balancer(service, finalizer, id, "type LoadBalancer, on "+service.String()))
	}
}

func balancer(o *Object, finalizer, id, setting string) thing {
	return thing{
		system: "load-balancer", kind: "load balancer", id: id, holder: o, finalizer: finalizer, policy: destroys(setting), replaceable: true,
		spare: say("A new balancer gets a new address. Move DNS and allow-lists first, or reserve the address with your cloud."),
		tend:  say("It keeps costing, and no longer follows its Pods. If you do not need it, delete its %s while the controller runs.", o.Kind),
	}
}
