package phrase_test

import (
	"slices"
	"testing"

	"github.com/audit/audit/internal/phrase"
)

func TestMerge(t *testing.T) {
	costs := phrase.Advice{}.Say("It costs.")
	free := func(name string) phrase.Advice { return costs.Say("To let go:").Run("mark", name).Run("delete", name) }
	const rest = "Do the same for the other 1 (-o wide lists them)."
	for name, test := range map[string]struct {
		remedies []phrase.Advice
		want     phrase.Advice
	}{
		"none": {},
		"each object once, and step by step": {
			[]phrase.Advice{free("a"), free("b"), free("a")},
			phrase.Advice{"It costs.", "To let go:", "  mark a", "  mark b", "  delete a", "  delete b"},
		},
		"other advice is not lost": {
			[]phrase.Advice{costs, nil, free("a")},
			phrase.Advice{"It costs.", "To let go:", "  mark a", "  delete a"},
		},
		"the rest is counted before the next step": {
			[]phrase.Advice{free("a"), free("b"), free("c"), free("d")},
			phrase.Advice{"It costs.", "To let go:", "  mark a", "  mark b", "  mark c", rest, "  delete a", "  delete b", "  delete c", rest},
		},
	} {
		if got := phrase.Merge(test.remedies); !slices.Equal(got, test.want) {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, test.want)
		}
	}
}
