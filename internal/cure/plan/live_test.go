package plan_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/audit/audit/internal/cure/plan"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/test/cluster"
	"github.com/audit/audit/internal/test/e2e"
)

// The cases share a cluster and run in turn, so each has the others' remains for bystanders.
func TestLiveScripts(t *testing.T) {
	shared := cluster.StartRunning(t)
	both, helm3, helm4 := []cluster.HelmVersion{cluster.Helm3, cluster.Helm43}, []cluster.HelmVersion{cluster.Helm3}, []cluster.HelmVersion{cluster.Helm43}
	for _, c := range []struct {
		name  string
		run   func(*testing.T, *site)
		helms []cluster.HelmVersion
	}{
		{"purge", testPurge, helm4}, {"move", testMove, both}, {"hang", testHang, helm3}, {"keep", testKeep, both}, {"undo", testUndo, both},
		{"guards", testGuards, helm3}, {"finish", testFinish, helm4}, {"drift", testDrift, helm3}, {"blind", testBlindUninstall, helm3},
	} {
		for _, helm := range c.helms {
			name := c.name + strings.ReplaceAll(string(helm), ".", "")
			t.Run(name, func(t *testing.T) { c.run(t, newSite(t, shared, name, helm)) })
		}
	}
}

const (
	installOperator = `helm install "$R" "$CHARTS/operator" -n "$R" --wait --set "group=$R.example.com,licence=PLANTED,work=${WORK-}" >/dev/null
		until kubectl get "brokers.$R.example.com" 2>/dev/null; do sleep 0.2; done
		`
	createBroker = `kubectl create -f - <<<"{apiVersion: $R.example.com/v1, kind: Broker,
		metadata: {name: orders, namespace: $R, finalizers: [$R.example.com/drain]}}"
		`
	// register makes a webhook as an operator does while it runs.
	register = `kubectl create -f - <<<"{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: $R},
		webhooks: [{name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {name: webhook, namespace: $R}}}]}"`
	installStore = `helm install "$R" "$CHARTS/store" -n "$R" --wait >/dev/null --set `
)

func testMove(t *testing.T, s *site) {
	s.Bash(t, "WORK=$R-work\n"+installOperator+createBroker+`
		kubectl create -n "$R-work" -f - <<<"`+pvc("precious")+`"
		# A CRD that no template holds, as if the operator had installed it.
		helm template "$CHARTS/operator" -n "$R" --set "group=$R.example.com" -s templates/crd.yaml |
			sed 's/brokers/queues/; s/Broker/Queue/' | kubectl create -f -
		uid=$(kubectl get "brokers.$R.example.com/orders" -n "$R" -o 'jsonpath={.metadata.uid}')
		kubectl create deployment orders -n "$R" --image example.com/broker:1
		kubectl patch deployment orders -n "$R" -p "metadata: {ownerReferences: [{apiVersion: $R.example.com/v1, kind: Broker, name: orders, uid: $uid}]}"`)
	version := func() string {
		return s.Bash(t, `kubectl get "brokers.$R.example.com/orders" -n "$R" -o 'jsonpath={.metadata.uid} {.metadata.resourceVersion}'`)
	}
	before, broker := s.cluster.Settle(t), version()
	files, password := s.plant(t, s.release+"-work/precious"), s.secretData(t, s.release+"-work/key")
	to := s.release + "-new"
	script := s.plan(t, "--move-to", to, "--chart", "testdata/operator", "--keep", "secret/"+s.release+"-work/key")

	s.interruptAtEachStep(t, script, "Install the release")
	// The worst moment to lose the terminal: the new release has adopted the CRD, and Helm has not finished.
	broken := s.withProgram(t, "helm", `[[ $* != *--install* || $* == *--dry-run* ]] || {
		"$real" "$@"; kubectl label secret "sh.helm.release.v1.$R.v1" -n "$R-new" --overwrite status=pending-install; kill -HUP $PPID; exit 1; }`)
	if got := broken.Try(t, "bash", script); got.Exit == 0 || !strings.Contains(got.Stdout, "Do not uninstall") {
		t.Fatalf("want a failure in the install, got %+v", got)
	}
	if manifest := s.Helm(t, "get", "manifest", s.release, "-n", to); !strings.Contains(manifest, "resource-policy: keep") {
		t.Fatal("an uninstall of the unfinished release would delete the CRD")
	}
	values := filepath.Join(s.Dir, s.release+"."+s.release+".values.yaml")
	if info, err := os.Stat(values); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the values are not kept in a private file: %v, %v", info, err)
	}
	s.interruptAtEachStep(t, script, "Check the result")
	s.runTwice(t, script)

	if s.checkFiles(t, files); s.secretData(t, s.release+"-work/key") != password {
		t.Error("the move has replaced the password")
	}
	if left, _ := filepath.Glob(filepath.Join(s.Dir, "*")); len(left) > 0 {
		t.Errorf("the move leaves %v", left)
	}
	got := s.Bash(t, `for plural in brokers queues; do
			kubectl get "crd/$plural.$R.example.com" -o \
				'jsonpath={.spec.conversion.webhook.clientConfig.service.namespace} {.metadata.annotations.cert-manager\.io/inject-ca-from} '
		done
		kubectl get secret/licence -n "$R-new" -o 'go-template={{.data.key | base64decode}}'`)
	if want := strings.Repeat(to+" "+to+"/serving-cert ", 2) + "PLANTED"; got != want {
		t.Errorf("conversion, CA and value are %q, want %q", got, want)
	}
	s.Bash(t, `kubectl delete validatingwebhookconfiguration "$R"; helm uninstall "$R" -n "$R-new"`)
	s.expect(t, before, operatorObjects()...)
	if now := version(); now != broker {
		t.Errorf("the broker was %s, and is %s", broker, now)
	}
}

