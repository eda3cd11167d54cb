package snapshot_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/audit/audit/internal/snapshot"
)

func TestTheGapIndexAgreesWithAskingEachGap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	word := func() string { return []string{"", "a", "b"}[random.IntN(3)] }
	covered := 0
	for range 2000 {
		gaps := make([]snapshot.Gap, random.IntN(8))
		for i := range gaps {
			gaps[i] = snapshot.Gap{
				GroupKind: snapshot.GroupKind{Group: word(), Kind: word()}, Namespace: word(), Name: word(),
				Except: []string{word()}, DetailsOnly: random.IntN(3) == 0,
			}
		}
		id := snapshot.GroupKind{Group: word(), Kind: word()}.Named(word(), word())
		wanted := func(gap snapshot.Gap) bool { return !gap.DetailsOnly }
		want := slices.IndexFunc(gaps, func(gap snapshot.Gap) bool { return gap.Covers(id) && wanted(gap) })
		if got := snapshot.IndexGaps(gaps).First(id, wanted); got != want {
			t.Fatalf("gap %d covers %#v, want %d of %+v", got, id, want, gaps)
		}
		if want >= 0 {
			covered++
		}
	}
	if covered == 0 {
		t.Error("no gap ever covered its object")
	}
}
