package release

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/audit/audit/internal/input"
	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/read/extract"
	"github.com/audit/audit/internal/snapshot"
)

// revision is the outline of one record: which objects it had.
type revision struct {
	record  Record
	number  int
	objects []snapshot.Dropped
}

// readHistory outlines the records, one at a time, and sorts them by the revision that they state, as Helm does.
func readHistory(x *extract.Extractor, records []Record) (history []revision, broken []snapshot.ID, err error) {
	if len(records) == 1 {
		return []revision{{record: records[0]}}, nil, nil // There is nothing to sort or compare.
	}
	outliner := outliner{x: x, known: map[string][]snapshot.Document{}}
	for _, record := range records {
		// A helmrelease.Release without the chart and the values, which are half of it.
		var stored struct {
			Version  int                 `json:"version"`
			Info     *helmrelease.Info   `json:"info"`
			Manifest string              `json:"manifest"`
			Hooks    []*helmrelease.Hook `json:"hooks"`
		}
		err := decodeRecord(record.Payload, &stored)
		if errors.Is(err, errBroken) || err == nil && stored.Info == nil {
			broken = append(broken, record.ID)
			continue
		}
		r := revision{record: record, number: stored.Version}
		if err == nil {
			r.objects, err = outliner.objects(stored.Manifest, stored.Hooks)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("reading %s: %w", record.ID, err)
		}
		history = append(history, r)
	}
	slices.SortFunc(history, func(a, b revision) int {
		return cmp.Or(cmp.Compare(a.number, b.number), a.record.ID.Compare(b.record.ID))
	})
	return history, broken, nil
}

// outliner reads documents without their details. Most are the same in every revision, and are parsed once.
type outliner struct {
	x     *extract.Extractor
	known map[string][]snapshot.Document
}

func (o outliner) objects(manifest string, hooks []*helmrelease.Hook) ([]snapshot.Dropped, error) {
	if strings.Count(manifest, "\n---")+len(hooks) > maxDocuments {
		return nil, ErrTooLarge
	}
	p := withoutDetails(o.x)
	if err := p.budget.Check(manifest); err != nil {
		return nil, err
	}
	var objects []snapshot.Dropped
	add := func(stream, source string, isHook bool) error {
		for text := range input.SplitYAML(stream) {
			documents, err := o.read(p, text)
			if err != nil {
				return err
			}
			for _, d := range documents {
				d.Source = cmp.Or(source, sourceComment(text))
				objects = append(objects, snapshot.Dropped{Document: d, Hook: isHook})
			}
			if len(objects) > maxDocuments {
				return ErrTooLarge
			}
		}
		return nil
	}
	err := add(manifest, "", false)
	for _, h := range hooks {
		if err == nil && h != nil {
			err = add(h.Manifest, h.Path, true)
		}
	}
	return objects, err
}

func (o outliner) read(p *parser, text string) ([]snapshot.Document, error) {
	head := withoutBody(text)
	if known, found := o.known[head]; found {
		return known, nil
	}
	documents, err := p.readDocument(head, "")
	headSuffices := err == nil
	if !headSuffices {
		if documents, err = p.readDocument(text, ""); errors.Is(err, input.ErrYAMLTooLarge) {
			return nil, err
		}
	}
	var outlines []snapshot.Document
	for _, d := range documents {
		outlines = append(outlines, d.Document)
	}
	if headSuffices {
		o.known[head] = outlines
	}
	return outlines, nil
}

// withoutBody removes the large top-level blocks from a document, so that a CRD's schema is never parsed. Where that
// goes wrong (an alias into the body, a quoted text that is not indented), the rest does not parse.
func withoutBody(text string) string {
	var head strings.Builder
	inBody := false
	for line := range strings.Lines(text) {
		if !strings.ContainsAny(line[:1], " \t\r\n#-") {
			key, _, _ := strings.Cut(line, ":")
			inBody = slices.Contains([]string{"spec", "data", "binaryData", "stringData", "rules", "webhooks"}, key)
		}
		if !inBody {
			head.WriteString(line)
		}
	}
	return head.String()
}

// dropped lists what the earlier revisions had and r does not have, sorted by identity.
func dropped(r *snapshot.Release, earlier []revision) []snapshot.Dropped {
	identity := func(d snapshot.Document) snapshot.ID {
		id := d.Object.ID
		id.Namespace = cmp.Or(id.Namespace, r.InstalledIn)
		return id
	}
	seen := lists.Set[snapshot.ID]{}
	for _, d := range r.Manifest {
		seen.Add(identity(d))
	}
	for _, h := range r.Hooks {
		seen.Add(identity(h.Document))
	}
	var removed []snapshot.Dropped
	for _, revision := range slices.Backward(earlier) {
		for _, d := range revision.objects {
			if id := identity(d.Document); id.Name != "" && seen.Add(id) {
				d.Revision = revision.number
				removed = append(removed, d)
			}
		}
	}
	slices.SortFunc(removed, func(a, b snapshot.Dropped) int { return a.Object.Compare(b.Object.ID) })
	return removed
}
