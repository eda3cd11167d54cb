package extract

import (
	"fmt"
	"testing"

	"github.com/audit/audit/internal/snapshot"
)

func TestOnlyEqualContainersShareAProcess(t *testing.T) {
	x := New([]snapshot.ScanRequirements{{Settings: []snapshot.Setting{{Name: "--watch"}}}})
	const own = "valueFrom: {fieldRef: {fieldPath: metadata.namespace}}"
	for _, c := range []struct{ namespace, argument, variable, want string }{
		{"a", "$(NS)", own, "a"},
		{"b", "$(NS)", own, "b"},
		{"b", "$(NS)", "value: c", "c"},
		{"b", "d", "value: c", "d"},
		{"a", "$(NS)", own, "a"},
	} {
		pod := reduce(t, x, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: %s},
  spec: {containers: [{command: [/manager], args: ["--watch=%s"], env: [{name: NS, %s}]}]}}`, c.namespace, c.argument, c.variable))
		if got := pod.Details.Pod.Containers[0].Settings["--watch"]; got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
