package release

import (
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/audit/audit/internal/extract"
	"github.com/audit/audit/internal/snapshot"
)

func withScripts(_ *extract.Extractor, _ string, hooks []hook, _ []document, _ extract.Reader) (all []snapshot.Hook) {
	for _, h := range hooks {
		all = append(all, h.reduced())
	}
	return all
}

func markGeneratedKeys(*helmrelease.Release, []document, []hook) {}
