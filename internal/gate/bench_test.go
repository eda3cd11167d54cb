package gate

import (
	"fmt"
	"testing"

	"github.com/audit/audit/internal/objectname"
	"github.com/audit/audit/internal/report"
)

// BenchmarkApply has a waiver for each object, in two sizes, so that anything quadratic shows as a ratio far above 10.
func BenchmarkApply(b *testing.B) {
	for _, shape := range []string{"one finding", "a finding each", "expired"} {
		for _, n := range []int{500, 5_000} {
			b.Run(fmt.Sprint(shape, "/", n), func(b *testing.B) {
				r, all := &report.Report{Complete: true}, report.Finding{Rule: crdRule, Severity: report.Critical}
				var policy Policy
				for i := range n {
					name := fmt.Sprint("broker-", i)
					waiver := Waiver{Rule: crdRule, Reason: name, Object: &objectname.Pattern{Type: "Broker", Namespace: "shop", Name: name}}
					if shape == "expired" {
						waiver.Expires = day("2020-01-01")
					}
					policy.Waivers, all.Objects = append(policy.Waivers, waiver), append(all.Objects, name)
					r.Objects = append(r.Objects, report.Object{UID: name, APIVersion: "mq.example.com/v1", Kind: "Broker", Namespace: "shop", Name: name})
					r.Findings = append(r.Findings, report.Finding{Rule: crdRule, Severity: report.Critical, Subject: "Broker shop/" + name, Objects: []string{name}})
				}
				if shape == "one finding" {
					r.Findings = []report.Finding{all}
				}
				b.ReportAllocs()
				for b.Loop() {
					r.Notes = nil
					if policy.Apply(r, facts()); policy.Judge(r).Code != ExitOK && len(r.Notes) != n {
						b.Fatal("the findings are neither waived, nor noted as expired")
					}
				}
			})
		}
	}
}
