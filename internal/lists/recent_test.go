package lists

import "testing"

func TestRecentForgetsWhenItIsFull(t *testing.T) {
	var recent Recent[int]
	computed := 0
	count := func() int { computed++; return computed }
	small, large := []byte("a"), make([]byte, maxRecentBytes)
	for i, c := range []struct {
		key  []byte
		want int
	}{{small, 1}, {nil, 2}, {small, 1}, {large, 3}, {large, 3}, {small, 4}} {
		if got := recent.Get(c.key, count); got != c.want {
			t.Errorf("call %d: got %d, want %d", i, got, c.want)
		}
	}
}
