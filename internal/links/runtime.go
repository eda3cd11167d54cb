package links

import (
	"slices"
	"strings"
	"time"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

// addRuntime finds what the release's programs made while they ran, without an owner reference or Helm's marks. A
// similar name is no evidence: each object must be tied to one of those programs, and to nobody else's.
func (g *Graph) addRuntime(b *Belongings) {
	made := func(o *Object, evidence report.Evidence) {
		if o != nil && g.unclaimed(o, b) {
			b.add(o, Origin{Reason: report.ReasonRuntime, Evidence: evidence})
		}
	}
	for _, o := range SortedKeys(b.Own) {
		for _, product := range g.Products(o) {
			made(product.Object, product.Evidence)
		}
	}
	for _, callback := range g.Callbacks() {
		if !b.Own[g.Find(callback.Service)] {
			continue
		}
		evidence := proven("calls the release's Service %s", callback.Service.Name)
		if slices.ContainsFunc(Authors(callback.From), g.ByHand) {
			evidence.Grade = report.Likely
		}
		made(callback.From, evidence)
	}
	for _, workload := range b.Workloads {
		g.findLeases(workload, made)
	}
	g.findByAuthor(b, made)
	g.findByName(b, made)
}

type foundFunc func(*Object, report.Evidence)

// unclaimed reports whether nothing says that an object is someone else's.
func (g *Graph) unclaimed(o *Object, b *Belongings) bool {
	_, marked := o.MarkedFor()
	_, isRecord := o.RecordOf()
	return !b.Own[o] && !marked && !isRecord && len(o.Owners) == 0 && !NamespaceFixture(o) && o.GroupKind != snapshot.NodeKind
}

// findLeases goes by the convention that a Lease's holder is the Pod's name, or that and a suffix.
func (g *Graph) findLeases(workload *Object, found foundFunc) {
	pods := g.Pods(workload)
	for _, namespace := range slices.Compact([]string{workload.Namespace, "kube-system"}) {
		for _, lease := range g.OfKindIn(snapshot.LeaseKind, namespace) {
			holder := lease.Spec().LeaseHolder
			i := slices.IndexFunc(pods, func(pod *Object) bool { return holds(pod, holder) })
			// A StatefulSet's Pods have the same names in every namespace.
			if i >= 0 && (namespace == workload.Namespace || workload.GroupKind != snapshot.StatefulSetKind) {
				found(lease, proven("held by the release's Pod %s", pods[i].Name))
			}
		}
	}
}

func holds(pod *Object, holder string) bool {
	rest, named := strings.CutPrefix(holder, pod.Name)
	generated := len(pod.Owners) > 0 && pod.Owners[0].GroupKind != snapshot.StatefulSetKind
	return named && (rest == "" || rest[0] == '_' || generated && rest[0] == '-')
}

// sinceInstall reports whether an object is no older than the release. Creation times are cut to the second.
func sinceInstall(o *Object, r *snapshot.Release) bool {
	return !o.Created.Before(r.FirstDeployed.Truncate(time.Second).Add(-time.Second))
}

// findByAuthor goes by the convention that a field manager is named after its program.
func (g *Graph) findByAuthor(b *Belongings, found foundFunc) {
	for _, author := range g.authors() {
		var ours, others []*Object
		for _, workload := range b.Workloads {
			if resembles(workload, author.name) != unlike {
				ours = append(ours, workload)
			}
		}
		if len(ours) == 0 {
			continue
		}
		// One stands for all that share its account.
		accounts := map[snapshot.ID]bool{}
		for _, workload := range g.running(author.name) {
			if account := Account(workload); !accounts[account] && !b.Own[workload] {
				others, accounts[account] = append(others, workload), true
			}
		}
		for _, o := range author.objects {
			could := func(workload *Object) bool { return g.RightOf(workload, o.ID, "create") != NoRight }
			i := slices.IndexFunc(ours, could)
			if i < 0 || slices.ContainsFunc(others, could) || !sinceInstall(o, b.Release) || g.heldByOther(o, b) {
				continue
			}
			// A name such as "manager" may be that of a program that has since gone, so it counts only close to home.
			if resembles(ours[i], author.name) == like || o.Namespace == ours[i].Namespace || g.definesServed(o, ours[i]) {
				found(o, likely("written by %q, the program of %s", author.name, ours[i].Name))
			}
		}
	}
	g.findInstalledCRDs(b, found)
}

// definesServed reports whether o is a CRD on whose instances the workload has explicit rights.
func (g *Graph) definesServed(o, workload *Object) bool {
	return o.GroupKind == snapshot.CRDKind && slices.ContainsFunc(g.OperatorsOf(o), func(c Controller) bool { return c.Workload == workload })
}

// findInstalledCRDs finds CRDs that some program wrote, where only the release's operator both serves and may create them.
func (g *Graph) findInstalledCRDs(b *Belongings, found foundFunc) {
	installers := lists.Filter(b.Workloads, func(workload *Object) bool {
		return g.RightOf(workload, snapshot.CRDKind.Named("", ""), "create") != NoRight
	})
	if len(installers) == 0 {
		return
	}
	for _, crd := range g.OfKind(snapshot.CRDKind) {
		if !sinceInstall(crd, b.Release) || slices.ContainsFunc(Authors(crd), g.ByHand) || g.operatedByOthers(crd, b) {
			continue
		}
		if i := slices.IndexFunc(installers, func(workload *Object) bool { return g.definesServed(crd, workload) }); i >= 0 {
			found(crd, likely("installed by %s, which alone serves it and may create CRDs", installers[i].Name))
		}
	}
}

// heldByOther reports whether o is a Lease whose holder is a Pod of someone else's.
func (g *Graph) heldByOther(o *Object, b *Belongings) bool {
	name, _, _ := strings.Cut(o.Spec().LeaseHolder, "_")
	pod := g.Find(snapshot.PodKind.Named(o.Namespace, name))
	return pod != nil && !b.Own[pod]
}

type authored struct {
	name    string
	objects []*Object
}

// authors lists the ownerless objects that programs alone wrote, by program.
func (g *Graph) authors() []*authored {
	if g.authored != nil {
		return g.authored
	}
	g.authored = []*authored{}
	byName := map[string]*authored{}
	for _, o := range g.objects {
		if len(o.Owners) > 0 || slices.ContainsFunc(o.Managers, func(m snapshot.Manager) bool { return g.ByHand(m.Name) && m.Body }) {
			continue
		}
		names := Authors(o)
		if slices.ContainsFunc(names, g.ByHand) {
			continue
		}
		for _, name := range names {
			if byName[name] == nil {
				byName[name] = &authored{name: name}
				g.authored = append(g.authored, byName[name])
			}
			byName[name].objects = append(byName[name].objects, o)
		}
	}
	return g.authored
}

// findByName finds objects that the manifest names but does not hold, and that a program made after the install.
func (g *Graph) findByName(b *Belongings, found foundFunc) {
	r := b.Release
	kubectlHook := slices.ContainsFunc(r.Hooks, func(hook snapshot.Hook) bool {
		return (hook.RunsOn("pre-install") || hook.RunsOn("post-install")) && hook.Script != nil && slices.Contains(hook.Script.Programs, "kubectl")
	})
	named := func(id snapshot.ID, how string) {
		o := g.Find(id)
		if o == nil || !sinceInstall(o, r) || g.heldByOther(o, b) || g.usedByOthers(o, b) {
			return
		}
		authors := Authors(o)
		byHand := slices.ContainsFunc(authors, func(name string) bool { return g.ByHand(name) && (!kubectlHook || !strings.HasPrefix(name, "kubectl")) })
		if len(authors) > 0 && !byHand {
			found(o, likely("%s, and made by %q after the install", how, authors[0]))
		}
	}
	for _, workload := range b.Workloads {
		for _, use := range workload.Spec().Uses {
			if use.Target.GroupKind == snapshot.SecretKind && use.As != snapshot.UsePullSecret || use.Target.GroupKind == snapshot.ConfigMapKind {
				named(use.Target, "used by "+workload.Name)
			}
		}
		namedInArguments(workload, workload.Namespace, named)
	}
	for _, hook := range r.Hooks {
		namedInArguments(hook.Object, r.InstalledIn, named)
	}
	for _, document := range r.Manifest {
		g.namedInRules(document.Object, r.InstalledIn, named)
	}
}

func namedInArguments(workload *Object, namespace string, named func(snapshot.ID, string)) {
	pod := workload.Spec().Pod
	if pod == nil {
		return
	}
	for _, mention := range pod.Mentions {
		if mention.Address {
			continue
		}
		if mention.Namespace == "" {
			mention.Namespace = namespace
		}
		how := "named by " + mention.Via
		for _, gk := range []snapshot.GroupKind{snapshot.SecretKind, snapshot.ConfigMapKind, snapshot.LeaseKind, snapshot.ServiceKind, snapshot.EndpointsKind} {
			named(gk.Named(mention.Namespace, mention.Name), how)
		}
		named(snapshot.MutatingWebhookKind.Named("", mention.Name), how)
		named(snapshot.ValidatingWebhookKind.Named("", mention.Name), how)
	}
}

// namedInRules follows the resourceNames of rules that let the release write.
func (g *Graph) namedInRules(document *Object, namespace string, named func(snapshot.ID, string)) {
	role := document.Spec().Role
	if role == nil {
		return
	}
	if document.Namespace != "" {
		namespace = document.Namespace
	}
	for _, rule := range role.Rules {
		if len(rule.Names) == 0 || !among(rule.Verbs, "update") && !among(rule.Verbs, "patch") {
			continue
		}
		for _, t := range g.Snapshot.Types {
			if !slices.Contains(rule.Groups, t.Group) || !slices.Contains(rule.Resources, t.Resource) {
				continue
			}
			for _, name := range rule.Names {
				named(g.Locate(&Object{ID: t.Named("", name)}, namespace), "named in "+document.Kind+" "+document.Name)
			}
		}
	}
}

func (g *Graph) usedByOthers(o *Object, b *Belongings) bool {
	return slices.ContainsFunc(g.Users(o.ID), func(user User) bool { return !b.Own[user.Object] })
}
