package plan_test

import (
	"encoding/json"
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/audit/audit/internal/cure/plan"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/test/cluster"
	"github.com/audit/audit/internal/test/e2e"
)

const scenarioRoot = "../../../testdata/scenarios"

// sample covers a hang that the plan avoids, a refusal, and a directory on a node that is really erased.
const sample = "finalizer-operator-goes,helm-hook-loses-account,karmada-hostpath"

var liveFlag = flag.String("live", sample, `the scenarios to purge live: "all", or names with commas between them`)

// uninstalls lists the scenarios that remove one release.
func uninstalls(t *testing.T) []*e2e.Scenario {
	t.Helper()
	all, err := e2e.LoadAll(scenarioRoot)
	must(t, err)
	return slices.DeleteFunc(all, func(s *e2e.Scenario) bool {
		return s.Command != report.CommandUninstall || len(s.Args) > 1 && !strings.HasPrefix(s.Args[1], "-")
	})
}

// checkRefusals wants one refusal for each text of the scenario's "planRefusals", in their order.
func checkRefusals(t *testing.T, s *e2e.Scenario, p *plan.Plan) {
	t.Helper()
	if !slices.EqualFunc(p.Refusals, s.PlanRefusals, func(refusal plan.Remark, want string) bool {
		return strings.Contains(refusal.Message+" "+strings.Join(refusal.Details, " "), want)
	}) {
		t.Fatalf("the refusals are %q, but case.json expects %q", p.Refusals, s.PlanRefusals)
	}
}

func TestScenariosAreRefusedOnlyAsExpected(t *testing.T) {
	for _, s := range uninstalls(t) {
		t.Run(s.Name, func(t *testing.T) {
			recording, err := s.Recording()
			must(t, err)
			p, err := plan.Make(recording.Snapshot, request(t, recording.Releases[0], "purge erase-data delete-others allow-gitops helm="+string(s.Helm)))
			must(t, err)
			checkRefusals(t, s, p)
		})
	}
}

// Each scenario's fullest plan is refused as expected, or runs twice without a hang and without harm to a bystander.
func TestScenariosLive(t *testing.T) {
	for _, s := range liveScenarios(t) {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			stage := s.SetUp(t)
			startControllers(t, s, stage)
			p := fullestPlan(t, s, stage)
			if checkRefusals(t, s, p); len(p.Refusals) > 0 {
				return
			}
			steps, _, _ := strings.Cut(p.Script, "\n}\n")
			t.Log(steps)
			script := writeFile(t, "plan.sh", p.Script)
			stage.Shell.Run(t, "bash", script)
			stage.Shell.Run(t, "bash", script)
			checkPurge(t, s, stage.Observe(t, report.Succeeds))
		})
	}
}

// startControllers adds the stand-ins that a scenario lacks, because its plain uninstall never lets them act.
func startControllers(t *testing.T, s *e2e.Scenario, stage *e2e.Stage) {
	t.Helper()
	switch s.Name {
	case "namespace-takes-operator":
		stage.Cluster.Operator(t, "jobs/queue-operator", "jobs.example.com/v1/queues", "jobs.example.com/drain")
	case "emqx-instances":
		stage.Cluster.Operator(t, "emqx-operator-system/emqx-operator-controller-manager", "apps.emqx.io/v2beta1/rebalances", "apps.emqx.io/finalizer")
	case "operand-clears-finalizer":
		stage.Cluster.Operator(t, "events/main-topics", "stream.example.com/v1/topics", "stream.example.com/topic-operator")
	case "own-csi-driver":
		stage.Shell.Kubectl(t, "label", "pods", "--all", "-n", "identity", cluster.InertLabel+"-")
	}
}

func liveScenarios(t *testing.T) []*e2e.Scenario {
	t.Helper()
	names := strings.Split(*liveFlag, ",")
	chosen := slices.DeleteFunc(uninstalls(t), func(s *e2e.Scenario) bool { return *liveFlag != "all" && !slices.Contains(names, s.Name) })
	// "make e2e" may name a scenario that has no plan, but the sample must not shrink unnoticed.
	if *liveFlag == sample && len(chosen) != len(names) {
		t.Fatalf("only %d of %q remove one release", len(chosen), names)
	}
	return chosen
}

func fullestPlan(t *testing.T, s *e2e.Scenario, stage *e2e.Stage) *plan.Plan {
	t.Helper()
	args := []string{"plan", s.Args[0], "--helm-version", string(s.Helm), "--purge", "--erase-data", "--delete-others", "--allow-gitops"}
	args = append(args, "--timeout", "90s", "-o", "json")
	if at := slices.Index(s.Args, "-n"); at >= 0 {
		args = append(args, s.Args[at:at+2]...)
	}
	got, p := run(t, stage.Shell.Environ(t), args...), &plan.Plan{}
	if err := json.Unmarshal([]byte(got.Stdout), p); err != nil || (got.Exit == 0) != (len(p.Refusals) == 0) {
		t.Fatalf("%v: %+v", err, got)
	}
	return p
}

func checkPurge(t *testing.T, s *e2e.Scenario, truth *e2e.Truth) {
	t.Helper()
	for _, o := range truth.Objects {
		bystander := s.Unrelated.Match(o.Label) || o.Stock && !s.Deleted.Match(o.Label)
		if o.Fate == report.Stuck || bystander && o.Fate != report.Kept || s.Stuck.Match(o.Label) && o.Fate != report.Deleted {
			t.Errorf("%s is %s", o.Label, o.Fate)
		}
	}
	// Where containers run, the files that the scenario's "data" names are erased, and no others.
	for _, files := range truth.Data {
		_, pvc, _ := strings.Cut(files.Claim, "/")
		named := slices.ContainsFunc(s.Data, func(entry e2e.Subset) bool { return entry["claim"] == pvc || entry["path"] == files.HostPath })
		if files.EmptyDir == "" && named != (files.Fate == report.Destroyed) {
			t.Errorf("the fate of %s is %s", files, files.Fate)
		}
	}
}