func operatorObjects() []string {
	return []string{
		"*/$R/operator*", "*/$R/webhook*", "Secret/$R/licence", "ConfigMap/$R/settings", "Secret/$R/sh.helm.*",
		"ClusterRole/$R", "ClusterRoleBinding/$R", "ValidatingWebhookConfiguration/$R", "IPAddress/*",
	}
}

func testHang(t *testing.T, s *site) {
	s.Bash(t, installOperator+createBroker+register)
	s.cluster.Operator(t, s.release+"/operator", s.release+".example.com/v1/brokers", s.release+".example.com/drain")
	before := s.cluster.Settle(t)
	if got := s.audit(t, "uninstall"); !strings.Contains(got.Stdout, "finalizer-stuck") {
		t.Fatalf("the plain uninstall is not predicted to hang:\n%s%s", got.Stdout, got.Stderr)
	}
	script := s.plan(t, "--delete-others")
	// The operator creates its webhook again whenever the script has deleted it.
	failing := s.withProgram(t, "helm", `[[ $* != *uninstall* ]] || { `+register+`; exit 1; }`)
	if got := failing.Try(t, "bash", script); got.Exit == 0 || !strings.Contains(got.Stderr, "run this again") {
		t.Fatalf("want advice after Helm's failure, got %+v", got)
	}
	const call = `kubectl patch mutatingwebhookconfiguration "$R" --type json -p '[{op: replace, path: /webhooks/0/clientConfig/service/name, value: %s}]'`
	s.Bash(t, fmt.Sprintf(call, "other"))
	if got := s.Try(t, "bash", script); got.Exit == 0 || !strings.Contains(got.Stderr, "has been replaced") {
		t.Fatalf("want a stop at a webhook for another Service, got %+v", got)
	}
	s.Bash(t, fmt.Sprintf(call, "webhook"))
	s.Shell = s.withProgram(t, "helm", `[[ $* != *uninstall* ]] || `+register)
	s.runTwice(t, script)
	if left := s.Kubectl(t, "get", "mutatingwebhookconfiguration", "-o", "name"); left != "" {
		t.Errorf("the webhook that the operator made again dangles: %s", left)
	}
	more := []string{"MutatingWebhookConfiguration/$R", "Broker/$R/orders", "*/brokers.$R.example.com", "APIService/*.$R.example.com"}
	s.expect(t, before, append(operatorObjects(), more...)...)

	// Another install has since taken both names.
	s.Bash(t, `kubectl create service clusterip webhook -n "$R" --tcp 443; `+register)
	before = s.cluster.Settle(t)
	s.Run(t, "bash", script)
	s.expect(t, before)
	s.Bash(t, `kubectl delete mutatingwebhookconfiguration "$R"`)
}

