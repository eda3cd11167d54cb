// Package heap sets when the garbage collector runs. Only main imports it.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// minHeap is the size below which a collection costs more time than its memory is worth.
	minHeap = 24 << 20
	// Between collections, a live heap below minHeap grows by half, and one up to largeHeap doubles. A larger one grows
	// by largeHeap, or by a third if that is more.
	largeHeap = 64 << 20
	// maxPercent makes the runtime's own minimum goal, which is 4 MiB at 100, equal to minHeap.
	maxPercent = 100 * minHeap / (4 << 20)
)

//nolint:gochecknoinits // With so few imports it runs before the libraries start, which saves three collections.
func init() {
	if os.Getenv("GOGC") == "" {
		pace()
	}
}

// pace sets the garbage collector's goal, now and after every collection. No fixed GOGC suits both a small run, which
// should hardly collect at all, and a large one, which keeps most of what it reads.
func pace() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent(live[0].Value.Uint64()))
	// Nothing refers to this allocation, so the next collection frees it.
	runtime.AddCleanup(new(*byte), func(struct{}) { pace() }, struct{}{})
}

func growthPercent(liveBytes uint64) int {
	live := float64(max(liveBytes, 1<<20))
	growth := max(min(live, largeHeap), live/3)
	if live < minHeap {
		growth = max(minHeap-live, live/2)
	}
	return min(int(100*growth/live), maxPercent)
}
