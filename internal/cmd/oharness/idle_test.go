package oharness

import (
	"context"
	"runtime"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A process that is idle", func() {
	const forcedCollections = "/gc/cycles/forced:gc-cycles"
	// Each release takes two collections.
	const perRelease = 2

	It("releases memory at its start, and again whenever work has ended", func(ctx context.Context) {
		before := readMetric(forcedCollections)
		forced := func() uint64 { return readMetric(forcedCollections) - before }
		stop := releaseWhenIdle(ctx, 10*time.Millisecond)
		defer stop()
		Eventually(forced).Should(BeNumerically(">=", perRelease))

		Eventually(func() uint64 {
			runtime.KeepAlive(make([]byte, 16<<20))
			return forced()
		}).WithPolling(100 * time.Millisecond).Should(BeNumerically(">=", 4*perRelease))
	})
})
