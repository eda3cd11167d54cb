package lists_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/audit/audit/internal/lists"
)

func TestOrderIsKeptAndInputIsLeftAlone(t *testing.T) {
	words := []string{"bb", "a", "cc", "a", "ddd"}
	length := func(word string) int { return len(word) }
	byLength := lists.GroupBy(words, length)
	var yielded []int
	for key := range byLength.All {
		if yielded = append(yielded, key); key == 1 {
			break
		}
	}
	for name, c := range map[string]struct{ got, want any }{
		"Filter":         {lists.Filter(words, lists.SetOf([]string{"ddd", "a"}).Has), []string{"a", "a", "ddd"}},
		"Filter to none": {lists.Filter(words, lists.Set[string]{}.Has), []string(nil)},
		"Map":            {lists.Map(words, length), []int{2, 1, 2, 1, 3}},
		"Unique":         {lists.Unique(words), []string{"bb", "a", "cc", "ddd"}},
		"OrEmpty":        {lists.OrEmpty([]int(nil)), []int{}},
		"Keys":           {byLength.Keys(), []int{2, 1, 3}},
		"Lists":          {byLength.Lists(), [][]string{{"bb", "cc"}, {"a", "a"}, {"ddd"}}},
		"All, cut short": {yielded, []int{2, 1}},
		"the input":      {words, []string{"bb", "a", "cc", "a", "ddd"}},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %#v, want %#v", name, c.got, c.want)
		}
	}
}

func TestWithPrefix(t *testing.T) {
	sorted := []string{"/a", "/a-b", "/a/", "/a/b", "/a/c", "/ab"}
	for prefix, want := range map[string][]string{"/a/": sorted[2:5], "/a": sorted, "/ab": sorted[5:], "/b": nil, "/0": nil} {
		if got := lists.WithPrefix(sorted, prefix, func(name string) string { return name }); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", prefix, got, want)
		}
	}
}

func TestMemoComputesEachAnswerOnce(t *testing.T) {
	var memo lists.Memo[int, int]
	var fibonacci func(int) int
	calls := 0
	fibonacci = func(n int) int {
		if calls++; n < 2 {
			return n
		}
		return memo.Get(n-1, fibonacci) + memo.Get(n-2, fibonacci)
	}
	if got := memo.Get(20, fibonacci); got != 6765 || calls != 21 {
		t.Errorf("got %d in %d calls, want 6765 in 21", got, calls)
	}
}
