package stuck_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/audit/audit/internal/cure/stuck"
	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
	"github.com/audit/audit/internal/test/builder"
	"github.com/audit/audit/internal/test/growth"
)

// ask gives the causes and their ways out as one line each, and the report.
func ask(t testing.TB, c *builder.Cluster, request stuck.Request) ([]string, *report.Report) {
	t.Helper()
	r, err := stuck.Find(c.Snapshot, request)
	if err != nil {
		t.Fatal(err)
	}
	return lists.Map(r.Findings, func(f report.Finding) string {
		return strings.Join(strings.Fields(f.Message+" "+f.Remedy.String()), " ")
	}), r
}

func broker(c *builder.Cluster, path string) builder.Object {
	return c.Add("Broker "+path).Finalized(builder.Finalizer, "brokerd").TerminatingFor(time.Minute)
}

func TestCauses(t *testing.T) {
	for name, e := range map[string]struct {
		build func(*builder.Cluster)
		// want has, for each finding, parts of its text in their order.
		want [][]string
	}{
		"a controller that runs will finish": {build: func(c *builder.Cluster) {
			c.Operator("ops/brokerd", "")
			broker(c, "shop/orders")
		}},
		"a controller that is gone, whoever made the objects": {func(c *builder.Cluster) {
			broker(c, "shop/orders")
			broker(c, "pay/payments").In("other")
			c.Add(builder.BrokerCRD).TerminatingFor(time.Minute)
		}, [][]string{{"2 Brokers hang", "1. Remove the finalizer", "2 Brokers and 1 CRD", "-n pay", "-n shop", "2. Install its controller"}}},
		"a controller that is scaled to zero": {func(c *builder.Cluster) {
			c.Operator("ops/brokerd", "").Set().Workload.Replicas = 0
			broker(c, "shop/orders")
		}, [][]string{{"1. Start its controller", "kubectl scale deployment/brokerd -n ops --replicas=1", "2. Remove"}}},
		"a way out retains the volumes that it would erase": {func(c *builder.Cluster) {
			c.PVC("shop/queue", snapshot.ReclaimDelete).OwnedBy(broker(c, "shop/orders").UID)
		}, [][]string{{"1. Remove", "It will delete PVC shop/queue", "keeps the data", "patch pv/pv-queue", "Retain", "/orders"}}},
		"a controller with two finalizers erases nothing, and the key is saved": {func(c *builder.Cluster) {
			owner := c.Add("Broker shop/orders").Finalized("h.io/one", "").Finalized("h.io/two", "").TerminatingFor(time.Minute)
			c.PVC("shop/queue", snapshot.ReclaimDelete).OwnedBy(owner.UID)
			c.Add("Secret shop/password").OwnedBy(owner.UID)
		}, [][]string{
			{"1. Remove", "patch pv/pv-queue", "get secret/password", "2. Install", "It will unblock", "patch pv/pv-queue", "get secret/password"},
			{"1. Remove", "patch pv/pv-queue", "get secret/password", "2. Install", "patch pv/pv-queue"},
		}},
		"only that finalizer is removed": {func(c *builder.Cluster) {
			c.Add("Broker shop/orders").Finalized("other.example.com/a", "").Finalized(builder.Finalizer, "").TerminatingFor(time.Minute)
		}, [][]string{
			{builder.Finalizer, "will unblock nothing", `finalizers/1","value":"` + builder.Finalizer},
			{"other.example.com/a", "It will unblock Broker shop/orders", `finalizers/0","value":"other`},
		}},
		"all blockers of a Namespace, the webhook first": {func(c *builder.Cluster) {
			broker(c, "shop/orders")
			c.Add("Namespace shop").TerminatingFor(time.Minute)
			c.Add("APIService v1.metrics.example.com").ServedBy("ops/metrics")
			c.Add("ConfigMap shop/settings")
			c.Add("ValidatingWebhookConfiguration guard").Intercepts("DELETE", "configmaps", "ops/guard")
		}, [][]string{
			{"because of ValidatingWebhookConfiguration guard", "kubectl delete validatingwebhookconfiguration/guard"},
			{"Broker shop/orders hangs"},
			{"because of APIService v1.metrics.example.com", "It will unblock Namespace shop"},
		}},
		"a Pod that mounts a PVC": {func(c *builder.Cluster) {
			c.PVC("shop/data", snapshot.ReclaimDelete).TerminatingFor(time.Minute)
			c.Add("Deployment shop/web").MountPVC("data").Running()
		}, [][]string{{"because of Deployment shop/web", "has no volume", "patch pv/pv-data", "delete pod/web-0"}}},
		"a PVC that is bound to a PV": {func(c *builder.Cluster) {
			c.PVC("shop/data", snapshot.ReclaimRetain)
			c.Get("PersistentVolume pv-data").Deleted = c.TakenAt.Add(-time.Minute)
		}, [][]string{{"because of PVC shop/data", "1. Delete PVC shop/data. It will unblock PV pv-data", "delete pvc/data"}}},
		"a Pod on a node that does not answer": {func(c *builder.Cluster) {
			c.Add("Pod shop/web").TerminatingFor(time.Hour)
			c.Add("Pod shop/stopping").TerminatingFor(time.Second)
		}, [][]string{{"Pod shop/web hangs", "node is shut down", "--force"}}},
		"a release left uninstalling by a dead webhook": {func(c *builder.Cluster) {
			c.Release("web").Status = "uninstalling"
			c.Chart("ConfigMap apps/settings")
			c.Add("ValidatingWebhookConfiguration guard").Intercepts("DELETE", "configmaps", "ops/guard")
		}, [][]string{{"apps/web is left", "delete validatingwebhookconfiguration/guard", "helm uninstall web -n apps"}}},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := ask(t, builder.Build(e.build), stuck.Request{})
			if !slices.EqualFunc(got, e.want, func(text string, parts []string) bool {
				return regexp.MustCompile(strings.Join(lists.Map(parts, regexp.QuoteMeta), ".*")).MatchString(text)
			}) {
				t.Errorf("got:\n%s\nwant %q", strings.Join(got, "\n"), e.want)
			}
		})
	}
}

