package heap

import "testing"

func TestGrowthBetweenCollections(t *testing.T) {
	for liveMiB, want := range map[uint64]int{0: 600, 2: 600, 6: 300, 12: 100, 16: 50, 23: 50, 24: 100, 64: 100, 128: 50, 4096: 33} {
		if got := growthPercent(liveMiB << 20); got != want {
			t.Errorf("with %d MiB live the heap grows by %d%%, want %d%%", liveMiB, got, want)
		}
	}
}
