package render

import (
	"fmt"
	"io"

	"github.com/audit/audit/internal/render/view"
	"github.com/audit/audit/internal/render/wire"
	"github.com/audit/audit/internal/report"
)

// VerificationFormats lists the formats that Verification writes.
func VerificationFormats() []Format { return []Format{Table, Wide, JSON, YAML} }

// Verification writes v.
func Verification(w io.Writer, v *report.Verification, format Format, options Options) error {
	switch format {
	case Table, Wide:
		return options.page(w, format, func(limits view.Limits) view.Page { return view.Verification(v, limits) })
	case JSON:
		return wire.Verification(w, v, wire.JSON)
	case YAML:
		return wire.Verification(w, v, wire.YAML)
	}
	return fmt.Errorf("a verification cannot be written as %s", format)
}
