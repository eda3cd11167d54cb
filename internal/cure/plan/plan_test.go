package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/audit/audit/internal/cure/plan"
	"github.com/audit/audit/internal/snapshot"
)

// expectation is the outline that some flags give, and something that the plan must say.
type expectation struct{ flags, want, says string }

func check(t *testing.T, w *world, expectations ...expectation) {
	t.Helper()
	for _, e := range expectations {
		p, err := plan.Make(&w.Snapshot, request(t, w.release.ReleaseKey, e.flags))
		var got, said string
		if err != nil {
			got, said = "error", err.Error()
		} else {
			got, said = outline(p), remarks(p)
			checkScript(t, p)
		}
		if got != e.want || !strings.Contains(said, e.says) {
			t.Errorf("with %q\n got: %s\nwant: %s\nsaid: %s\nwant: %s", e.flags, got, e.want, said, e.says)
		}
	}
}

const keepBrokers = "keep CustomResourceDefinition.apiextensions.k8s.io/brokers.example.com; uninstall"

func TestFinalizersRunWhileTheirOperatorLives(t *testing.T) {
	w := newWorld()
	w.ownOperator("Broker")
	broker := w.finalized("Broker", "shop/orders")
	check(t, w,
		expectation{"", "refused", "Broker shop/orders To keep them, add --keep crds. To delete them, add --delete-others"},
		expectation{"erase-data", "refused", "--delete-others"},
		expectation{"delete-others", "remove brokers.example.com/orders; uninstall", "not the release's, and will be deleted"},
	)

	w.pvc("shop/queue", broker)
	check(t, w,
		expectation{"delete-others", "refused", "the data in PVC shop/queue"},
		expectation{"erase-data delete-others", "remove brokers.example.com/orders; await pv/pv-queue; uninstall", "will be erased"},
		expectation{"keep=crds", keepBrokers, "will hang if deleted later"},
		expectation{"keep=data", "Retain pv/pv-queue; " + keepBrokers, "would delete PVC shop/queue"},
		expectation{"keep=BROKERS/orders", keepBrokers, "CRD brokers.example.com: deleting it would delete"},
	)
}

func TestAnOperatorOutlivesWhatItServes(t *testing.T) {
	w := newWorld()
	w.ownOperator("Hub")
	crd, _ := w.operator("Spoke", w.own(w.finalized("Hub", "ops/hub")))
	w.own(crd)
	w.own(w.finalized("Spoke", "ops/edge"))
	check(t, w, expectation{"", "remove spokes.example.com/edge; remove hubs.example.com/hub; uninstall", ""})
}

func TestAnOwnerGoesWithWhatItWouldMakeAgain(t *testing.T) {
	w := newWorld()
	w.ownOperator("Broker")
	w.finalized("Broker", "ops/child", w.own(w.add(custom("Broker"), "ops/parent")))
	check(t, w, expectation{"", "remove brokers.example.com/parent; await brokers.example.com/child; uninstall", ""})
}

func TestWhatHangsInAnyOrderIsRefused(t *testing.T) {
	w := newWorld()
	w.ownOperator("Broker")
	w.Objects[len(w.Objects)-1].Details.Workload.Replicas = 0
	w.finalized("Broker", "shop/orders")
	check(t, w, expectation{"delete-others", "refused", "is scaled to zero"})

	w = newWorld()
	w.own(w.pvc("ops/shared"))
	w.pod("ops/guest", snapshot.PodVolume{PVC: "shared"})
	check(t, w,
		expectation{"", "refused", "Pod ops/guest"},
		expectation{"keep=data", "Retain pv/pv-shared; keep PersistentVolumeClaim/ops/shared; uninstall", ""},
	)
}

func TestWebhooks(t *testing.T) {
	w := newWorld()
	w.own(w.add(snapshot.ServiceKind, "ops/hook"))
	w.add(snapshot.ServiceKind, "ops/other")
	w.webhook("made-by-operator", "hook")
	w.webhook("bystander", "other")
	const made = "validatingwebhookconfiguration/made-by-operator"
	check(t, w, expectation{"", "unregister " + made + "; uninstall; remove_if_calls " + made, ""})

	w.webhook("shared", "hook", "other")
	check(t, w, expectation{"erase-data", "refused", "shared calls Service ops/hook"})
}