func testPurge(t *testing.T, s *site) {
	empty := s.cluster.Settle(t)
	s.Bash(t, installStore+"class=retain,whenDeleted=Retain")
	s.cluster.Settle(t)
	files := s.plant(t, s.release+"/uploads", s.release+"/data-db-0")
	script := s.plan(t, "--purge", "--erase-data")
	s.runTwice(t, script)

	if diff := cmp.Diff(empty, s.cluster.Settle(t)); diff != "" {
		t.Errorf("the cluster is not as it was before the install (-before +after):\n%s", diff)
	}
	s.checkErased(t, files)

	s.Bash(t, installStore+"class=retain,whenDeleted=Retain")
	s.Run(t, "bash", s.plan(t, "--purge", "--erase-data"))
}

func testKeep(t *testing.T, s *site) {
	if s.HelmVersion == cluster.Helm3 {
		s.Env = append(s.Env, "HELM_DRIVER=configmap")
	}
	s.Bash(t, installStore+"class=standard,whenDeleted=Delete")
	before := s.cluster.Settle(t)
	files, password := s.plant(t, s.release+"/uploads", s.release+"/data-db-0"), s.secretData(t, s.release+"/password")
	saved := s.audit(t, "plan", "--keep", "data", "--keep", "CM/tuning", "-o", "json").Stdout
	var p plan.Plan
	must(t, json.Unmarshal([]byte(saved), &p))
	s.Env = append(s.Env, "HELM_DRIVER=") // The script knows the store.
	s.runTwice(t, writeFile(t, "plan.sh", p.Script))
	s.checkFiles(t, files)
	s.expect(t, before, "StatefulSet/$R/db", "Pod/$R/db-0", "ControllerRevision/$R/*", "ConfigMap/$R/banner", "*/$R/sh.helm.*")
	if got := s.Kubectl(t, "get", "pvc", "-n", s.release, "-o", "jsonpath={.items[*].status.phase}"); got != "Bound Bound" {
		t.Errorf("the PVCs are %q", got)
	}
	if got := run(t, s.Environ(t), "verify", writeFile(t, "plan.json", saved)); got.Exit != 0 {
		t.Errorf("the plan's JSON does not verify: %+v", got)
	}
	left := run(t, s.Environ(t), "leftovers", s.release, "-n", s.release, "-o", "wide").Stdout
	if !strings.Contains(left, "PVC "+s.release+"/uploads: kept on purpose") || strings.Contains(left, "delete pvc") {
		t.Errorf("the leftovers are:\n%s", left)
	}
	s.Bash(t, `kubectl patch secret password -n "$R" -p '{"stringData": {"password": "replaced"}}'`)
	if s.Bash(t, printedCommand(t, &p, "--patch-file")); s.secretData(t, s.release+"/password") != password {
		t.Error("the printed command does not restore the password")
	}
}

func testGuards(t *testing.T, s *site) {
	s.Bash(t, installOperator+createBroker)
	script := s.plan(t, "--timeout", "1s", "--delete-others")
	stops := func(shell cluster.Shell, script, why string) {
		t.Helper()
		if got := shell.Try(t, "bash", script); got.Exit == 0 || !strings.Contains(got.Stderr, why) {
			t.Errorf("want a stop with %q, got %+v", why, got)
		}
		s.Helm(t, "status", s.release, "-n", s.release)
	}
	edited := func(old, replacement string) string {
		return writeFile(t, "edited.sh", strings.Replace(readFile(t, script), old, replacement, 1))
	}
	otherHelm := s.Shell
	otherHelm.HelmVersion = cluster.Helm43
	stops(otherHelm, script, "another version of Helm")
	stops(s.Shell, edited("\ncluster=", "\ncluster=other"), "another cluster")
	stops(s.Shell, edited("\ncontext=", "\ncontext=other"), "othertest")
	keep := readFile(t, s.plan(t, "--keep", "crds"))
	stops(s.Shell, writeFile(t, "keep.sh", strings.Replace(keep, "k8s.io/brokers.", "k8s.io/absent.", 1)), "not in the manifest")
	stops(s.Shell, script, "still there after 1s") // No operator answers.
	s.Bash(t, `kubectl patch "brokers.$R.example.com/orders" -n "$R" --type merge -p '{"metadata": {"finalizers": null}}'
		`+createBroker)
	stops(s.Shell, script, "was created after this plan")
	s.Bash(t, `helm upgrade "$R" "$CHARTS/operator" -n "$R" --reuse-values`)
	stops(s.Shell, script, "has changed since")
}

