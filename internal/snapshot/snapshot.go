// Package snapshot is the model of what was read from a cluster, and its file.
//
// Its fields are the allow-list: what has no field here is never stored or printed. Everything after the scan is a
// pure function of a Snapshot, which nobody changes once it is made.
package snapshot

import (
	"slices"
	"strings"
	"time"
)

// FormatVersion is the version of the snapshot file that this program writes.
const FormatVersion = 1

// Snapshot is one reading of a cluster, or a rendered chart dressed as one.
type Snapshot struct {
	FormatVersion int       `json:"formatVersion"`
	TakenAt       time.Time `json:"takenAt"`
	Cluster       Cluster   `json:"cluster"`
	Scope         Scope     `json:"scope"`
	// Types is discovery's answer, sorted by group and kind.
	Types    []Type     `json:"types"`
	Releases []*Release `json:"releases"`
	// Objects holds each UID once, sorted by ID. Events are left out.
	Objects []*Object `json:"objects"`
	Gaps    []Gap     `json:"gaps"`
}

// Cluster says where a snapshot was taken.
type Cluster struct {
	Context string `json:"context"`
	// Version has no leading "v": "1.34.3", "1.33.1-eks-1".
	Version string `json:"version"`
	// UID is that of the kube-system Namespace, which identifies a cluster. Empty if it could not be read.
	UID string `json:"uid,omitempty"`
}

// Scope says which questions a snapshot can answer.
type Scope struct {
	// Namespace is the one that was in effect, from -n or the context.
	Namespace string `json:"namespace,omitempty"`
	// Only is set when the releases can own nothing outside these namespaces. Elsewhere, only the kinds that can
	// refer to them were listed. That is no gap.
	Only []string `json:"only,omitempty"`
	// Targets are the objects that were named for deletion.
	Targets []ID `json:"targets,omitempty"`
	// All is true when the releases are all those of Namespace, and AllNamespaces when they are all of the cluster.
	All           bool `json:"all,omitempty"`
	AllNamespaces bool `json:"allNamespaces,omitempty"`
	// Everything is true when details were read for the whole cluster, so that any question can be answered.
	Everything bool `json:"everything,omitempty"`
	// Rendered is true when no cluster was read: the objects are those that a chart would make.
	Rendered bool `json:"rendered,omitempty"`
}

// Type is one served kind.
type Type struct {
	GroupKind
	// Resource is the plural.
	Resource   string   `json:"resource"`
	Singular   string   `json:"singular,omitempty"`
	ShortNames []string `json:"shortNames,omitempty"`
	// Versions are the served ones, the preferred first.
	Versions   []string `json:"versions"`
	Namespaced bool     `json:"namespaced,omitempty"`
	// Undeletable types lack the delete verb, so no cascade reaches their objects.
	Undeletable bool `json:"undeletable,omitempty"`
}

// GapReason is why something could not be read.
type GapReason string

// The reasons for a gap.
const (
	GapForbidden   GapReason = "forbidden"
	GapUnavailable GapReason = "unavailable"
	GapFailed      GapReason = "failed"
	// GapCorrupt is a release record that cannot be decoded.
	GapCorrupt GapReason = "corrupt"
)

// Gap is something that could not be read. It never means "nothing there".
type Gap struct {
	// Kind is empty when discovery failed for the whole of Group and Version.
	GroupKind
	Version  string `json:"version,omitempty"`
	Resource string `json:"resource,omitempty"`
	// Namespace confines the gap to one namespace, and Name to one object.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// Except lists the namespaces that were read although the cluster-wide list was not.
	Except []string `json:"except,omitempty"`
	// DetailsOnly is true when the objects' metadata was read, but not the rest.
	DetailsOnly bool      `json:"detailsOnly,omitempty"`
	Reason      GapReason `json:"reason"`
	// Message is one line, and holds nothing of any object's content.
	Message string `json:"message"`
}

// HoldsNothing reports whether the gap is in a metrics API, where nothing is stored.
func (g Gap) HoldsNothing() bool { return strings.HasSuffix(g.Group, "metrics.k8s.io") }

// CoversNamespace reports whether the gap extends to a namespace; "" stands for cluster scope.
func (g Gap) CoversNamespace(namespace string) bool {
	if g.Namespace != "" {
		return g.Namespace == namespace
	}
	return !slices.Contains(g.Except, namespace)
}

// Covers reports whether the gap could hide that object.
func (g Gap) Covers(id ID) bool {
	return g.Group == id.Group && (g.Kind == "" || g.Kind == id.Kind) &&
		(g.Name == "" || g.Name == id.Name) && g.CoversNamespace(id.Namespace)
}
