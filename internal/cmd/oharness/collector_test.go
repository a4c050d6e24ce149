package oharness

import (
	"context"
	"runtime"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// untilSpecEnds runs work in the background.
func untilSpecEnds(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	DeferCleanup(func() {
		cancel()
		running.Wait()
	})
}

var _ = Describe("The process's memory", func() {
	It("is released at the start, and again whenever work has ended", func() {
		const forcedCollections, perRelease = "/gc/cycles/forced:gc-cycles", 2
		before := readMetric(forcedCollections)
		releases := func() uint64 { return (readMetric(forcedCollections) - before) / perRelease }
		untilSpecEnds(func(ctx context.Context) { releaseWhenIdle(ctx, 10*time.Millisecond) })
		Eventually(releases).Should(BeNumerically(">=", 1))

		Eventually(func() uint64 {
			runtime.KeepAlive(make([]byte, 64<<20))
			return releases()
		}).WithPolling(100 * time.Millisecond).Should(BeNumerically(">=", 4))
	})

	It("holds less garbage once the heap is large", func() {
		const growth = "/gc/gogc:percent"
		untilSpecEnds(paceCollector)
		data := make([]byte, 2*smallHeapBytes)
		Eventually(func() uint64 {
			runtime.GC()
			return readMetric(growth)
		}).Should(BeEquivalentTo(largeHeapGrowth))
		runtime.KeepAlive(data)
	})
})
