package cleanup

import (
	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/predict/graph"
	"github.com/audit/audit/internal/predict/infer"
	"github.com/audit/audit/internal/predict/remedy"
	"github.com/audit/audit/internal/predict/simulate"
	"github.com/audit/audit/internal/report"
)

// Assessment is what an operator's Assess reads, and the Effects to which it adds.
type Assessment struct {
	Graph   *graph.Graph
	Fates   *simulate.Fates
	Guesses *infer.Guesses
	remedy.Writer
	Effects

	// affected lists, in order, the objects that the deletion affects, and those that lose the controller of a finalizer.
	affected       []*Object
	affectedByKind [][]*Object
	// reportedValues are the objects whose unknown annotation value has been reported.
	reportedValues lists.Set[*Object]
	// notedUnknown are those of which a note says that a setting is not known.
	notedUnknown lists.Set[*Object]
}

// Effects is what the operators add to a report. The rules turn each list into findings.
type Effects struct {
	External []External
	// Ignored are settings that are meant to keep or order something, and do not.
	Ignored []Remark
	// Shared are objects that an agent deletes although others depend on them.
	Shared []Remark
	// GitOps are controllers that will put a release, or a deleted object, back.
	GitOps []Remark
	// Reinstall is what the next install finds or triggers, beyond what holds for any chart.
	Reinstall []Remark
	// Notes say what an operator does that the report cannot show.
	Notes []report.Note
}

// External is something outside the cluster whose fate the deletion decides, or that it leaves unmanaged.
type External struct {
	// External's Object is filled in from Holder.
	report.External
	// Holder is the object of this cluster that stands for it.
	Holder *Object
	// Replaceable lowers its destruction to a warning, as for a load balancer.
	Replaceable bool
	// InCluster is true for the contents of a volume, such as a database.
	InCluster bool
	// Managed is set where the holder likely stays with its operator, so that nothing is orphaned.
	Managed bool
	// Remedy says how to keep it if it is destroyed, or what to do with it if it stays. One finding holds the entries of
	// one System and fate, and merges their remedies.
	Remedy report.Remedy
}

// Remark is the content of one finding.
type Remark struct {
	// Subject is the root cause, if it is an object of this cluster.
	Subject *Object
	// Summary is a clause for the top of the report. The rule has one for remarks without it.
	Summary string
	Message string
	Details []string
	// Objects are affected or left behind; they become part of the report.
	Objects []*Object
	Remedy  report.Remedy
}
