package objectname

import (
	"testing"

	"github.com/audit/audit/internal/snapshot"
)

func TestMatches(t *testing.T) {
	claim := snapshot.GroupKind{Kind: "PersistentVolumeClaim"}
	role := snapshot.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}
	ours, theirs := snapshot.GroupKind{Group: "mq.example.com", Kind: "Broker"}, snapshot.GroupKind{Group: "other.example.com", Kind: "Broker"}
	types := []snapshot.Type{
		{GroupKind: claim, Resource: "persistentvolumeclaims", ShortNames: []string{"pvc"}},
		{GroupKind: ours, Resource: "brokers"},
		{GroupKind: theirs, Resource: "brokers"},
	}
	for _, c := range []struct {
		text string
		id   snapshot.ID
		want bool
	}{
		{"pvc/data-0", claim.Named("shop", "data-0"), true},
		{"pvc/data-0", claim.Named("bank", "data-0"), false},
		{"PVC/bank/data-0", claim.Named("bank", "data-0"), true},
		{"pvc/*/data-*", claim.Named("bank", "data-0"), true},
		{"pvc/data", claim.Named("shop", "data-0"), false},
		{"PersistentVolumeClaim shop/data-0", claim.Named("shop", "data-0"), true},
		{"brokers.mq.example.com/orders", ours.Named("shop", "orders"), true},
		{"brokers.mq.example.com/orders", theirs.Named("shop", "orders"), false},
		{"clusterrole/a b:[c", role.Named("", "a b:[c"), true},
	} {
		pattern, err := Parse(c.text)
		if err != nil {
			t.Fatal(err)
		}
		if got := pattern.In(types, "shop").Matches(c.id); got != c.want {
			t.Errorf("%q matches %v = %v, want %v", c.text, c.id, got, c.want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "orders", "pvc/", "/data", "pvc//data", "a/b/c/d"} {
		if pattern, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %v, want an error", text, pattern)
		}
	}
}