func TestNamespaces(t *testing.T) {
	w := newWorld()
	w.own(w.add(snapshot.NamespaceKind, "ops"))
	w.pvc("ops/tenant")
	check(t, w,
		expectation{"erase-data delete-others", "keep Namespace/ops; uninstall; remove namespace/ops; await pv/pv-tenant", "erased"},
		expectation{"keep=namespace/ops", "keep Namespace/ops; uninstall", ""},
		expectation{"keep=data purge", "Retain pv/pv-tenant; keep Namespace/ops; uninstall", "Namespace ops: deleting it would"},
	)

	w = newWorld()
	w.ownKept(w.add(snapshot.NamespaceKind, "tenants"))
	w.add(snapshot.ConfigMapKind, "tenants/theirs")
	check(t, w, expectation{"purge erase-data", "uninstall", "it holds ConfigMap tenants/theirs"})
}

func TestWhatHelmGetsWrong(t *testing.T) {
	w := newWorld()
	w.own(w.add(snapshot.ConfigMapKind, "ops/taken")).Annotations[snapshot.ReleaseNameAnnotation] = "other"
	check(t, w,
		expectation{"purge", "keep ConfigMap/ops/taken; uninstall", "belongs to release ops/other"},
		expectation{"purge helm=4.3", "uninstall", ""},
	)

	w = newWorld()
	w.own(w.add(snapshot.IngressKind, "ops/old"))
	w.release.Manifest[0].Object.Version = "v1beta1"
	check(t, w,
		expectation{"", "keep Ingress.networking.k8s.io/ops/old; uninstall; remove ingress/old", ""},
		expectation{"keep=ingress/old", "keep Ingress.networking.k8s.io/ops/old; uninstall", ""},
	)
}

func TestHooks(t *testing.T) {
	w := newWorld()
	old := w.add(snapshot.ConfigMapKind, "ops/lock")
	w.hook(&object{ID: old.ID}, nil, snapshot.HookSucceeded)
	check(t, w, expectation{"", "refused", "add --no-hooks"}, expectation{"no-hooks", "uninstall --no-hooks", ""})
	old.Annotations = map[string]string{snapshot.HookAnnotation: snapshot.PreDelete}
	check(t, w, expectation{"", "remove configmap/lock; uninstall", ""})
	w.release.Hooks[0].DeletePolicies = nil
	check(t, w,
		expectation{"purge", "uninstall; remove_hook configmap/lock", ""},
		expectation{"keep=configmap/lock", "uninstall --no-hooks", "would delete ConfigMap ops/lock"},
	)

	for says, script := range map[string]*snapshot.Script{
		"would delete":   {Programs: []string{"kubectl"}, Deletes: []snapshot.Target{{Type: "persistentvolumeclaims"}}},
		"cannot be read": {Programs: []string{"cleaner"}},
	} {
		w = newWorld()
		w.ownKept(w.pvc("ops/data"))
		w.grant("cleaner", "", "persistentvolumeclaims")
		w.hook(&object{ID: snapshot.JobKind.Named("ops", "clean"), Details: &snapshot.Details{Pod: &snapshot.PodSpec{ServiceAccount: "cleaner"}}}, script)
		check(t, w, expectation{"keep=data", "Retain pv/pv-data; uninstall --no-hooks", says})
	}
}

func TestKeepNames(t *testing.T) {
	w := newWorld()
	w.own(w.add(snapshot.ConfigMapKind, "ops/a"))
	w.own(w.add(snapshot.ConfigMapKind, "shop/a"))
	w.own(w.add(snapshot.ConfigMapKind, "shop/b"))
	w.add(snapshot.ConfigMapKind, "ops/b")
	w.own(w.add(snapshot.SecretKind, "ops/going")).Deleted = time.Now()
	check(t, w,
		expectation{"keep=configmap/a", "error", "ConfigMap/ops/a and ConfigMap/shop/a"},
		expectation{"keep=configmap/shop/a,ConfigMaps/b", "keep ConfigMap/shop/a ConfigMap/shop/b; uninstall", ""},
		expectation{"keep=configmap/ops/*", "keep ConfigMap/ops/a; uninstall", ""},
		expectation{"keep=configmap/typo", "error", "no such object"},
		expectation{"keep=secret/sh.helm.release.v1.app.v1", "error", "--keep-history"},
		expectation{"keep=secret/going", "refused", "cannot be undone"},
	)
}

