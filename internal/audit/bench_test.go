package audit_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/audit/audit/internal/audit"
	"github.com/audit/audit/internal/snapshot"
	"github.com/audit/audit/internal/testsnapshot"
)

// bulk is about that many objects, 200 to a namespace. A fifth are Brokers and their ConfigMaps, whose CRD is in
// release "web" with its operator. The rest are bystanders: bare Pods, Secrets, ConfigMaps and 100 custom kinds. There
// are 30 other operators, each with a webhook.
func bulk(objects, perNamespace int, finalized bool) *testsnapshot.Cluster {
	c := testsnapshot.New()
	c.Operator("apps/brokerd", "web")
	for i := range 30 {
		name := fmt.Sprint("operator", i)
		c.Operator("ops/"+name, "", testsnapshot.Rule("*", fmt.Sprintf("g%d.example.com", i), "*"), testsnapshot.Rule("*", "", "*"))
		c.Add("ValidatingWebhookConfiguration "+name).Intercepts("*", "things", c.Add("Service ops/"+name).Selects(name).UID)
	}
	for i := range objects / 10 {
		namespace := fmt.Sprint("team-", i*10/perNamespace)
		broker := c.Add(fmt.Sprintf("Broker %s/broker-%d", namespace, i)).By("kubectl-create")
		if finalized {
			broker.Finalized(testsnapshot.Finalizer, "manager")
		}
		c.Add("ConfigMap " + broker.Path()).ControlledBy(broker.UID).By("brokerd")
		for j := 2 * i; j < 2*i+2; j++ {
			for _, kind := range []string{"ConfigMap", "Secret", "Pod", fmt.Sprintf("Thing.g%d.example.com", j%100)} {
				c.Add(fmt.Sprintf("%s %s/app-%d", kind, namespace, j)).By("loader")
			}
		}
	}
	c.Chart(testsnapshot.BrokerCRD)
	return c
}

// BenchmarkRun has two sizes of each question, so that anything quadratic shows as a ratio far above 10.
func BenchmarkRun(b *testing.B) {
	for _, objects := range []int{20_000, 200_000} {
		measure := func(name string, build func() *testsnapshot.Cluster, answer func(*testsnapshot.Cluster) int, want int) {
			b.Run(fmt.Sprint(name, "/", objects), func(b *testing.B) {
				c := build()
				slices.SortFunc(c.Objects, func(a, b *snapshot.Object) int { return a.Compare(b.ID) })
				b.ReportAllocs()
				for b.Loop() {
					if got := answer(c); got < want {
						b.Fatalf("the answer holds %d, want at least %d", got, want)
					}
				}
			})
		}
		web := func(c *testsnapshot.Cluster) int { return len(run(b, c, uninstall("web")).Objects) }
		measure("wide", func() *testsnapshot.Cluster { return bulk(objects, 200, false) }, web, objects/5)
		measure("finalized", func() *testsnapshot.Cluster { return bulk(objects, 200, true) }, web, objects/5)
		measure("namespace", func() *testsnapshot.Cluster { return bulk(objects, objects, true) }, func(c *testsnapshot.Cluster) int {
			return len(run(b, c, audit.Request{Targets: []snapshot.ID{testsnapshot.ID("Namespace team-0")}}).Objects)
		}, objects)
		measure("each", func() *testsnapshot.Cluster {
			c := bulk(objects, 200, true)
			for i := range 300 {
				name := fmt.Sprint("app", i)
				c.Operator("apps/"+name, name, testsnapshot.Rule("get", "", "configmaps"))
				c.Add("Service apps/" + name).In(name).Selects(name)
			}
			return c
		}, func(c *testsnapshot.Cluster) int {
			overview, err := audit.Each(c.Snapshot, audit.Request{})
			if err != nil {
				b.Fatal(err)
			}
			return len(overview.Reports)
		}, 300)
	}
}
