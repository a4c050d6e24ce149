package oharness

import (
	"context"
	"runtime"
	"runtime/debug"
	"time"
)

const (
	// A process that allocates less than quietBytes in quietPeriod is idle. That leaves room for probes.
	quietPeriod = 5 * time.Second
	quietBytes  = 128 << 10
	// worthReleasing spares a process that stays idle, in which the runtime collects every two minutes.
	worthReleasing = 256 << 10

	allocatedBytes = "/gc/heap/allocs:bytes"
	freeBytes      = "/memory/classes/heap/free:bytes"
)

// releaseWhenIdle gives free memory back to the system once the start is over, and whenever work has ended. By itself
// the runtime keeps at least 4 MiB of heap, and takes minutes over the rest. Only a garbage collection starts the
// wait for quiet, so nothing ticks in between.
func releaseWhenIdle(ctx context.Context, period time.Duration) {
	allocatedThen := release()
	for awaitQuiet(ctx, period) {
		allocatedSince := readMetric(allocatedBytes) - allocatedThen
		if allocatedSince+readMetric(freeBytes) > worthReleasing {
			allocatedThen = release()
		}
		awaitCollection(ctx)
	}
}

// release returns how much has been allocated so far.
func release() uint64 {
	runtime.GC() // What a sync.Pool holds takes two collections.
	debug.FreeOSMemory()
	return readMetric(allocatedBytes)
}

// awaitQuiet returns false if ctx ends first.
func awaitQuiet(ctx context.Context, period time.Duration) bool {
	for {
		before := readMetric(allocatedBytes)
		select {
		case <-time.After(period):
		case <-ctx.Done():
			return false
		}
		if readMetric(allocatedBytes)-before < quietBytes {
			return true
		}
	}
}