func TestScope(t *testing.T) {
	c := builder.Build(func(c *builder.Cluster) {
		broker(c, "shop/orders")
		broker(c, "pay/payments")
		c.Add(builder.BrokerCRD).TerminatingFor(time.Minute)
		c.Add("ConfigMap shop/settings")
	})
	for _, e := range []struct {
		request stuck.Request
		stuck   int
	}{
		{stuck.Request{}, 3},
		{stuck.Request{Namespace: "shop"}, 1},
		{stuck.Request{Namespace: "apps"}, 0},
		{stuck.Request{Targets: []snapshot.ID{builder.ID(builder.BrokerCRD)}}, 3},
		{stuck.Request{Targets: []snapshot.ID{builder.ID("ConfigMap shop/settings")}}, 0},
	} {
		if _, r := ask(t, c, e.request); r.Summary.Stuck != e.stuck || (r.Summary.Critical > 0) != (e.stuck > 0) {
			t.Errorf("%+v gives %+v", e.request, r.Summary)
		}
	}
}

func TestFindGrowsLinearly(t *testing.T) {
	growth.Test(t, []growth.Shape{{Name: "PVCs in use", Prepare: func(t testing.TB, n int) func() {
		c := builder.New()
		for i := range n {
			c.PVC(fmt.Sprint("shop/data-", i), snapshot.ReclaimDelete).TerminatingFor(time.Minute)
			c.Add(fmt.Sprint("Pod shop/web-", i)).MountPVC(fmt.Sprint("data-", i))
		}
		return func() {
			if _, r := ask(t, c, stuck.Request{}); len(r.Findings) != n {
				t.Fatalf("%d findings for %d causes", len(r.Findings), n)
			}
		}
	}}})
}
