package scan

import (
	"maps"
	"slices"
	"testing"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/read/extract"
	"github.com/audit/audit/internal/read/kubeapi"
	"github.com/audit/audit/internal/snapshot"
	"github.com/audit/audit/internal/test/builder"
)

func plannerFor(c *builder.Cluster, question snapshot.Question, requirements ...snapshot.ScanRequirements) *planner {
	types := snapshot.IndexTypes(c.Types)
	return newPlanner(&run{
		request: Request{Question: question}, options: Options{Requirements: requirements},
		extractor: extract.New(requirements), inventory: newInventory(), snapshot: c.Snapshot,
		catalog: &kubeapi.Catalog{Types: types, Listable: lists.SetOf(slices.Collect(maps.Keys(types)))},
	})
}

// planReads runs the planner to its end, and answers each query from the built cluster.
func planReads(t *testing.T, c *builder.Cluster, question snapshot.Question, requirements ...snapshot.ScanRequirements) *planner {
	t.Helper()
	p := plannerFor(c, question, requirements...)
	for range 20 {
		jobs := p.next(true)
		if len(jobs) == 0 {
			return p
		}
		for _, j := range jobs {
			p.inventory.put(j.query, answerTo(j.query, c), nil)
		}
	}
	t.Fatal("the planner does not finish")
	return nil
}

func answerTo(q query, c *builder.Cluster) (objects []*snapshot.Object) {
	for _, o := range c.Objects {
		if (snapshot.Selection{ID: q.ID}).Matches(o) && (!q.tokens || o.IsServiceAccountToken()) {
			read := *o
			if !q.details {
				read.Details = nil
			}
			objects = append(objects, &read)
		}
	}
	return objects
}

// wantRead takes "absent", "metadata" or "details" by object.
func wantRead(t *testing.T, p *planner, want map[string]string) {
	t.Helper()
	for name, wanted := range want {
		id, got := builder.ID(name), "absent"
		if p.inventory.has(query{ID: id, details: true}) {
			got = "details"
		} else if p.inventory.has(query{ID: id}) {
			got = "metadata"
		}
		if got != wanted {
			t.Errorf("%s: got %s, want %s", name, got, wanted)
		}
	}
}

// webApp is a release with a Deployment and a Service, in a cluster with other namespaces.
func webApp() *builder.Cluster {
	c := builder.New()
	c.Chart("Deployment apps/web").Running()
	c.Chart("Service apps/web").Selects("web")
	for _, namespace := range []string{"shop", "team-a", "team-b", "team-c", "team-d", "team-e"} {
		c.Add("Deployment " + namespace + "/api").Running().Set().Workload.Replicas = 50
	}
	return c
}

func TestPodsAreReadWhereTheyAreFewOrInjected(t *testing.T) {
	small := webApp()
	for _, o := range small.Objects {
		if o.GroupKind == snapshot.DeploymentKind {
			o.Details.Workload.Replicas = 1
		}
	}
	mesh := webApp()
	mesh.Chart("MutatingWebhookConfiguration injector").Intercepts("CREATE", "pods", "Service apps/web")
	for _, c := range []*builder.Cluster{small, mesh} {
		wantRead(t, planReads(t, c, snapshot.Question{}), map[string]string{"Pod shop/api-0": "details"})
	}
}

func TestWhatNarrowAndWideRead(t *testing.T) {
	c := webApp()
	c.Add("ValidatingWebhookConfiguration policy").Intercepts("DELETE", "pods", "Service shop/policy")
	c.Add("Pod team-a/bare")
	want := map[string][3]string{ // narrow, wide, everything
		"Pod apps/web-0":        {"details", "details", "details"},
		"Secret apps/password":  {"metadata", "metadata", "metadata"},
		"ConfigMap shop/config": {"absent", "metadata", "metadata"},
		"ClusterRole view":      {"details", "details", "details"},
		"Deployment shop/api":   {"details", "details", "details"},
		"RoleBinding shop/edit": {"details", "details", "details"},
		"Service shop/policy":   {"details", "details", "details"},
		"Service shop/api":      {"absent", "details", "details"},
		"Pod shop/api-0":        {"absent", "metadata", "details"},
		"Pod team-a/bare":       {"absent", "details", "details"},
	}
	for i, question := range []snapshot.Question{{}, {Wide: true}, {Everything: true}} {
		p := planReads(t, c, question)
		for name, depths := range want {
			wantRead(t, p, map[string]string{name: depths[i]})
		}
	}
}

