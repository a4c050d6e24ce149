package harness_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// pass moves the fake clock on, and lets all happen that is due.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestAnApprovalThatNobodyAnswersInADayCountsAsDenied(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		send, sends := countedTool("send")
		r.withAudit().withTools(send).start(ctx).submitUntilAsked(ctx, "t", "call send")
		pass(12 * time.Hour)
		r.restart(ctx)
		pass(12*time.Hour - time.Second)
		g.Expect(r.Interactions()).To(HaveLen(1))

		pass(2 * time.Second)

		g.Expect(r.Turn(ctx, r.session, "t")).To(completeWith(ContainSubstring("limits.approvalTimeout")))
		g.Expect(sends.Load()).To(BeZero())
		g.Expect(r.audited.last()).To(And(HaveField("Decision", "deny"), HaveField("Source", "expired")))
	})
}

func TestAnApprovalExpiresWhileNoHarnessRuns(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		r.options.Settings.Limits.ApprovalTimeout = config.Duration(time.Minute)
		question := r.withTools(echo("send")).start(ctx).submitUntilAsked(ctx, "t", "call send")
		g.Expect(r.Close(ctx)).To(Succeed())
		pass(time.Hour)
		r.start(ctx)

		g.Expect(r.Answer(ctx, question.ID, api.Answer{Action: api.ActionAllow})).
			Error().To(haveCode(api.CodeNotPending))
		synctest.Wait()
		g.Expect(r.Turn(ctx, r.session, "t")).To(completeWith(ContainSubstring("limits.approvalTimeout")))
	})
}

func TestTheTurnTimeoutCountsWorkAcrossPausesButNoWaiting(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		work := newHeldTool("work", plugin.ReadOnly)
		r.withTools(work.Tool, echo("send")).start(ctx).submit(ctx, "t", "call work\ncall send\ncall work")
		pass(20 * time.Minute)
		work.letGo <- struct{}{}
		pass(5 * time.Hour)
		r.restart(ctx)
		r.allow(ctx, r.Interactions()[0])
		began := time.Now()

		g.Expect(r.wait(ctx, "t")).To(endWith(api.TurnFailed, api.CodeTurnTimeout))
		g.Expect(time.Since(began)).To(Equal(10 * time.Minute))
	})
}

func TestSessionsThatAreIdleForTheirTTLAreDeleted(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		r.options.Settings.Limits.SessionTTL = config.Duration(time.Hour)
		r.withTools(echo("send")).start(ctx).submitUntilAsked(ctx, "t", "call send")
		waiting := r.session
		r.session = r.newSession(ctx)
		r.turn(ctx, secret)
		r.session = r.newSession(ctx)
		pass(59 * time.Minute)
		g.Expect(r.Sessions(ctx, "")).To(HaveField("Items", HaveLen(3)))
		r.turn(ctx, "still here")

		pass(8 * time.Minute)

		g.Expect(r.Sessions(ctx, "")).
			To(HaveField("Items", ConsistOf(HaveField("ID", waiting), HaveField("ID", r.session))))
		g.Expect(string(r.storedBytes())).NotTo(ContainSubstring(secret))
	})
}
