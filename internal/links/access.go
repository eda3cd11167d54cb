package links

import (
	"slices"
	"strings"

	"github.com/audit/audit/internal/snapshot"
)

// Grant is the rules that one binding gives. It lasts while both the binding and the role exist.
type Grant struct {
	Binding, Role snapshot.ID
	Rules         []snapshot.Rule
}

// Right is how a rule covers a request.
type Right int

// The degrees of a right. A wildcard shows that an account could act on a type, but not that it cares about it.
const (
	NoRight Right = iota
	WildcardRight
	ExplicitRight
)

// Reaches reports whether the grant holds in a namespace; "" stands for cluster scope.
func (gr Grant) Reaches(namespace string) bool {
	return gr.Binding.Namespace == "" || gr.Binding.Namespace == namespace
}

// On is the grant's strongest right to use one of the verbs on a resource. A rule that lists names counts only
// for one of those.
func (gr Grant) On(group, resource, name string, verbs ...string) Right {
	best := NoRight
	for _, rule := range gr.Rules {
		if !among(rule.Groups, group) || !among(rule.Resources, resource) || len(rule.Names) > 0 && !slices.Contains(rule.Names, name) ||
			!slices.ContainsFunc(verbs, func(verb string) bool { return among(rule.Verbs, verb) }) {
			continue
		}
		if slices.Contains(rule.Resources, resource) || slices.Contains(rule.Groups, group) && !snapshot.BuiltInGroup(group) {
			return ExplicitRight
		}
		best = WildcardRight
	}
	return best
}

// accessIndex holds the grants by subject: "ServiceAccount ns/name" is stored as its user name.
type accessIndex struct {
	bySubject map[string][]Grant
	byAccount map[snapshot.ID][]Grant
}

// Grants lists what a ServiceAccount may do, leaving out what every authenticated user may. Callers share the list.
func (g *Graph) Grants(account snapshot.ID) []Grant {
	if g.access == nil {
		bindings := slices.Concat(g.OfKind(snapshot.ClusterRoleBindingKind), g.OfKind(snapshot.RoleBindingKind))
		g.access = indexAccess(bindings, g.Find)
	}
	return g.access.of(account)
}

// GrantsWith is Grants as it will be once those objects have been created too.
func (g *Graph) GrantsWith(account snapshot.ID, created []*Object) []Grant {
	find := func(id snapshot.ID) *Object {
		if i := slices.IndexFunc(created, func(o *Object) bool { return o.ID == id }); i >= 0 {
			return created[i]
		}
		return g.Find(id)
	}
	bindings := slices.Concat(g.OfKind(snapshot.ClusterRoleBindingKind), g.OfKind(snapshot.RoleBindingKind))
	bindings = slices.DeleteFunc(bindings, func(o *Object) bool { return find(o.ID) != o })
	return indexAccess(append(bindings, created...), find).of(account)
}

func indexAccess(objects []*Object, find func(snapshot.ID) *Object) *accessIndex {
	index := &accessIndex{bySubject: map[string][]Grant{}, byAccount: map[snapshot.ID][]Grant{}}
	for _, o := range objects {
		binding := o.Spec().Binding
		if binding == nil {
			continue
		}
		roleID := roleOf(o.ID, binding)
		role := find(roleID).Spec().Role
		if role == nil {
			continue
		}
		for _, subject := range binding.Subjects {
			name := subject.Name
			if account, isAccount := AccountOf(o, subject); isAccount {
				name = userName(account)
			}
			index.bySubject[name] = append(index.bySubject[name], Grant{Binding: o.ID, Role: roleID, Rules: role.Rules})
		}
	}
	return index
}

func (index *accessIndex) of(account snapshot.ID) []Grant {
	grants, known := index.byAccount[account]
	if !known {
		grants = slices.Clip(slices.Concat(index.bySubject[userName(account)],
			index.bySubject["system:serviceaccounts:"+account.Namespace], index.bySubject["system:serviceaccounts"]))
		index.byAccount[account] = grants
	}
	return grants
}

// controlPlaneWrites reports whether RBAC names a kind for a "system:" user to change. That is how a managed control
// plane's own controllers, which are no workloads, get their rights.
func (g *Graph) controlPlaneWrites(gk snapshot.GroupKind) bool {
	return slices.ContainsFunc(g.OfKind(snapshot.ClusterRoleBindingKind), func(o *Object) bool {
		binding := o.Spec().Binding
		if binding == nil || !slices.ContainsFunc(binding.Subjects, func(subject snapshot.Subject) bool {
			return subject.Kind == "User" && strings.HasPrefix(subject.Name, "system:") && !strings.HasPrefix(subject.Name, accountUserPrefix)
		}) {
			return false
		}
		role := g.Find(roleOf(o.ID, binding)).Spec().Role
		return role != nil && Grant{Rules: role.Rules}.On(gk.Group, g.types[gk].Resource, "", "update", "patch") == ExplicitRight
	})
}

const accountUserPrefix = "system:serviceaccount:"

func userName(account snapshot.ID) string {
	return accountUserPrefix + account.Namespace + ":" + account.Name
}

// AccountOf is the ServiceAccount that a binding's subject stands for, if it stands for one.
func AccountOf(binding *Object, subject snapshot.Subject) (snapshot.ID, bool) {
	if subject.Kind == snapshot.ServiceAccountKind.Kind {
		if subject.Namespace == "" {
			subject.Namespace = binding.Namespace
		}
		return snapshot.ServiceAccountKind.Named(subject.Namespace, subject.Name), true
	}
	rest, isAccount := strings.CutPrefix(subject.Name, accountUserPrefix)
	namespace, name, _ := strings.Cut(rest, ":")
	return snapshot.ServiceAccountKind.Named(namespace, name), isAccount
}

func roleOf(binding snapshot.ID, details *snapshot.Binding) snapshot.ID {
	if details.RoleKind == snapshot.RoleKind.Kind {
		return snapshot.RoleKind.Named(binding.Namespace, details.RoleName)
	}
	return snapshot.ClusterRoleKind.Named("", details.RoleName)
}

// Account is the ServiceAccount that a workload's Pods run as.
func Account(workload *Object) snapshot.ID {
	name := "default"
	if pod := workload.Spec().Pod; pod != nil && pod.Account != "" {
		name = pod.Account
	}
	return snapshot.ServiceAccountKind.Named(workload.Namespace, name)
}

// RightOf is a workload's strongest right to use one of the verbs on an object.
func (g *Graph) RightOf(workload *Object, id snapshot.ID, verbs ...string) Right {
	best := NoRight
	for _, grant := range g.Grants(Account(workload)) {
		if grant.Reaches(id.Namespace) {
			best = max(best, grant.On(id.Group, g.types[id.GroupKind].Resource, id.Name, verbs...))
		}
	}
	return best
}
