package cmd

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var update = flag.Bool("update", false, "rewrite the generated pages and the transcripts' expected files")

// binDir holds the real program, for what only a process shows: signals, pipes, terminals and its own name.
var binDir string

func TestMain(m *testing.M) {
	if err := withProgram(func() { m.Run() }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withProgram(run func()) (err error) {
	if binDir, err = os.MkdirTemp("", "audit-test"); err != nil {
		return err
	}
	defer os.RemoveAll(binDir)
	build := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-ldflags=-s -X main.version=1.2.3", "-o", binDir, "..")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", build, err, output)
	}
	run()
	return nil
}

// result is how a run in this process ended.
type result struct {
	code           int
	stdout, stderr string
}

// inProcess runs the program with nothing of the real environment but what the Process names.
func inProcess(t *testing.T, process Process, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	process.Args = append([]string{programName}, args...)
	process.Stdin, process.Stdout, process.Stderr, process.Now = strings.NewReader(""), &stdout, &stderr, time.Now
	code := Run(t.Context(), process)
	return result{code, stdout.String(), stderr.String()}
}

// recording is the path of a scenario's snapshot.
func recording(t *testing.T, scenario string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "testdata", "scenarios", scenario, "snapshot.json.gz"))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path, mode := filepath.Join(dir, name), os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
