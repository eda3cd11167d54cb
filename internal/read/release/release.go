// Package release reads Helm's stored records and rendered charts into the snapshot's model.
//
// Values, templates and Secret data do not leave this package, and no error quotes them.
package release

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/audit/audit/internal/lists"
	"github.com/audit/audit/internal/read/extract"
	"github.com/audit/audit/internal/snapshot"
)

// Record is one stored revision.
type Record struct {
	ID snapshot.ID
	// Payload is the value of the key "release", after the Secret's own base64.
	Payload []byte
}

// errUnreadable means that no record of a release can be decoded, so Helm finds no such release.
var errUnreadable = errors.New("none of its records can be decoded")

// Load reads the highest revision that can be decoded, and what earlier ones add. Like Helm, it skips a record that
// cannot be decoded. One that is too large is an error, since Helm would act on it.
func Load(
	x *extract.Extractor, key snapshot.ReleaseKey, store snapshot.Store, records []Record, read extract.Reader,
) (*snapshot.Release, error) {
	history, broken, err := readHistory(x, records)
	if err != nil {
		return nil, fmt.Errorf("release %s: %w", key, err)
	}
	for len(history) > 0 {
		last, earlier := history[len(history)-1], history[:len(history)-1]
		var stored helmrelease.Release
		err := decodeRecord(last.record.Payload, &stored)
		if errors.Is(err, errBroken) || err == nil && stored.Info == nil {
			history, broken = earlier, append(broken, last.record.ID)
			continue
		}
		var r *snapshot.Release
		if err == nil {
			r, err = convert(x, key, &stored, read)
		}
		if err != nil {
			return nil, fmt.Errorf("release %s: reading %s: %w", key, last.record.ID, err)
		}
		r.Store = store
		for _, revision := range history {
			r.Records = append(r.Records, revision.record.ID)
		}
		slices.SortFunc(broken, snapshot.ID.Compare)
		r.BrokenRecords = broken
		r.Dropped = dropped(r, earlier)
		return r, nil
	}
	return nil, fmt.Errorf("release %s: %w", key, errUnreadable)
}

// FromHelm reads a release that is in memory, such as a rendered chart. It has no records.
func FromHelm(x *extract.Extractor, rendered *helmrelease.Release, read extract.Reader) (*snapshot.Release, error) {
	key := snapshot.ReleaseKey{Namespace: rendered.Namespace, Name: rendered.Name}
	r, err := convert(x, key, rendered, read)
	if err != nil {
		return nil, fmt.Errorf("release %s: %w", key, err)
	}
	return r, nil
}

func convert(
	x *extract.Extractor, key snapshot.ReleaseKey, stored *helmrelease.Release, read extract.Reader,
) (*snapshot.Release, error) {
	r := &snapshot.Release{
		ReleaseKey: key, InstalledIn: cmp.Or(stored.Namespace, key.Namespace), Store: snapshot.SecretStore,
		Revision: stored.Version, Records: []snapshot.ID{}, Manifest: []snapshot.Document{},
	}
	if info := stored.Info; info != nil {
		r.Status, r.FirstDeployed = info.Status.String(), info.FirstDeployed.Time.UTC()
	}
	source := cmp.Or(stored.Chart, &chart.Chart{})
	if source.Metadata != nil {
		r.ChartName, r.ChartVersion = source.Metadata.Name, source.Metadata.Version
	}

	p := withDetails(x)
	manifest, err := p.readManifest(stored.Manifest)
	if err != nil {
		return nil, err
	}
	r.ManifestError = manifest.problem
	hooks, err := p.readHooks(stored.Hooks)
	if err != nil {
		return nil, err
	}
	if r.CRDFolder, err = p.readCRDFolder(source); err != nil {
		return nil, err
	}

	for _, d := range manifest.documents {
		if d.isHook {
			// A post-renderer can put one here. Helm then neither runs nor deletes it.
			r.Hooks = append(r.Hooks, snapshot.Hook{Document: d.Document, Events: []string{}})
		} else {
			r.Manifest = append(r.Manifest, d.Document)
		}
	}
	r.Hooks = append(r.Hooks, withScripts(x, key.Namespace, hooks, manifest.documents, read, newProgramNames(stored))...)
	setGeneratedKeys(stored, manifest.documents, hooks)
	r.Subcharts = subcharts(source, r)
	return r, nil
}

func subcharts(source *chart.Chart, r *snapshot.Release) []string {
	names := lists.Set[string]{}
	if source.Metadata != nil {
		for _, dependency := range source.Metadata.Dependencies {
			if dependency != nil {
				names.Add(cmp.Or(dependency.Alias, dependency.Name))
			}
		}
	}
	addFrom := func(path string) {
		// "top/charts/sub/charts/subsub/templates/x.yaml"
		for parts := strings.Split(path, "/"); len(parts) > 3 && parts[1] == "charts"; parts = parts[2:] {
			names.Add(parts[2])
		}
	}
	for _, d := range slices.Concat(r.Manifest, r.CRDFolder) {
		addFrom(d.Source)
	}
	for _, h := range r.Hooks {
		addFrom(h.Source)
	}
	return slices.Sorted(maps.Keys(names))
}
