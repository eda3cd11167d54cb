package lists_test

import (
	"reflect"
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
