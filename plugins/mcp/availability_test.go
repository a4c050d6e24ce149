package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("A server that is down", func() {
	var isUp atomic.Bool
	var flaky, steady string

	BeforeEach(func() {
		isUp.Store(false)
		handler := streamable(serverWith("echo"), nil)
		flaky = Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !isUp.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			handler.ServeHTTP(w, r)
		}))
		steady = Serve(streamable(serverWith("echo"), nil))
	})
	both := func(more string) string {
		return fmt.Sprintf(`{"mcpServers": {"steady": {"url": %q}, "s": {"url": %q%s}}}`, steady, flaky, more)
	}

	It("is named while the others serve, and brings its tools when it returns", func(ctx context.Context) {
		a := start(ctx, both(""))
		Expect(a.warnings()).To(ConsistOf(unavailable("s")))
		Expect(a.tools()).To(ConsistOf("steady__echo"))
		isUp.Store(true)
		Eventually(a.warnings).Should(BeEmpty())
		Expect(a.call(ctx, "s__echo", "{}")).To(Equal("echo"))
	})

	It("keeps its tools if it was up before, and recovers by itself", func(ctx context.Context) {
		isUp.Store(true)
		a := start(ctx, oneServerAt(flaky))
		isUp.Store(false)
		Expect(a.call(ctx, "s__echo", "{}")).To(ContainSubstring("cannot be reached, and nothing was sent"))
		Expect(a.warnings()).To(ConsistOf(unavailable("s")))
		Expect(a.tools()).To(ConsistOf("s__echo"))
		isUp.Store(true)
		Eventually(a.warnings).Should(BeEmpty())
	})

	It("fails a required plugin if it is the only one, or is itself required", func(ctx context.Context) {
		for _, settings := range []string{oneServerAt(flaky), both(`, "required": true`)} {
			_, err := tryStart(ctx, settings)
			Expect(err).To(MatchError(ContainSubstring("SetupFailed")))
		}
	})

	It("leaves an optional plugin active, and is logged without its address", func(ctx context.Context) {
		settings := fmt.Sprintf(`{"mcpServers": {"s": {"url": "%s/?k=%s", "required": true}}}`, flaky, Marker)
		a := start(ctx, settings, optional)
		Expect(a.warnings()).To(ConsistOf(unavailable("s")))
		Expect(a.log()).To(And(ContainSubstring("Service Unavailable"), Not(ContainSubstring(Marker))))
		isUp.Store(true)
		Eventually(a.tools).Should(ConsistOf("s__echo"))
	})

	It("does not keep the harness from starting by hanging", func(ctx context.Context) {
		released := make(chan struct{})
		handler := streamable(serverWith("echo"), nil)
		flaky = Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			<-released
			handler.ServeHTTP(w, r)
		}))
		a, err := tryStart(ctx, both(""))
		close(released)
		Expect(err).NotTo(HaveOccurred())
		Expect(a.log()).To(ContainSubstring("slow to start"))
		Eventually(a.tools).Should(ConsistOf("steady__echo", "s__echo"))
	})
})
