package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/audit/audit/internal/report"
)

// followStuckAdvice runs the first way out of the first cause, again and again, until nothing hangs.
func followStuckAdvice(t *testing.T, s *Scenario, stage *Stage, program string, truth *Truth) {
	t.Helper()
	const mostRounds = 8
	for round := range mostRounds {
		args := []string{"stuck", "-A", "--helm-version", string(s.Helm), "-o", "json"}
		if s.LooksBusy {
			args = append(args, "--snapshot", snapshotAnHourLater(t, stage, program))
		}
		got := stage.Shell.Try(t, program, args...)
		r, err := report.Read(strings.NewReader(got.Stdout))
		if err != nil {
			t.Fatalf("no report (%v): %+v", err, got)
		}
		complain(t, JudgeReferences(r))
		var hanging, listed []string
		for uid, o := range stage.Cluster.ListObjects(t) {
			if o.Terminating {
				hanging = append(hanging, uid+" "+o.Label)
			}
		}
		for _, o := range r.Objects {
			if o.Fate == report.Stuck {
				listed = append(listed, o.UID+" "+o.Kind+"/"+o.Path())
			}
		}
		if diff := cmp.Diff(slices.Sorted(slices.Values(hanging)), slices.Sorted(slices.Values(listed))); diff != "" {
			t.Fatalf("in round %d, audit stuck is wrong (-terminating +listed):\n%s", round, diff)
		}
		if (got.Exit == 2) != (len(r.Findings) > 0) || len(hanging) > 0 && len(r.Findings) == 0 {
			t.Fatalf("exit %d, with %d findings on %q", got.Exit, len(r.Findings), hanging)
		}
		if len(r.Findings) == 0 {
			return
		}
		remedy := r.Findings[0].Remedy.String()
		t.Logf("%s\n%s", r.Findings[0].Message, remedy)
		volumes := undeletedVolumes(t, stage)
		stage.Shell.Bash(t, firstWayOut(t, remedy))
		if after := stage.Observe(t, truth.Outcome); !cmp.Equal(after.Data, truth.Data) {
			t.Fatalf("the advice has erased files: %+v", after.Data)
		}
		if now := undeletedVolumes(t, stage); now != volumes {
			t.Fatalf("the advice has deleted a volume: %q, then %q", volumes, now)
		}
	}
	t.Errorf("something still hangs after %d rounds", mostRounds)
}

// snapshotAnHourLater saves waiting until a deletion has taken too long to be still at work.
func snapshotAnHourLater(t *testing.T, stage *Stage, program string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "snapshot.json")
	stage.Shell.Run(t, program, "stuck", "-A", "--fail-on", "never", "--save-snapshot", path)
	text, err := os.ReadFile(path)
	must(t, err)
	var fields map[string]any
	must(t, json.Unmarshal(text, &fields))
	fields["takenAt"] = time.Now().Add(time.Hour)
	text, err = json.Marshal(fields)
	must(t, err)
	must(t, os.WriteFile(path, text, 0o600))
	return path
}

func undeletedVolumes(t *testing.T, stage *Stage) string {
	t.Helper()
	return stage.Shell.Kubectl(t, "get", "pv", "-o", "go-template={{range .items}}{{if not .metadata.deletionTimestamp}}{{.metadata.name}} {{end}}{{end}}")
}

func firstWayOut(t *testing.T, remedy string) (commands string) {
	t.Helper()
	for line := range strings.Lines(remedy) {
		if strings.HasPrefix(line, "  ") {
			commands += line
		} else if commands != "" || strings.HasPrefix(line, "No way") {
			break
		}
	}
	if commands == "" {
		t.Fatal("no way out has a command")
	}
	return commands
}
