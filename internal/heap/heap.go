// Package heap paces the garbage collector for a short run that keeps most of what it reads.
package heap

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// allowance is the size below which a collection costs more time than its memory is worth.
	allowance = 24 << 20
	// minPercent lets a larger heap grow by half between collections, where Go's default lets it double.
	minPercent = 50
	// maxPercent makes the runtime's own least goal, which is 4 MiB at 100, equal to the allowance.
	maxPercent = 100 * allowance / (4 << 20)
)

// Pace sets the collector's goal, now and after every collection. It holds for the whole process.
func Pace() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent(live[0].Value.Uint64()))
	// Nothing refers to this allocation, so the next collection frees it.
	runtime.AddCleanup(new(*byte), func(struct{}) { Pace() }, struct{}{})
}

func growthPercent(liveBytes uint64) int {
	toAllowance := int(100*allowance/float64(max(liveBytes, 1<<20))) - 100
	return min(max(toAllowance, minPercent), maxPercent)
}
