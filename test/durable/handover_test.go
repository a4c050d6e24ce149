package durable_test

import (
	"context"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("SIGTERM", func() {
	It("does not wait for turns that are waiting or queued", func(ctx context.Context) {
		a := startAgent(func(context.Context, point) {})
		a.submit(ctx, "s", "waiting", call(publishTool, "approved"))
		question := a.awaitQuestion(ctx, "s", "waiting")
		Expect(a.submit(ctx, "s", "queued", call(writeTool, "queued"))).To(haveState(api.TurnQueued))

		a.terminate()
		a.expectCleanExit()
		Expect(a.toolRuns()).To(BeEmpty())

		a.start()
		Expect(a.awaitQuestion(ctx, "s", "waiting")).To(Equal(question))
		Must(a.Answer(ctx, question.ID, api.ActionAllow))
		a.expectReply(ctx, "s", "waiting", "done approved")
		a.expectReply(ctx, "s", "queued", "done queued")
		Expect(a.toolRuns()).To(Equal(map[string]int{"approved": 1, "queued": 1}))
	}, SpecTimeout(2*time.Minute))

	DescribeTable("lets a step finish, starts no other, and stores the turn and the answer that arrive meanwhile",
		func(ctx context.Context, step pointKind, runsBeforeExit map[string]int) {
			var holdNext atomic.Bool
			held, released := make(chan struct{}), make(chan struct{})
			a := startAgent(func(ctx context.Context, at point) {
				if at.kind != step || !holdNext.Load() {
					return
				}
				select {
				case held <- struct{}{}:
				case <-ctx.Done():
				}
				select {
				case <-released:
				case <-ctx.Done():
				}
			})
			a.submit(ctx, "waiting", "t", call(publishTool, "approved"))
			question := a.awaitQuestion(ctx, "waiting", "t")
			holdNext.Store(true)
			a.submit(ctx, "running", "t", call(writeTool, "first"), call(writeTool, "second"))
			Eventually(held).Should(Receive())
			holdNext.Store(false)

			a.terminate()
			Eventually(func() error {
				_, err := a.Run(ctx, "running", script("Hello"))
				return err
			}).Should(HaveField("Code", api.CodeShuttingDown))
			Expect(a.submit(ctx, "late", "t", call(writeTool, "late"))).To(haveState(api.TurnQueued))
			Expect(a.Answer(ctx, question.ID, api.ActionAllow)).To(HaveField("Outcome", api.OutcomeAllowed))
			close(released)
			a.expectCleanExit()
			Expect(a.toolRuns()).To(Equal(runsBeforeExit))
			Expect(a.model.Requests()).To(HaveLen(2), "the first of each turn that had started")

			a.start()
			a.expectReply(ctx, "running", "t", "done first\ndone second")
			a.expectReply(ctx, "waiting", "t", "done approved")
			a.expectReply(ctx, "late", "t", "done late")
			Expect(a.toolRuns()).To(Equal(map[string]int{"first": 1, "second": 1, "approved": 1, "late": 1}))
			Expect(a.model.Requests()).To(HaveLen(7), "one for each call and each reply")
			Expect(ofType(a.events(ctx, "running"), api.EventTurnPaused)).To(HaveLen(1))
		},
		Entry("in a model call", midStream, map[string]int{}, SpecTimeout(2*time.Minute)),
		Entry("in a tool", toolEntered, map[string]int{"first": 1}, SpecTimeout(2*time.Minute)),
	)
})