func TestPodsAreListedBeforeTheShortLists(t *testing.T) {
	c := webApp()
	p := plannerFor(c, snapshot.Question{Wide: true})
	var order []snapshot.GroupKind
	for range 2 {
		for _, j := range p.next(true) {
			order = append(order, j.GroupKind)
			p.inventory.put(j.query, answerTo(j.query, c), nil)
		}
	}
	if pods := slices.Index(order, snapshot.PodKind); pods < 0 || slices.Index(order, snapshot.ServiceKind) < pods {
		t.Errorf("the order is %v", order)
	}
}

func TestWhatMakesAReadWide(t *testing.T) {
	type build = func(*builder.Cluster)
	bind := func(binding string, rule snapshot.Rule, subject snapshot.Subject) build {
		return func(c *builder.Cluster) {
			c.Add("ClusterRole role").Set().Role = &snapshot.Role{Rules: []snapshot.Rule{rule}}
			c.Add(binding).Set().Binding = &snapshot.Binding{RoleKind: "ClusterRole", RoleName: "role", Subjects: []snapshot.Subject{subject}}
		}
	}
	group := func(name string) snapshot.Subject { return snapshot.Subject{Kind: "Group", Name: name} }
	const clusterWide = "ClusterRoleBinding b"
	own := snapshot.Subject{Kind: "ServiceAccount", Namespace: "apps", Name: "default"}
	asUser := snapshot.Subject{Kind: "User", Name: "system:serviceaccount:apps:default"}
	read, write := builder.Rule("get", "", "pods"), builder.Rule("update", "", "pods")

	for wantWide, cases := range map[bool]map[string]build{
		false: {
			"a stateless app":              func(*builder.Cluster) {},
			"a PVC and its PV":             func(c *builder.Cluster) { c.PVC("apps/data", snapshot.ReclaimDelete).In("web") },
			"an install hook":              func(c *builder.Cluster) { c.Hook("Job apps/migrate", "post-install") },
			"a finalizer of Kubernetes":    func(c *builder.Cluster) { c.Chart("Job apps/a").Finalized(snapshot.OrphanFinalizer, "") },
			"a finalizer out of reach":     func(c *builder.Cluster) { c.Add("ConfigMap apps/a").Finalized(builder.Finalizer, "") },
			"a local permission":           bind("RoleBinding apps/b", write, own),
			"another ServiceAccount":       bind(clusterWide, write, snapshot.Subject{Kind: "ServiceAccount", Namespace: "apps", Name: "other"}),
			"another namespace's group":    bind(clusterWide, write, group("system:serviceaccounts:shop")),
			"all ServiceAccounts may read": bind(clusterWide, read, group(snapshot.AllServiceAccounts)),
			"all may review their access":  bind(clusterWide, builder.Rule("create", "*", "selfsubjectaccessreviews"), group("system:authenticated")),
		},
		true: {
			"a cluster-scoped object": func(c *builder.Cluster) { c.Chart("ClusterRole web") },
			"a custom resource":       func(c *builder.Cluster) { c.Chart("Broker apps/a") },
			"a crds folder":           func(c *builder.Cluster) { c.Release("web").CRDFolder = c.Release("web").Manifest[:1] },
			"a delete hook":           func(c *builder.Cluster) { c.Hook("Job apps/cleanup", snapshot.PreDelete) },
			"a target":                func(c *builder.Cluster) { c.Scope.Targets = []snapshot.ID{builder.ID("Service apps/web")} },
			"a hostPath":              func(c *builder.Cluster) { c.Chart("DaemonSet apps/agent").MountHost("/var/lib/agent") },
			"an operator's finalizer": func(c *builder.Cluster) { c.Chart("ConfigMap apps/a").Finalized(builder.Finalizer, "") },
			"ownership annotations":   func(c *builder.Cluster) { c.Add("ClusterRole a").OwnedByRelease("web") },
			"a dependent outside":     func(c *builder.Cluster) { c.Add("ClusterRole a").OwnedBy("Service apps/web") },
			"a release elsewhere":     func(c *builder.Cluster) { c.Chart("Job apps/a").Annotate(snapshot.ReleaseNamespaceAnnotation, "shop") },
			"an aggregated API":       func(c *builder.Cluster) { c.Add("APIService v1.a.test").ServedBy("Service apps/web") },
			"an admission webhook": func(c *builder.Cluster) {
				c.Add("ValidatingWebhookConfiguration a").Intercepts("CREATE", "pods", "Service apps/web")
			},
			"a cluster-wide permission":     bind(clusterWide, read, own),
			"a permission outside":          bind("RoleBinding shop/b", read, own),
			"a permission as a user":        bind(clusterWide, read, asUser),
			"a permission as a group":       bind(clusterWide, read, group("system:serviceaccounts:apps")),
			"all ServiceAccounts may write": bind(clusterWide, write, group(snapshot.AllServiceAccounts)),
			"a local operator":              bind("RoleBinding apps/b", builder.Rule("update", builder.Group, "brokers"), own),
		},
	} {
		for name, build := range cases {
			c := webApp()
			build(c)
			if got := planReads(t, c, snapshot.Question{}).wide; got != wantWide {
				t.Errorf("%s: wide is %t", name, got)
			}
		}
	}
}

