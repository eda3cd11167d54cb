package cmd

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/audit/audit/internal/render"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
	"github.com/audit/audit/internal/suggest"
)

// explainObjects answers --why. It spells each kind out, because only the snapshot knows a cluster's short names.
func explainObjects(w io.Writer, queries []string, r *report.Report, types []snapshot.Type, options render.Options) error {
	for i, query := range queries {
		kind, path, _ := strings.Cut(strings.TrimSpace(query), "/")
		found, err := findType(types, kind)
		reported := slices.ContainsFunc(r.Objects, func(o report.Object) bool { return strings.EqualFold(o.Kind, kind) })
		switch {
		case reported:
		case err != nil:
			return fmt.Errorf("--why: %w", err)
		default:
			kind = strings.TrimSuffix(found.Kind+"."+found.Group, ".")
		}
		if i > 0 {
			if _, err := fmt.Fprintln(w); err != nil {
				return err
			}
		}
		if err := render.Why(w, r, kind+"/"+path, options); err != nil {
			return err
		}
	}
	return nil
}

// findType resolves a kind as kubectl does, or suggests one.
func findType(types []snapshot.Type, name string) (snapshot.Type, error) {
	if found, served := snapshot.FindType(types, name); served {
		return found, nil
	}
	var kinds []string
	for _, t := range types {
		kinds = append(kinds, t.Kind)
	}
	return snapshot.Type{}, suggest.Unknown("kind", name, kinds)
}
