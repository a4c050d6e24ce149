package oharness

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// By default the heap may double between two collections. A small one is then collected every few dozen turns, and
	// a large one holds as much garbage as data. These are the percentages by which each may grow instead.
	smallHeapGrowth = 200
	largeHeapGrowth = 60
	smallHeapBytes  = 8 << 20

	liveBytes = "/gc/heap/live:bytes"
)

// tendMemory paces the garbage collector, unless GOGC does, and gives free memory back while the process is idle.
func tendMemory(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { releaseWhenIdle(ctx, quietPeriod) })
	if os.Getenv("GOGC") == "" {
		running.Go(func() { paceCollector(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func paceCollector(ctx context.Context) {
	growth := smallHeapGrowth
	original := debug.SetGCPercent(growth)
	defer debug.SetGCPercent(original)
	for awaitCollection(ctx) {
		wanted := smallHeapGrowth
		if readMetric(liveBytes) > smallHeapBytes {
			wanted = largeHeapGrowth
		}
		if wanted != growth { // Setting it stops the world.
			growth = wanted
			debug.SetGCPercent(growth)
		}
	}
}

// awaitCollection returns true after the next garbage collection, and false if ctx ends first.
func awaitCollection(ctx context.Context) bool {
	collected := make(chan struct{})
	garbage := new(*byte) // A pointer, since small values without one share their memory with others.
	runtime.AddCleanup(garbage, func(c chan struct{}) { close(c) }, collected)
	select {
	case <-collected:
		return true
	case <-ctx.Done():
		return false
	}
}

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
