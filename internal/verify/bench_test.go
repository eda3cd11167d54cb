package verify_test

import (
	"fmt"
	"testing"

	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
	"github.com/audit/audit/internal/testsnapshot"
	"github.com/audit/audit/internal/verify"
)

// BenchmarkCompare has two sizes, so that anything quadratic shows as a ratio far above 10.
func BenchmarkCompare(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			c, r := testsnapshot.New(), saved()
			for i := range n {
				o := c.Add(fmt.Sprintf("ConfigMap team-%d/app-%d", i/100, i))
				r.Objects = append(r.Objects, predicted(o.UID, o.UID, report.Deleted, report.ReasonManifest))
				if i%100 == 0 {
					closed := fmt.Sprint("closed-", i)
					c.Gaps = append(c.Gaps, snapshot.Gap{GroupKind: snapshot.ConfigMapKind, Namespace: closed, Reason: snapshot.GapForbidden})
					r.Objects = append(r.Objects, predicted("ConfigMap "+closed+"/hook-", "", report.Kept, report.ReasonHook))
				}
			}
			b.ReportAllocs()
			for b.Loop() {
				if v, err := verify.Compare(r, c.Snapshot); err != nil || v.Summary.Differences != n || v.Summary.Unknown != n/100 {
					b.Fatalf("want %d differences, and a hundredth as many unknown: %v", n, err)
				}
			}
		})
	}
}