func TestPurgeLeavesWhatIsNeeded(t *testing.T) {
	w := newWorld()
	crd, deployment := w.operator("Broker")
	w.ownKept(crd)
	w.own(deployment)
	check(t, w, expectation{"purge", "uninstall; remove crd/brokers.example.com", ""})
	w.finalized("Broker", "shop/orders")
	check(t, w,
		expectation{"purge", "uninstall", "that would delete Broker shop/orders"},
		expectation{"purge erase-data", "uninstall", "--delete-others removes it"},
		expectation{"purge delete-others", "remove brokers.example.com/orders; uninstall; remove crd/brokers.example.com", "and will be deleted"},
		expectation{"purge delete-others keep=broker/orders", "uninstall", "which is to be kept"},
	)

	w = newWorld()
	w.ownKept(w.pvc("ops/data"))
	w.pvc("ops/borrowed")
	password, shared := w.ownKept(w.add(snapshot.SecretKind, "ops/password")), w.ownKept(w.add(snapshot.ConfigMapKind, "ops/shared"))
	db := w.own(w.pod("ops/db", snapshot.PodVolume{PVC: "data"}))
	db.Details.Uses = append(db.Details.Uses, snapshot.Use{Target: password.ID, As: snapshot.UseEnv})
	w.own(w.pod("ops/reader", snapshot.PodVolume{PVC: "borrowed"}))
	w.workload(snapshot.DeploymentKind, "ops/guest").Details.Uses = []snapshot.Use{{Target: shared.ID, As: snapshot.UseEnv}}
	check(t, w,
		expectation{"purge", "uninstall; #remove pvc/borrowed", "Secret ops/password: it may open the data"},
		expectation{"purge erase-data", "uninstall; remove pvc/data; await pv/pv-data; #remove pvc/borrowed", "Deployment ops/guest still uses it"},
	)
}

func TestDirectories(t *testing.T) {
	for _, c := range []struct{ path, neighbour, want, says string }{
		{path: "/var/lib/app/", want: "; erase_directory node-a /var/lib/app", says: "will be emptied"},
		{path: "/var/lib/app", neighbour: "/var/lib/app2", want: "; erase_directory node-a /var/lib/app"},
		{path: "/var/lib/app", neighbour: "/", want: "; erase_directory node-a /var/lib/app"},
		{path: "/var/lib/app", neighbour: "/var/lib/app/theirs", says: "Pod shop/neighbour"},
		{path: "/srv/pool/app", neighbour: "/srv/pool", says: "Pod shop/neighbour"},
		{path: "/", says: "system directory"}, {path: "/etc/app"}, {path: "/var/lib/app/../kubelet"},
		{path: "/var/lib/etcd", says: "system directory"},
		{path: "/home/user", says: "system directory"},
		{path: "/mnt/pool/$(POD_NAME)", says: "depends on the Pod"},
		{path: "/srv/\"}}, {path: /", says: "characters"},
	} {
		w := newWorld()
		mount := &w.own(w.pod("ops/db", snapshot.PodVolume{HostPath: c.path})).Details.Pod.Containers[0].Mounts[0]
		w.pod("shop/neighbour", snapshot.PodVolume{HostPath: c.neighbour})
		// A mount alone is no proof that the files are the release's.
		check(t, w, expectation{"purge erase-data include-likely", "uninstall" + strings.Replace(c.want, "; ", "; #", 1), ""})
		mount.Engine = "etcd"
		check(t, w, expectation{"purge erase-data", "uninstall" + c.want, c.says}, expectation{"purge", "uninstall", ""})
	}
}

func TestGapsAndGitOps(t *testing.T) {
	w := newWorld()
	w.ownOperator("Broker")
	w.Gaps = []snapshot.Gap{{GroupKind: custom("Broker"), Resource: "brokers", Reason: snapshot.GapForbidden, Message: "forbidden"}}
	check(t, w, expectation{"", "refused", "brokers.example.com: forbidden"}, expectation{"allow-incomplete", "uninstall", "without reading"})

	w = newWorld()
	w.own(w.add(snapshot.ConfigMapKind, "ops/a")).Labels["helm.toolkit.fluxcd.io/name"] = "app"
	check(t, w, expectation{"", "refused", "Flux"}, expectation{"allow-gitops", "uninstall", "Flux"})
}

