package cmd

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/audit/audit/internal/render"
	"github.com/audit/audit/internal/testcluster"
)

// planted begins every secret in the chart "leaky", and every one that these tests add.
const planted = "PLANTED"

func TestLive(t *testing.T) {
	cluster := testcluster.Start(t)
	shell := cluster.Shell()
	shell.Bash(t, `
		helm install leaky testdata/charts/leaky -n shop --create-namespace --set password=PLANTED-first-revision
		helm upgrade leaky testdata/charts/leaky -n shop --set password=PLANTED-value --description PLANTED-description
		helm install calm testdata/charts/calm -n blog --create-namespace
		HELM_DRIVER=configmap helm install mapped testdata/charts/calm -n shop
		kubectl create secret generic leaky-applied -n shop --from-literal=key=PLANTED-applied --dry-run=client -o yaml | kubectl apply -f -
		kubectl create role reader -n blog --verb=get,list --resource=secrets
		kubectl create rolebinding reader -n blog --role=reader --user=reader

		kubectl create namespace broken
		kubectl create secret generic sh.helm.release.v1.corrupt.v1 -n broken --type=helm.sh/release.v1 \
			--from-literal=release="$(printf '{"name": "PLANTED-record' | base64)"`)
	cluster.Settle(t)

	user := cluster.Observed(t)
	shell.Kubeconfig = user.Kubeconfig
	shell.Env = []string{"PATH=" + binDir + string(os.PathListSeparator) + shell.Bash(t, `printf %s "$PATH"`)}
	t.Run("transcripts", func(t *testing.T) { runTranscripts(t, "live", shell.Environ(t)) })

	// Only now does it count as a release: an unreadable one would make every overview above incomplete.
	cluster.Shell().Kubectl(t, "label", "secret", "sh.helm.release.v1.corrupt.v1", "-n", "broken", "owner=helm", "name=corrupt", "version=1")
	t.Run("an unreadable release is not passed over", func(t *testing.T) {
		got := shell.Try(t, programName, "uninstall", "--all", "-n", "broken")
		if got.Exit != 3 || !strings.Contains(got.Stdout+got.Stderr, "corrupt") {
			t.Errorf("%+v, want exit 3 and the release's name", got)
		}
	})
	t.Run("no secret comes out", func(t *testing.T) { testNoSecretComesOut(t, shell) })
	user.AssertOnlyRead(t)
}

func testNoSecretComesOut(t *testing.T, shell testcluster.Shell) {
	if !holdsPlanted(shell.Kubectl(t, "get", "secret", "leaky", "-n", "shop", "-o", "jsonpath={.data}")) {
		t.Fatal("the search misses a secret in base64")
	}
	everyFormat := " --debug --save-snapshot snapshot.json"
	for _, format := range render.Formats() {
		everyFormat += " -o " + string(format) + "=report." + string(format)
	}
	for args, exit := range map[string]int{
		"uninstall leaky -n shop": 2,
		"uninstall leaky -n shop --why secret/leaky --why job/leaky-cleanup --why deploy/leaky": 2,
		"uninstall -A":                2,
		"delete namespace/shop":       2,
		"uninstall corrupt -n broken": 1,
		"uninstall gone -n shop":      1,
		"uninstall leaky -n shop --as nobody --token PLANTED-token": 1,
		"uninstall leaky -n shop --tokn=PLANTED-token":              1,
	} {
		shell.Dir = t.TempDir()
		got := shell.Try(t, programName, strings.Fields(args+everyFormat)...)
		texts := map[string]string{"stdout": got.Stdout, "stderr": got.Stderr}
		files, _ := filepath.Glob(filepath.Join(shell.Dir, "*"))
		for _, file := range files {
			texts[filepath.Base(file)] = readFile(t, file)
		}
		if got.Exit != exit || exit != 1 && len(files) != len(render.Formats())+1 {
			t.Errorf("%s: exit %d with %d files, want exit %d\n%s", args, got.Exit, len(files), exit, got.Stderr)
		}
		for name, text := range texts {
			if holdsPlanted(text) {
				t.Errorf("%s: %s holds a secret", args, name)
			}
		}
	}
}

// holdsPlanted looks for the word in any letter case, and in base64 at each of the three offsets.
func holdsPlanted(text string) bool {
	for skip := range 3 {
		if strings.Contains(text, base64.StdEncoding.EncodeToString([]byte((planted + "-")[skip:skip+6]))) {
			return true
		}
	}
	return strings.Contains(strings.ToUpper(text), planted)
}
