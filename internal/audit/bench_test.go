package audit_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/audit/audit/internal/audit"
	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/snapshot"
	"github.com/audit/audit/internal/testsnapshot"
)

// growth is one way in which a cluster gets large.
type growth struct {
	name string
	// once builds what there is one of, and each the i-th of the many parts.
	once func(c *testsnapshot.Cluster)
	each func(c *testsnapshot.Cluster, i int)
	// ask returns a count to which each part adds at least one.
	ask func(b *testing.B, c *testsnapshot.Cluster) int
}

// BenchmarkRun has two sizes of each cluster, so that anything quadratic shows as a ratio far above 10.
func BenchmarkRun(b *testing.B) {
	for _, growth := range slices.Concat(clusterGrowths(), systemGrowths()) {
		for _, parts := range []int{1_000, 10_000} {
			b.Run(fmt.Sprint(growth.name, "/", parts), func(b *testing.B) {
				c := growth.build(parts)
				b.ReportAllocs()
				for b.Loop() {
					if got := growth.ask(b, c); got < parts {
						b.Fatalf("the answer holds %d, want at least %d", got, parts)
					}
				}
			})
		}
	}
}

func (g growth) build(parts int) *testsnapshot.Cluster {
	c := testsnapshot.New()
	if g.once != nil {
		g.once(c)
	}
	for i := range parts {
		g.each(c, i)
	}
	links.Sort(c.Objects)
	return c
}

func uninstallWeb(b *testing.B, c *testsnapshot.Cluster) int {
	return len(run(b, c, uninstall("web")).Objects)
}

func deleteOne(name string) func(*testing.B, *testsnapshot.Cluster) int {
	return func(b *testing.B, c *testsnapshot.Cluster) int {
		return len(run(b, c, audit.Request{Targets: []snapshot.ID{testsnapshot.ID(name)}}).Objects)
	}
}

func uninstallEach(b *testing.B, c *testsnapshot.Cluster) int {
	overview, err := audit.Each(c.Snapshot, audit.Request{})
	if err != nil {
		b.Fatal(err)
	}
	return len(overview.Reports)
}
