package durable_test

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
)

// sharedCrashes is how many crashes find the bystander in its tool. One more would make it look like their cause.
const sharedCrashes = 3

// The process is killed whenever the tool has been entered, as the kernel does to one that takes too much memory.
var _ = DescribeTable("A turn whose tool crashes the process every time is given up, and no other is",
	func(ctx context.Context, tool string, crashes int) {
		var crashed atomic.Int32
		entered := map[string]chan struct{}{"fatal": make(chan struct{}), "harmless": make(chan struct{})}
		a := startAgent(func(ctx context.Context, at point) {
			if at.kind != toolEntered || at.key == "harmless" && crashed.Load() >= sharedCrashes {
				return
			}
			select {
			case entered[at.key] <- struct{}{}:
				<-ctx.Done()
			case <-ctx.Done():
			}
		})
		a.submit(ctx, "bystander", "t", call(readTool, "harmless"))
		a.submit(ctx, "culprit", "fatal", slices.Repeat([]string{call(tool, "fatal")}, 20)...)
		a.submit(ctx, "culprit", "next", "Hello")

		for crash := range crashes {
			Eventually(entered["fatal"]).Should(Receive())
			if crash < sharedCrashes {
				Eventually(entered["harmless"]).Should(Receive())
			}
			a.kill()
			crashed.Add(1)
			a.start()
		}

		Expect(a.WaitTurn(ctx, "culprit", "fatal")).
			To(And(haveState(api.TurnInterrupted), HaveField("Error.Code", api.CodeInterrupted)))
		a.expectReply(ctx, "bystander", "t", "done harmless")
		a.expectReply(ctx, "culprit", "next", "You said: Hello")

		a.kill()
		a.start()
		Expect(a.Run(ctx, "culprit", script("Still there?"))).To(haveState(api.TurnCompleted))
		Expect(a.toolRuns()).To(HaveKeyWithValue("fatal", crashes))
	},
	Entry("a read-only tool, which is run again", readTool, 4, SpecTimeout(2*time.Minute)),
	Entry("a tool with side effects, which the model calls again", writeTool, 3, SpecTimeout(2*time.Minute)),
)