func TestMove(t *testing.T) {
	w := newWorld()
	crd, deployment := w.operator("Broker")
	service := w.own(w.add(snapshot.ServiceKind, "ops/convert"))
	crd.Details.CRD = &snapshot.CRD{Type: snapshot.Type{GroupKind: custom("Broker")}, StorageVersion: "v1", Conversion: &service.ID}
	w.own(deployment)
	class := w.own(w.add(snapshot.PriorityClassKind, "brokers"))
	set := w.workload(snapshot.StatefulSetKind, "shop/orders", w.finalized("Broker", "shop/orders"))
	set.Details.Uses = []snapshot.Use{{Target: class.ID, As: snapshot.UseClass}}
	const move = "save_values; try_install; keep PriorityClass.scheduling.k8s.io/brokers; uninstall; have_values new; install_again; "
	check(t, w,
		expectation{"move-to=new", move + "repoint brokers.example.com ops new cert-manager.io/inject-ca-from; rm -f", "are down"},
		expectation{"move-to=ops", "error", "already"},
		expectation{"move-to=new helm=3.16", "refused", "3.17"},
	)
	w.add(snapshot.ServiceKind, "new/convert")
	check(t, w, expectation{"move-to=new", "refused", "Service new/convert"})
}

func TestKeepTrustsOnlyAHookThatIsReadInFull(t *testing.T) {
	for programs, want := range map[string]string{"kubectl grep": "uninstall", "kubectl uninstaller": "uninstall --no-hooks"} {
		w := newWorld()
		w.ownKept(w.pvc("ops/data"))
		w.grant("cleanup", "", "persistentvolumeclaims")
		w.serve(snapshot.JobKind, true)
		job := &object{ID: snapshot.JobKind.Named("ops", "cleanup"), Version: "v1", Details: &snapshot.Details{Pod: &snapshot.PodSpec{ServiceAccount: "cleanup"}}}
		w.release.Hooks = []snapshot.Hook{{
			Document: snapshot.Document{Object: job}, Events: []string{snapshot.PreDelete}, DeletePolicies: []string{snapshot.HookSucceeded},
			Script: &snapshot.Script{Programs: strings.Fields(programs)},
		}}
		check(t, w, expectation{"keep=data", "Retain pv/pv-data; " + want, ""})
	}
}

func TestKeepDataAnswersTheDoubtAboutAnUnknownOperator(t *testing.T) {
	w := newWorld()
	w.operator("Broker")
	role := w.add(snapshot.ClusterRoleKind, "pvcs")
	role.Details.Role = &snapshot.Role{Rules: []snapshot.Rule{{Verbs: []string{"delete"}, Groups: []string{""}, Resources: []string{"*"}}}}
	w.add(snapshot.ClusterRoleBindingKind, "pvcs").Details.Binding = &snapshot.Binding{
		RoleKind: "ClusterRole", RoleName: "pvcs", Subjects: []snapshot.Subject{{Kind: "Group", Name: snapshot.AllServiceAccounts}},
	}
	w.pvc("ops/data-orders-0")
	set := w.workload(snapshot.StatefulSetKind, "ops/orders", w.own(w.add(custom("Broker"), "ops/orders")))
	set.Details.Workload.ClaimTemplates = []snapshot.ClaimTemplate{{Name: "data"}}
	check(t, w,
		expectation{"", "refused", "data-orders-0 (perhaps) To keep the data, add --keep data"},
		expectation{"erase-data", "uninstall", "may then delete PVC ops/data-orders-0"},
		expectation{"keep=data", "Retain pv/pv-data-orders-0; uninstall", "To bind it again"},
	)
}

func TestPurgeLeavesAKeyThatNoMounterReads(t *testing.T) {
	w := newWorld()
	w.ownKept(w.pvc("ops/data"))
	w.ownKept(w.add(snapshot.SecretKind, "ops/key")).Details.Secret = &snapshot.Secret{GeneratedKeys: []string{"key"}}
	w.ownKept(w.add(snapshot.SecretKind, "ops/from-values")).Details.Secret = &snapshot.Secret{}
	check(t, w,
		expectation{"purge", "uninstall; remove secret/from-values", "Secret ops/key: it may be the only key to the data in PVC ops/data"},
		expectation{"purge erase-data", "uninstall; remove pvc/data; remove secret/from-values; remove secret/key; await pv/pv-data", ""},
	)
}

func TestKeepANameThatEndsInASpace(t *testing.T) {
	w := newWorld()
	w.own(w.add(snapshot.RoleKind, "ops/a"))
	w.own(w.add(snapshot.RoleKind, "ops/a "))
	wish := request(t, w.release.ReleaseKey, "")
	keeps, err := plan.ParseKeep("role/a ")
	must(t, err)
	wish.Keep = keeps
	p, err := plan.Make(&w.Snapshot, wish)
	must(t, err)
	if got := outline(p); !strings.HasSuffix(got, "/ops/a '; uninstall") {
		t.Errorf("got %q", got)
	}
}
