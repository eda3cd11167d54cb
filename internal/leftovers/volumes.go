package leftovers

import (
	"regexp"

	"github.com/audit/audit/internal/links"
	"github.com/audit/audit/internal/report"
	"github.com/audit/audit/internal/snapshot"
)

var templateClaimName = regexp.MustCompile(`^.+-.+-[0-9]+$`)

// findClaims finds the claims of StatefulSets that are gone. They bear no marks, only their set's selector.
func (f *finder) findClaims() {
	wanted := map[*object]bool{}
	for _, set := range f.g.OfKind(snapshot.StatefulSetKind) {
		for _, mount := range f.g.Claims(set) {
			wanted[mount.Claim] = true
			if _, listed := f.found[set]; listed && mount.FromTemplate {
				f.follow(mount.Claim, set, report.ReasonClaimTemplate, "from a claim template of "+set.String())
			}
		}
	}
	unseenUsers := newBlindSpots(f.g, func(gap snapshot.Gap) bool {
		return gap.GroupKind == snapshot.PodKind || gap.GroupKind == snapshot.StatefulSetKind
	})
	for _, claim := range f.g.OfKind(snapshot.ClaimKind) {
		// The StatefulSet controller is a claim's only author; anyone else would show.
		if wanted[claim] || len(claim.Owners) > 0 || len(f.g.Mounters(claim)) > 0 || len(links.Authors(claim)) > 0 ||
			!templateClaimName.MatchString(claim.Name) || unseenUsers.in(claim.Namespace) {
			continue
		}
		key := snapshot.ReleaseKey{Namespace: claim.Namespace, Name: instanceOf(claim)}
		evidence := report.Likely.By("from a StatefulSet that is gone; labelled for release %s", key.Name)
		if key.Name == "" {
			evidence.Text = "from a StatefulSet that is gone; no label names its release"
		}
		if f.gone(key) {
			f.add(claim, leftover{reason: report.ReasonClaimTemplate, release: key, evidence: evidence})
		}
	}
}

func (f *finder) findVolumes() {
	for _, volume := range f.g.OfKind(snapshot.VolumeKind) {
		details, claim := volume.Spec().Volume, f.g.ClaimOf(volume)
		if _, listed := f.found[claim]; listed {
			f.follow(volume, claim, report.ReasonVolume, "the volume of claim "+claim.Path())
		} else if details != nil && details.Claim != nil && (details.Phase == "Released" || details.Phase == "Failed") {
			f.add(volume, leftover{
				reason: report.ReasonVolume, release: snapshot.ReleaseKey{Namespace: details.Claim.Namespace},
				evidence: report.Likely.By("released by claim %s, which is gone", details.Claim.Path()),
			})
		}
	}
}
