package report

import (
	"fmt"
	"strings"

	"github.com/audit/audit/internal/phrase"
)

// Gap is something that could not be read.
type Gap struct {
	// Resource is "secrets", "brokers.mq.example.com", or "GROUP/VERSION" where discovery failed.
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// Except lists the namespaces in which it was read all the same.
	Except []string `json:"except,omitempty"`
	// Reason is "forbidden", "unavailable", "failed" or "corrupt".
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// CouldHide is the gravest finding that the gap could hide. A harmless gap has none.
	CouldHide Severity `json:"couldHide,omitempty"`
	// Needs is the RBAC rule that closes a forbidden gap.
	Needs *AccessRule `json:"needs,omitempty"`
}

// AccessRule is an RBAC rule, in the spelling of a Role.
type AccessRule struct {
	APIGroups []string `json:"apiGroups"`
	Resources []string `json:"resources"`
	Verbs     []string `json:"verbs"`
}

// AddGap lists a gap, which makes the report incomplete if it could hide a critical finding.
func (r *Report) AddGap(gap Gap) {
	r.Gaps, r.Complete = append(r.Gaps, gap), r.Complete && gap.CouldHide != Critical
}

// Subject says what the gap is of: "secrets outside shop".
func (g *Gap) Subject() string {
	subject := strings.TrimSpace(g.Resource + " " + g.Name)
	if g.Namespace != "" {
		subject += " in " + g.Namespace
	}
	if len(g.Except) > 0 {
		subject += " outside " + phrase.List(g.Except, 3)
	}
	return subject
}

// Cause says why it was not read, and which right would close it.
func (g *Gap) Cause() string {
	switch {
	case g.Needs != nil:
		return fmt.Sprintf(`%s; needs %s on %s in API group "%s"`,
			g.Reason, strings.Join(g.Needs.Verbs, ", "), strings.Join(g.Needs.Resources, ", "), strings.Join(g.Needs.APIGroups, `", "`))
	case g.Message != "":
		return g.Reason + ": " + g.Message
	}
	return g.Reason
}
