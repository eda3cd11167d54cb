//go:build unix

package bench

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/test/cluster"
)

var (
	objects  = flag.Int("objects", 20000, "how many objects to fill the cluster with")
	program  = flag.String("program", "../../../bin/audit", "the binary to measure")
	baseline = flag.String("baseline", "", "another binary, to be measured in turn with it")
)

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkCommands runs the floor and the program in turn, so that both meet the same load, and reports medians.
func BenchmarkCommands(b *testing.B) {
	if *objects < perNamespace {
		b.Fatalf("-objects must be at least %d", perNamespace)
	}
	_, err := os.Stat(*program)
	must(b, err)
	cluster := cluster.Start(b)
	nextChart := fill(b, cluster, *objects)

	measure(b, cluster, "small", "uninstall small -n small", 0, deletes(2))
	measure(b, cluster, "upgrade", "upgrade small "+nextChart+" -n small", 0, deletes(2))
	measure(b, cluster, "wide", "uninstall wide -n wide", 2, deletes(*objects/perNamespace*perNamespace/5))

	addReleases(b, cluster, *objects/perNamespace)
	addStuck(b, cluster)
	measure(b, cluster, "all", "uninstall -A", 2, func(output string) error {
		var overview struct{ Reports []struct{ Complete bool } }
		if err := json.Unmarshal([]byte(output), &overview); err != nil || len(overview.Reports) != releases {
			return errors.Join(err, fmt.Errorf("%d reports, want %d", len(overview.Reports), releases))
		}
		if slices.Contains(overview.Reports, struct{ Complete bool }{false}) {
			return errors.New("a report is not complete")
		}
		return nil
	})
	measure(b, cluster, "stuck", "stuck -A", 2, func(output string) error {
		result, err := report.Read(strings.NewReader(output))
		if err == nil && (!result.Complete || result.Summary.Stuck != stuckObjects) {
			err = fmt.Errorf("complete is %t, with %d stuck of %d", result.Complete, result.Summary.Stuck, stuckObjects)
		}
		return err
	})
}

func deletes(least int) func(output string) error {
	return func(output string) error {
		result, err := report.Read(strings.NewReader(output))
		if err == nil && (!result.Complete || result.Summary.Deleted < least) {
			err = fmt.Errorf("complete is %t, with %d deleted of at least %d", result.Complete, result.Summary.Deleted, least)
		}
		return err
	}
}

func measure(b *testing.B, cluster *cluster.Cluster, name, command string, exit int, check func(output string) error) {
	b.Run(name, func(b *testing.B) {
		// Speed counts only with the right answer. This run also warms the server up.
		must(b, check(run(b, cluster, *program, command, exit, "-o", "json").Output))

		var floors, walls, ratios, peaks, changes []float64
		order := rand.New(rand.NewPCG(1, 1))
		for b.Loop() {
			var least float64
			var cost reading
			both := []func(){
				func() { least = floor(b, cluster.Config).Seconds() },
				func() { cost = run(b, cluster, *program, command, exit) },
			}
			// In a fixed order, the API server's garbage collections tend to fall on the same one each time.
			first := order.IntN(2)
			both[first]()
			both[1-first]()
			if *baseline != "" {
				changes = append(changes, cost.Wall.Seconds()/run(b, cluster, *baseline, command, exit).Wall.Seconds())
			}
			floors, walls = append(floors, least), append(walls, cost.Wall.Seconds())
			ratios, peaks = append(ratios, cost.Wall.Seconds()/least), append(peaks, cost.PeakMiB)
		}
		b.ReportMetric(0, "ns/op") // It would be the sum of both.
		b.ReportMetric(median(floors), "floor-s")
		b.ReportMetric(median(walls), "audit-s")
		b.ReportMetric(median(ratios), "audit/floor")
		b.ReportMetric(slices.Max(peaks), "peak-MiB")
		if len(changes) > 0 {
			b.ReportMetric(median(changes), "audit/baseline")
		}
	})
}

func run(b *testing.B, cluster *cluster.Cluster, program, command string, wantExit int, flags ...string) (cost reading) {
	b.Helper()
	self, err := os.Executable()
	must(b, err)
	shell := cluster.Shell()
	shell.Env = []string{meterVariable + "=1"}
	result := shell.Try(b, self, slices.Concat([]string{program}, strings.Fields(command), flags)...)
	if err := json.Unmarshal([]byte(result.Stdout), &cost); err != nil || cost.Exit != wantExit {
		b.Fatalf("exit %d, want %d: %v\n%s", cost.Exit, wantExit, err, result.Stderr)
	}
	return cost
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
