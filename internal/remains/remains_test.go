package remains_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/remains"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/simulate"
	"github.com/audit/audit/internal/snapshot"
	"github.com/audit/audit/internal/testsnapshot"
)

type (
	cluster = testsnapshot.Cluster
	reasons map[string]report.Reason
)

func TestFind(t *testing.T) {
	const parent, child = "ConfigMap apps/parent", "ConfigMap apps/child"
	for name, e := range map[string]struct {
		build func(*cluster)
		// want is all that remains, the release's namespace aside.
		want reasons
	}{
		"bystanders": {func(c *cluster) { c.Chart(parent); c.Add(child); c.Claim("apps/data", snapshot.ReclaimDelete) }, reasons{}},
		"kept, with what it owns": {
			func(c *cluster) { c.Add(child).OwnedBy(c.Chart(parent).Kept().UID) }, reasons{parent: report.ReasonKeepPolicy, child: report.ReasonOwned},
		},
		"saved by another owner, who is a bystander": {
			func(c *cluster) { c.Add(child).OwnedBy(c.Chart(parent).UID, c.Add("Secret apps/other").UID) }, reasons{child: report.ReasonCoOwned},
		},
		"behind something stuck": {
			func(c *cluster) { c.Add(child).OwnedBy(c.Chart(parent).Finalized(testsnapshot.Finalizer, "").UID) }, reasons{child: report.ReasonWaiting},
		},
		"taken over, under Helm 4.3": {func(c *cluster) { c.Chart(parent).Marked("other") }, reasons{parent: report.ReasonNotOwned}},
		"after a failure": {
			func(c *cluster) { c.Chart(parent); c.Listed("Gone apps/a") }, reasons{parent: report.ReasonUninstallFails, testsnapshot.Record: report.ReasonRecord},
		},
		"claims": {
			func(c *cluster) {
				c.Chart("StatefulSet apps/db").ClaimTemplate("data").MountClaim("given").MountClaim("shared").Running()
				c.Add("Deployment apps/other").MountClaim("shared").Running()
				c.Claim("apps/data-db-0", snapshot.ReclaimDelete)
				c.Add("PersistentVolumeClaim apps/given")
				c.Add("PersistentVolumeClaim apps/shared")
			},
			reasons{
				"PersistentVolumeClaim apps/data-db-0": report.ReasonClaimTemplate, "PersistentVolume pv-data-db-0": report.ReasonVolume,
				"PersistentVolumeClaim apps/given": report.ReasonMounted,
			},
		},
		"resources of a departing operator": {
			func(c *cluster) { c.Operator("apps/brokerd", "web"); c.Add("Broker shop/a"); c.Add("Queue shop/a") }, reasons{"Broker shop/a": report.ReasonLosesController},
		},
		"resources of a departing client": {
			func(c *cluster) {
				c.Operator("apps/ui", "web", testsnapshot.Rule("watch,update", testsnapshot.Group, "brokers"))
				c.Add("Broker shop/a")
			}, reasons{},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := testsnapshot.Build(e.build)
			g, r := links.New(c.Snapshot), c.Release("web")
			options := report.Options{HelmVersion: "4.3", Cascade: report.Background}
			fates, got := simulate.New(g).Run(simulate.Scenario{Uninstall: []simulate.Uninstall{{Release: r}}, Options: options}), reasons{}
			for o, remain := range remains.Find(g, fates, []*snapshot.Release{r}).Objects {
				got[o.UID] = remain.Reason
			}
			e.want["Namespace apps"] = report.ReasonNamespace
			if diff := cmp.Diff(e.want, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}
