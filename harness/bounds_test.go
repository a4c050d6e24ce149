package harness_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

// onFakeClock runs a test in which time passes only when everything waits. Code that hangs does so until the test ends.
func onFakeClock(t *testing.T, test func(ctx context.Context, g Gomega, r *rig, hang func())) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		ctx := t.Context()
		test(ctx, g, newRigFor(t, g), func() { <-ctx.Done() })
	})
}

func TestCloseBoundsEachWaitAndGoesOn(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, hang func()) {
		disposed := &syncList[string]{}
		disposing := func(id string, register plugin.Setup) plugin.Plugin {
			return newPlugin(id, func(reg *plugin.Registrar) error {
				return errors.Join(register(reg), reg.OnDispose(func(context.Context) error {
					disposed.add(id)
					return nil
				}))
			})
		}
		stuck := func(context.Context) error {
			hang()
			return nil
		}
		r.with(
			disposing("sound", func(*plugin.Registrar) error { return nil }),
			disposing("tool", func(reg *plugin.Registrar) error {
				return reg.Tool(plugin.Func("stuck", "d", func(ctx context.Context, _ textInput) (string, error) {
					return "", stuck(ctx)
				}, plugin.ReadOnly))
			}),
			disposing("sink", func(reg *plugin.Registrar) error {
				return reg.AuditSink(func(ctx context.Context, _ plugin.AuditEvent) error { return stuck(ctx) })
			}),
			disposing("dispose", func(reg *plugin.Registrar) error { return reg.OnDispose(stuck) }),
		).start(ctx)
		done := r.startTurn(ctx, "call stuck")
		synctest.Wait()

		began := time.Now()
		err := r.Close(ctx)

		g.Expect(<-done).To(endWith(api.TurnInterrupted, api.CodeInterrupted))
		g.Expect(err).To(MatchError(`stop plugin "dispose": cleanup timed out after 5s
stop plugin "sink": flushing its audit queue timed out
stop plugin "tool": a call was still running after 5s`))
		g.Expect(time.Since(began)).To(BeNumerically("~", (2+5+5+4)*time.Second, 100*time.Millisecond))
		g.Expect(disposed.all()).To(Equal([]string{"dispose", "sink", "tool", "sound"}))
	})
}

func TestCloseBoundsTheWaitForTurns(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		r.with(newPlugin("slow", func(reg *plugin.Registrar) error {
			return reg.Hooks(plugin.Hooks{TurnEnd: func(ctx context.Context, _ plugin.TurnEnd) error {
				<-ctx.Done()
				return nil
			}})
		})).start(ctx)
		done := r.startTurn(ctx, "hi")
		synctest.Wait()

		began := time.Now()
		g.Expect(r.Close(ctx)).To(MatchError(ContainSubstring("wait for running turns")))
		g.Expect(time.Since(began)).To(Equal(5 * time.Second))
		<-done
	})
}

func TestCloseWaitsForASlowSinkBeforeDisposal(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		steps := &syncList[string]{}
		r.withTools(echo("look", plugin.ReadOnly)).with(newPlugin("slow", func(reg *plugin.Registrar) error {
			return errors.Join(
				reg.AuditSink(func(_ context.Context, event plugin.AuditEvent) error {
					time.Sleep(time.Second)
					steps.add(string(event.Type))
					return nil
				}),
				reg.OnDispose(func(context.Context) error {
					steps.add("dispose")
					return nil
				}))
		})).start(ctx).turn(ctx, "call look")
		g.Expect(steps.all()).To(BeEmpty())

		g.Expect(r.Close(ctx)).To(Succeed())

		g.Expect(steps.all()).To(Equal([]string{"permission", "tool_execution", "dispose"}))
	})
}

func TestAHungOptionalSetupIsGivenUpAndReleasedLater(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		disposed := make(chan struct{})
		began := time.Now()
		r.with(newPlugin("slow", func(reg *plugin.Registrar) error {
			time.Sleep(time.Hour)
			return errors.Join(reg.Tool(echo("late")), reg.OnDispose(func(context.Context) error {
				close(disposed)
				return nil
			}))
		})).withEntries(optional("slow")).start(ctx)

		g.Expect(time.Since(began)).To(Equal(time.Minute))
		g.Expect(r.RuntimePluginStatus()).To(ConsistOf(failedIn("slow", report.PhaseSetup, report.ReasonSetupFailed)))
		<-disposed
		g.Expect(r.toolNames()).To(ConsistOf("task"))
	})
}

