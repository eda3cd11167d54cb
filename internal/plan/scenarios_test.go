package plan_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/audit/audit/internal/e2e"
	"github.com/audit/audit/internal/report"
)

const scenarioRoot = "../../testdata/scenarios"

var liveFlag = flag.String("live", "", `the scenarios to purge live: "all", or names with commas between them`)

// uninstalls lists the scenarios that remove one release.
func uninstalls(t *testing.T) []*e2e.Scenario {
	t.Helper()
	all, err := e2e.LoadAll(scenarioRoot)
	must(t, err)
	return slices.DeleteFunc(all, func(s *e2e.Scenario) bool {
		return s.Command != report.CommandUninstall || len(s.Args) > 1 && !strings.HasPrefix(s.Args[1], "-")
	})
}

// Each scenario's fullest plan runs, twice, without a hang and without harm to a bystander. Only where the plain
// uninstall goes wrong may it be refused.
func TestScenariosLive(t *testing.T) {
	if *liveFlag == "" {
		t.Skip(`"make e2e-plan" runs this`)
	}
	for _, s := range uninstalls(t) {
		if *liveFlag != "all" && !slices.Contains(strings.Split(*liveFlag, ","), s.Name) {
			continue
		}
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			stage := s.SetUp(t)
			if s.Name == "emqx-instances" {
				// Its plain uninstall never lets the operator act, so the scenario has no stand-in for it.
				stage.Cluster.Operator(t, "emqx-operator-system/emqx-operator-controller-manager", "apps.emqx.io/v2beta1/rebalances", "apps.emqx.io/finalizer")
			}
			args := []string{"plan", s.Args[0], "--helm-version", string(s.Helm), "--purge", "--erase-data", "--allow-gitops", "--timeout", "90s"}
			if at := slices.Index(s.Args, "-n"); at >= 0 {
				args = append(args, s.Args[at:at+2]...)
			}
			got := run(t, stage.Shell.Environ(t), args...)
			troubled := len(s.Stuck) > 0 || s.Outcome == report.Fails || s.MayBeIncomplete
			if got.Exit == 2 && got.Stdout == "" && troubled {
				t.Skipf("refused:\n%s", got.Stderr)
			} else if got.Exit != 0 {
				t.Fatalf("%+v", got)
			}
			steps, _, _ := strings.Cut(got.Stdout, "\n}\n")
			t.Log(steps)
			script := writeFile(t, "plan.sh", got.Stdout)
			stage.Shell.Run(t, "bash", script)
			stage.Shell.Run(t, "bash", script)
			for _, o := range stage.Observe(t, report.Succeeds).Objects {
				bystander := s.Unrelated.Match(o.Label) || o.Stock && !s.Deleted.Match(o.Label)
				if o.Fate == report.Stuck || bystander && o.Fate != report.Kept || s.Stuck.Match(o.Label) && o.Fate != report.Deleted {
					t.Errorf("%s is %s", o.Label, o.Fate)
				}
			}
		})
	}
}
