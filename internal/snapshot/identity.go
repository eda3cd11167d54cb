package snapshot

import (
	"cmp"
	"strings"
)

// GroupKind names a type. Kinds repeat across groups, so a kind alone is never a key.
type GroupKind struct {
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind"`
}

// Named is the identity of one object of this type.
func (gk GroupKind) Named(namespace, name string) ID {
	return ID{GroupKind: gk, Namespace: namespace, Name: name}
}

// ID names an object, whatever version it is served in.
type ID struct {
	GroupKind
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Path is "namespace/name", or the name alone at cluster scope.
func (id ID) Path() string {
	if id.Namespace == "" {
		return id.Name
	}
	return id.Namespace + "/" + id.Name
}

// String is the form used in sentences: "Broker shop/orders".
func (id ID) String() string { return id.Kind + " " + id.Path() }

// Compare orders identities by kind, group, namespace and name.
func (id ID) Compare(other ID) int {
	if c := cmp.Or(strings.Compare(id.Kind, other.Kind), strings.Compare(id.Group, other.Group)); c != 0 {
		return c
	}
	return cmp.Or(strings.Compare(id.Namespace, other.Namespace), strings.Compare(id.Name, other.Name))
}

// SplitAPIVersion splits "apps/v1" into its group and version.
func SplitAPIVersion(apiVersion string) (group, version string) {
	if group, version, found := strings.Cut(apiVersion, "/"); found {
		return group, version
	}
	return "", apiVersion
}

// JoinAPIVersion is the inverse of SplitAPIVersion.
func JoinAPIVersion(group, version string) string {
	if group == "" {
		return version
	}
	return group + "/" + version
}