func TestReach(t *testing.T) {
	const pvc, pv = "PersistentVolumeClaim shop/data", "PersistentVolume pv-data"
	hookDeletes := func(target snapshot.Target) func(*builder.Cluster) {
		return func(c *builder.Cluster) { c.Script(snapshot.PreDelete).Deletes = []snapshot.Target{target} }
	}
	for name, test := range map[string]struct {
		build           func(*builder.Cluster)
		inside, outside []string
	}{
		"owner references": {
			func(*builder.Cluster) {},
			[]string{"ReplicaSet apps/web", "Pod apps/web-0"}, []string{"Pod shop/api-0", pvc, "Broker shop/orders"},
		},
		"a CRD's instances and what they own": {
			func(c *builder.Cluster) { c.Add(pvc).OwnedBy("Broker shop/orders"); c.Chart(builder.BrokerCRD) },
			[]string{"Broker shop/orders", pvc, pv}, []string{"Deployment shop/api"},
		},
		"labels that name a custom resource": {
			func(c *builder.Cluster) { c.Chart("Broker shop/orders"); c.Add(pvc).Label("cluster", "orders") },
			[]string{pvc}, []string{"Deployment shop/api"},
		},
		"a Namespace's contents": {
			func(c *builder.Cluster) { c.Chart("Namespace shop") },
			[]string{"Pod shop/api-0", "Broker shop/orders", pv}, []string{"Pod team-a/api-0"},
		},
		"a PVC's PV": {
			func(c *builder.Cluster) { c.Chart(pvc) },
			[]string{pv}, []string{"StorageClass standard"},
		},
		"a hook's target by name": {
			hookDeletes(snapshot.Target{Type: "deployment", Namespace: "shop", Name: "api"}),
			[]string{"Pod shop/api-0"}, []string{"Pod team-a/api-0"},
		},
		"a hook's target by selector": {
			hookDeletes(snapshot.Target{Type: "pods", AllNamespaces: true, Selector: snapshot.MatchLabels(map[string]string{"app": "api"})}),
			[]string{"Pod shop/api-0", "Pod team-a/api-0"}, []string{"Deployment shop/api"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := webApp()
			c.PVC("shop/data", snapshot.ReclaimDelete)
			c.Add("Broker shop/orders")
			test.build(c)
			p := planReads(t, c, snapshot.Question{Wide: true})
			for _, name := range slices.Concat(test.inside, test.outside) {
				object := p.inventory.find(builder.ID(name))
				if got := p.reach.objects.Has(object); object == nil || got != slices.Contains(test.inside, name) {
					t.Errorf("%s: read: %t, within reach: %t", name, object != nil, got)
				}
				if p.reach.objects.Has(object) && object.GroupKind == snapshot.PodKind {
					wantRead(t, p, map[string]string{name: "details"})
				}
			}
		})
	}
}

func TestWhatOperatorRequirementsAdd(t *testing.T) {
	type requirements = snapshot.ScanRequirements
	broker := []snapshot.GroupKind{builder.ID("Broker shop/orders").GroupKind}
	service := []snapshot.GroupKind{snapshot.ServiceKind}
	fieldsOf := func(kinds ...string) []snapshot.FieldProjection {
		return []snapshot.FieldProjection{{Selects: func(o *snapshot.Object) bool { return slices.Contains(kinds, o.Kind) }}}
	}
	for name, test := range map[string]struct {
		operators []requirements
		wide      bool
		broker    string
	}{
		"none":                      {nil, false, "absent"},
		"Fields out of reach":       {[]requirements{{Fields: fieldsOf("Broker")}}, false, "absent"},
		"Fields within reach":       {[]requirements{{Fields: fieldsOf("Broker", "Service")}}, true, "details"},
		"Kinds out of reach":        {[]requirements{{Kinds: broker}}, false, "absent"},
		"Kinds within reach":        {[]requirements{{Kinds: slices.Concat(service, broker)}}, true, "metadata"},
		"another operator's Fields": {[]requirements{{Kinds: service}, {Fields: fieldsOf("Broker")}}, true, "details"},
		"Everywhere":                {[]requirements{{Everywhere: broker}}, false, "details"},
	} {
		t.Run(name, func(t *testing.T) {
			c := webApp()
			c.Add("Broker shop/orders")
			p := planReads(t, c, snapshot.Question{}, test.operators...)
			if p.wide != test.wide {
				t.Errorf("wide is %t", p.wide)
			}
			wantRead(t, p, map[string]string{"Broker shop/orders": test.broker})
		})
	}
}