func TestTheTurnTimeoutStopsAToolAndAWaitForApproval(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		block, _ := blockingTool("block")
		r.options.Settings.Limits.TurnTimeout = config.Duration(time.Minute)
		r.withTools(block, echo("post")).start(ctx)
		for _, prompt := range []string{"call block", "call post"} {
			began := time.Now()
			g.Expect(<-r.startTurn(ctx, prompt)).To(endWith(api.TurnFailed, api.CodeTurnTimeout))
			g.Expect(time.Since(began)).To(Equal(time.Minute))
		}
		g.Expect(r.Interactions()).To(BeEmpty())
		g.Expect(r.turn(ctx, "hi").State).To(Equal(api.TurnCompleted))
	})
}

func TestModelRetries(t *testing.T) {
	down := &plugin.ModelError{Kind: plugin.ModelUnavailable, Message: "down"}
	limited := func(wait time.Duration) error {
		return &plugin.ModelError{Kind: plugin.ModelRateLimited, Message: "slow down", RetryAfter: wait}
	}
	for name, c := range map[string]struct {
		faults      []error
		code        api.Code
		calls       int
		least, most time.Duration
	}{
		"a passing fault": {[]error{down, down}, "", 3, 1125 * time.Millisecond, 1500 * time.Millisecond},
		"a lasting fault": {[]error{down, down, down, down, down}, "model_unavailable", 4,
			2625 * time.Millisecond, 3500 * time.Millisecond},
		"Retry-After":              {[]error{limited(40 * time.Second)}, "", 2, 40 * time.Second, 40 * time.Second},
		"Retry-After past the cap": {[]error{limited(time.Hour)}, "model_rate_limited", 1, 0, 0},
		"no quota": {[]error{&plugin.ModelError{Kind: plugin.ModelOutOfQuota, Message: "pay"}},
			"model_out_of_quota", 1, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
				r.stream = func(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
					if n := len(r.requests.all()); n <= len(c.faults) {
						emit(plugin.Delta{Text: "half a"})
						return plugin.Reply{}, c.faults[n-1]
					}
					return scriptedModel(ctx, request, emit)
				}
				began := time.Now()
				outcome := r.start(ctx).turn(ctx, "hi")

				g.Expect(r.requests.all()).To(HaveLen(c.calls))
				g.Expect(time.Since(began)).To(And(BeNumerically(">=", c.least), BeNumerically("<=", c.most)))
				if c.code == "" {
					g.Expect(outcome.Text).To(Equal("you said hi"))
				} else {
					g.Expect(outcome).To(endWith(api.TurnFailed, c.code))
				}
				g.Expect(r.turn(ctx, "again").Text).To(Equal("you said again"))
			})
		})
	}
}

func TestOnlyASilentModelTimesOut(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		r.stream = func(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			if len(r.requests.all()) == 1 {
				<-ctx.Done()
				return plugin.Reply{}, ctx.Err()
			}
			for range 3 {
				time.Sleep(4 * time.Minute)
				emit(plugin.Delta{})
			}
			return scriptedModel(ctx, request, emit)
		}
		began := time.Now()
		g.Expect(r.start(ctx).turn(ctx, "hi").Text).To(Equal("you said hi"))
		g.Expect(time.Since(began)).To(BeNumerically("~", (5+12)*time.Minute, time.Second))
	})
}

func TestAConnectQuestionExpiresAfterTenMinutes(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		tool := echo("link", plugin.SessionLocal)
		tool.Execute = func(ctx context.Context, call plugin.Call) (plugin.Result, error) {
			return plugin.Result{}, call.Connect(ctx, plugin.Connection{
				Service: "mail",
				Link:    func(context.Context) (string, error) { return "https://example.com", nil },
				Wait: func(ctx context.Context) error {
					<-ctx.Done()
					return ctx.Err()
				},
			})
		}
		began := time.Now()
		turn := <-r.withTools(tool).start(ctx).startTurn(ctx, "call link")
		g.Expect(time.Since(began)).To(Equal(10 * time.Minute))
		g.Expect(turn.Text).To(ContainSubstring("not connected within ten minutes"))
		g.Expect(ofType(r.events(ctx, 1), api.EventInteractionClosed)).
			To(ConsistOf(HaveField("Interaction.Outcome", api.OutcomeExpired)))
	})
}

func TestThePromptHasTheDateAndChangesOnceADay(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		r.start(ctx)
		for _, wait := range []time.Duration{0, 23 * time.Hour, time.Hour} {
			time.Sleep(wait)
			r.turn(ctx, "hi")
		}
		g.Expect(r.requests.all()).To(HaveExactElements(
			HaveField("System", "Today is Saturday, 2000-01-01 (UTC)."),
			HaveField("System", "Today is Saturday, 2000-01-01 (UTC)."),
			HaveField("System", "Today is Sunday, 2000-01-02 (UTC)."),
		))
	})
}