func testDrift(t *testing.T, s *site) {
	s.Bash(t, "WORK=$R-work\n"+installOperator)
	s.cluster.Settle(t)
	script := s.plan(t, "--purge")
	for object, create := range map[string]string{
		"pvc/tenant":                 pvc("tenant"),
		"brokers.$R.example.com/new": "{apiVersion: $R.example.com/v1, kind: Broker, metadata: {name: new}}",
	} {
		s.Bash(t, `kubectl create -n "$R-work" -f - <<<"`+create+`"`)
		before := s.cluster.Settle(t)
		if got := s.Try(t, "bash", script); got.Exit == 0 || !strings.Contains(got.Stderr, "was created after this plan") {
			t.Errorf("the script does not stop for %s: %+v", object, got)
		}
		s.expect(t, before)
		s.Bash(t, `kubectl delete -n "$R-work" "`+object+`"`)
	}
	s.runTwice(t, script)
}

func testBlindUninstall(t *testing.T, s *site) {
	s.Bash(t, installStore+"class=standard,whenDeleted=Retain")
	s.Bash(t, `helm uninstall "$R" -n "$R" --wait`)
	before := s.cluster.Settle(t)
	s.runTwice(t, s.plan(t, "--purge", "--include-likely", "--erase-data", "--chart", "testdata/store"))
	s.expect(t, before, "Role/$R/*", "ConfigMap/$R/seed", "ConfigMap/$R/farewell", "PersistentVolumeClaim/$R/data-db-0", "PersistentVolume/*",
		"CustomResourceDefinition/backups.*", "APIService/*")
}

func TestKeepDataUnderAnOperatorThatErases(t *testing.T) {
	s, err := e2e.Load(filepath.Join(scenarioRoot, "operator-erases-with-finalizer"))
	must(t, err)
	stage := s.SetUp(t)
	var p plan.Plan
	got := run(t, stage.Shell.Environ(t), "plan", "orders", "-n", "shop", "--helm-version", "3", "--keep", "data", "-o", "json")
	must(t, json.Unmarshal([]byte(got.Stdout), &p))
	volume := stage.Cluster.PVCDir(t, "shop", "data-orders-db-0")
	stage.Shell.Run(t, "bash", writeFile(t, "plan.sh", p.Script))

	stage.Shell.Bash(t, "kubectl wait pvc/data-orders-db-0 -n shop --for delete --timeout 1m")
	if truth := stage.Observe(t, report.Succeeds); len(truth.Data) != 1 || truth.Data[0].Fate != report.Survives {
		t.Errorf("the data is %+v", truth.Data)
	}
	if secrets := stage.Shell.Kubectl(t, "get", "secrets", "-n", "shop", "-o", "name"); !strings.Contains(secrets, "orders-db-kept-") {
		t.Errorf("the password has no copy: %s", secrets)
	}
	stage.Shell.Bash(t, printedCommand(t, &p, "claimRef")+`
		kubectl create -n shop -f - <<<"`+pvc("data-orders-db-0")+`"
		kubectl wait pvc/data-orders-db-0 -n shop --for 'jsonpath={.status.phase}=Bound' --timeout 1m`)
	if now := stage.Cluster.PVCDir(t, "shop", "data-orders-db-0"); now != volume {
		t.Errorf("after the printed advice, the PVC has %s and not %s", now, volume)
	}
}
