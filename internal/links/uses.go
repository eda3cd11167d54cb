package links

import (
	"slices"
	"strings"

	"github.com/audit/audit/internal/snapshot"
)

// User is an object that needs another.
type User struct {
	Object *Object
	Use    snapshot.Use
}

// Ways of use that follow from other fields than Details.Uses.
const (
	UseRole          snapshot.UseWay = "role"
	UseAddress       snapshot.UseWay = "address"
	UseTemplateClass snapshot.UseWay = "template-class"
)

// Users lists the objects that refer to that one by name.
func (g *Graph) Users(id snapshot.ID) []User {
	if g.users == nil {
		g.users = map[snapshot.ID][]User{}
		defaultIngress := g.defaultIngressClass()
		for _, o := range g.objects {
			if o.Details == nil {
				continue
			}
			for _, use := range slices.Concat(o.Details.Uses, impliedUses(o, defaultIngress)) {
				g.users[use.Target] = append(g.users[use.Target], User{Object: o, Use: use})
			}
		}
	}
	return g.users[id]
}

func (g *Graph) defaultIngressClass() *Object {
	for _, class := range g.OfKind(snapshot.IngressClassKind) {
		if class.Annotations[snapshot.DefaultIngressAnnotation] == "true" {
			return class
		}
	}
	return nil
}

func impliedUses(o, defaultIngress *Object) []snapshot.Use {
	var uses []snapshot.Use
	spec := o.Details
	if spec.Binding != nil {
		uses = append(uses, snapshot.Use{Target: roleOf(o.ID, spec.Binding), As: UseRole})
	}
	if spec.Pod != nil {
		for _, mention := range spec.Pod.Mentions {
			if mention.Address {
				uses = append(uses, snapshot.Use{Target: snapshot.ServiceKind.Named(mention.Namespace, mention.Name), As: UseAddress})
			}
		}
	}
	if spec.Workload != nil {
		for _, template := range spec.Workload.ClaimTemplates {
			if template.Class != nil {
				uses = append(uses, snapshot.Use{Target: snapshot.StorageClassKind.Named("", *template.Class), As: UseTemplateClass})
			}
		}
	}
	hasClass := func(use snapshot.Use) bool { return use.As == snapshot.UseClass }
	if o.GroupKind == snapshot.IngressKind && defaultIngress != nil && !slices.ContainsFunc(spec.Uses, hasClass) {
		uses = append(uses, snapshot.Use{Target: defaultIngress.ID, As: snapshot.UseClass})
	}
	return uses
}

// Mount is a claim as a workload sees it.
type Mount struct {
	Claim *Object
	// Volume is its name in the Pod spec.
	Volume string
	// FromTemplate is true for the claims of a StatefulSet's volumeClaimTemplates.
	FromTemplate bool
}

// Claims lists the existing claims that a workload or Pod mounts or has made.
func (g *Graph) Claims(workload *Object) []Mount {
	spec := workload.Spec()
	if spec.Pod == nil {
		return nil
	}
	var mounts []Mount
	for _, volume := range spec.Pod.Volumes {
		name := volume.Claim
		if volume.Ephemeral != nil {
			name = workload.Name + "-" + volume.Name
		}
		if name == "" {
			continue
		}
		if claim := g.Find(snapshot.ClaimKind.Named(workload.Namespace, name)); claim != nil {
			mounts = append(mounts, Mount{Claim: claim, Volume: volume.Name})
		}
	}
	if spec.Workload == nil {
		return mounts
	}
	for _, template := range spec.Workload.ClaimTemplates {
		prefix := template.Name + "-" + workload.Name + "-"
		for _, claim := range g.WithPrefix(snapshot.ClaimKind.Named(workload.Namespace, prefix)) {
			if ordinal := claim.Name[len(prefix):]; ordinal != "" && strings.Trim(ordinal, "0123456789") == "" {
				mounts = append(mounts, Mount{Claim: claim, Volume: template.Name, FromTemplate: true})
			}
		}
	}
	return mounts
}

// Mounters lists the Pods and workloads whose specs name a claim.
func (g *Graph) Mounters(claim *Object) []*Object {
	var mounters []*Object
	for _, user := range g.Users(claim.ID) {
		if IsWorkload(user.Object.GroupKind) {
			mounters = append(mounters, user.Object)
		}
	}
	return slices.Compact(mounters)
}

// VolumeOf returns the volume bound to a claim, or nil.
func (g *Graph) VolumeOf(claim *Object) *Object {
	details := claim.Spec().Claim
	if details == nil || details.Volume == "" {
		return nil
	}
	volume := g.Find(snapshot.VolumeKind.Named("", details.Volume))
	if volume == nil || volume.Spec().Volume == nil || g.ClaimOf(volume) != claim {
		return nil
	}
	return volume
}

// ClaimOf returns the claim to which a volume is bound, or nil.
func (g *Graph) ClaimOf(volume *Object) *Object {
	details := volume.Spec().Volume
	if details == nil || details.Claim == nil {
		return nil
	}
	claim := g.Find(snapshot.ClaimKind.Named(details.Claim.Namespace, details.Claim.Name))
	if claim == nil || details.ClaimUID != "" && details.ClaimUID != claim.UID {
		return nil
	}
	return claim
}

// Backends lists the workloads whose Pods a Service selects.
func (g *Graph) Backends(service *Object) []*Object {
	if found, known := g.backends[service]; known {
		return found
	}
	found := map[*Object]bool{}
	if details := service.Spec().Service; details != nil && len(details.Selector) > 0 {
		for _, pod := range g.OfKindIn(snapshot.PodKind, service.Namespace) {
			if hasLabels(pod.Labels, details.Selector) && !g.Idle(pod) {
				found[g.TopWorkload(pod)] = true
			}
		}
		for _, workload := range g.controllerIndex().byNamespace[service.Namespace] {
			template := workload.Spec().Workload
			if template != nil && hasLabels(template.PodLabels, details.Selector) {
				found[workload] = true
			}
		}
	}
	g.backends[service] = SortedKeys(found)
	return g.backends[service]
}

func hasLabels(labels, wanted map[string]string) bool {
	for key, value := range wanted {
		if actual, present := labels[key]; !present || actual != value {
			return false
		}
	}
	return true
}
