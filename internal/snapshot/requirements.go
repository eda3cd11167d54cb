package snapshot

import (
	"encoding/json"
	"slices"
)

// ScanRequirements is what the description of one operator adds to the allow-list.
type ScanRequirements struct {
	// Annotations are keys to keep on any object.
	Annotations []string
	// Settings are flags and environment variables to keep of any container.
	Settings []Setting
	// Fields are read for all objects that they select, as soon as a deletion can reach an object that any operator's
	// requirements select. Such an operator may act anywhere, so the whole cluster is then listed.
	Fields []FieldProjection
	// Kinds are selected too, although none of their fields is needed.
	Kinds []GroupKind
	// Everywhere are kinds that can refer to any release. They are always listed in all namespaces, with their Fields.
	Everywhere []GroupKind
	// Uninstalls, if set, names the release that the operator uninstalls when one of its resources is deleted. The scan
	// loads it, from the Secret store, if that resource is a target.
	Uninstalls func(*Object) (ReleaseKey, bool)
	// Applications are kinds whose objects install charts without making a Helm release.
	Applications []GroupKind

	// Probes are the questions of a description in YAML.
	Probes []Probe
	// NeedsWideRead, if set, selects the objects for which it may act in another namespace, or by a setting.
	NeedsWideRead func(*Object) bool
	// Images are those whose version is kept.
	Images  []string
	Engines []Engine
}

// Setting asks for one flag or environment variable.
type Setting struct {
	// Name is a flag with its dashes, or a variable.
	Name string
	// OneOf is the closed set of values that may be kept; any other is stored as OtherValue. A variable needs it,
	// and is then also looked up in the Secret or ConfigMap that it comes from. A flag without it is kept as
	// written, without the credentials of any URL.
	OneOf []string
}

// Placeholders for the value of a Setting.
const (
	OtherValue  = "(other)"
	UnreadValue = "(unread)"
)

// FieldProjection asks for some fields of custom resources.
type FieldProjection struct {
	// Selects is given an object with its metadata only.
	Selects func(*Object) bool
	// Keep reduces the object's JSON to what goes into Details.Fields.
	Keep func(document []byte) (json.RawMessage, error)
}

// Selects reports whether the object is one of the operator's resources.
func (r *ScanRequirements) Selects(o *Object) bool {
	return slices.Contains(r.Kinds, o.GroupKind) ||
		slices.ContainsFunc(r.Fields, func(fields FieldProjection) bool { return fields.Selects(o) })
}

// Engine says how to recognise a program that stores data, and where it does.
type Engine struct {
	Name string
	// Names are those of its images and programs, besides Name. Settings are the flags and variables that move the data.
	Names, Settings, Directories []string
}
