package harness_test

import (
	"context"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
)

var _ = Describe("A durable turn", func() {
	var r *rig
	var sends *atomic.Int64
	var look, deploy heldTool

	BeforeEach(func() {
		var send plugin.Tool
		send, sends = countedTool("send")
		look = newHeldTool("look", plugin.ReadOnly)
		deploy = newHeldTool("deploy")
		r = newRig().withAudit().withTools(send, look.Tool, deploy.Tool).
			withPermissions(config.Permissions{Allow: []string{"deploy"}})
	})
	// beginDrain returns once the harness is draining, and tells when the drain has ended.
	beginDrain := func(ctx context.Context) <-chan error {
		ended, cancel := context.WithCancel(ctx)
		cancel()
		Expect(r.Drain(ended)).To(MatchError(context.Canceled))
		drained := make(chan error, 1)
		go func() { drained <- r.Drain(ctx) }()
		return drained
	}

	Describe("that is stopped", func() {
		It("in a model call makes that call again, and keeps nothing of the first", func(ctx context.Context) {
			streaming := make(chan struct{})
			r.stream = func(ctx context.Context, _ plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
				emit(plugin.Delta{Text: "half"})
				close(streaming)
				<-ctx.Done()
				return plugin.Reply{}, ctx.Err()
			}
			r.start(ctx).submit(ctx, "t", "hi")
			<-streaming
			r.stream = scriptedModel
			r.restart(ctx)

			Expect(r.wait(ctx, "t")).To(completeWith(Equal("you said hi")))
			Expect(textsOf(ofType(r.events(ctx, 1), api.EventMessage))).To(Equal([]string{"you said hi"}))
			Expect(r.metrics(ctx)).To(ContainSubstring(`oharness_turns_resumed_total{after="restart"} 1`))
		})

		It("in a read-only tool runs it again, and counts all its tokens", func(ctx context.Context) {
			r.start(ctx).submit(ctx, "t", "call look")
			Eventually(look.entered).Should(Receive())
			r.restart(ctx)
			close(look.letGo)

			Expect(r.wait(ctx, "t")).To(And(completeWith(Equal("let go")), HaveField("Usage.InputTokens", int64(20))))
		})

		It("in any other tool tells the model, and runs the calls that had not started", func(ctx context.Context) {
			r.options.Settings.Permissions.Mode = config.ModeAuto
			r.start(ctx).submit(ctx, "t", "call deploy\ncall send")
			Eventually(deploy.entered).Should(Receive())
			r.restart(ctx)

			Expect(r.wait(ctx, "t")).To(completeWith(And(HavePrefix("Outcome unknown"), HaveSuffix("|send:"))))
			Expect(deploy.entered).NotTo(Receive())
			Expect(sends.Load()).To(BeEquivalentTo(1))
		})

		It("keeps the steps that it has taken", func(ctx context.Context) {
			r.options.Settings.Limits.MaxSteps = 1
			r.start(ctx).submit(ctx, "t", "call look")
			Eventually(look.entered).Should(Receive())
			r.restart(ctx)
			close(look.letGo)

			Expect(r.wait(ctx, "t")).To(endWith(api.TurnFailed, api.CodeMaxSteps))
		})

		It("in a subagent goes on there", func(ctx context.Context) {
			question := r.start(ctx).submitUntilAsked(ctx, "t", `call task {"prompt":"call send\ncall look"}`)
			r.restart(ctx)
			r.allow(ctx, question)
			Eventually(look.entered).Should(Receive())
			r.restart(ctx)
			close(look.letGo)

			Expect(r.wait(ctx, "t")).To(completeWith(Equal("send:|let go")))
			Expect(sends.Load()).To(BeEquivalentTo(1))
			Expect(r.requests.all()).To(HaveLen(4))
		})

		It("is not given up for orderly restarts, however many", func(ctx context.Context) {
			r.start(ctx).submit(ctx, "t", "call look")
			for range 5 {
				Eventually(look.entered).Should(Receive())
				r.restart(ctx)
			}
			close(look.letGo)

			Expect(r.wait(ctx, "t")).To(completeWith(Equal("let go")))
		})

		It("while it waits for Connect fails the call, and does not make it again", func(ctx context.Context) {
			var calls atomic.Int64
			mail := echo("mail", plugin.ReadOnly)
			mail.Execute = func(ctx context.Context, call plugin.Call) (plugin.Result, error) {
				calls.Add(1)
				return plugin.Result{}, call.Connect(ctx, plugin.Connection{
					Service: "Mail",
					Link:    func(context.Context) (string, error) { return "https://example.com", nil },
					Wait: func(ctx context.Context) error {
						<-ctx.Done()
						return ctx.Err()
					},
				})
			}
			r.withTools(mail).start(ctx).submitUntilAsked(ctx, "stopped", "call mail")
			r.restart(ctx)
			Expect(r.wait(ctx, "stopped")).To(completeWith(ContainSubstring("the harness restarted")))

			r.submitUntilAsked(ctx, "drained", "call mail")
			Expect(r.Drain(ctx)).To(Succeed())
			r.restart(ctx)
			Expect(r.wait(ctx, "drained")).To(completeWith(ContainSubstring("the harness restarted")))
			Expect(calls.Load()).To(BeEquivalentTo(2))
			Expect(r.Interactions()).To(BeEmpty())
		})
	})

	Describe("that waits for approval", func() {
		var question api.Interaction
		BeforeEach(func(ctx context.Context) {
			question = r.start(ctx).submitUntilAsked(ctx, "t", `call send {"text":"a"}`)
		})

		It("has the same question after a restart, and runs its tool once", func(ctx context.Context) {
			Expect(r.logged()).To(ContainSubstring("turn is waiting for a person"))
			r.restart(ctx)
			Expect(r.Interactions()).To(Equal([]api.Interaction{question}))
			Expect(r.metrics(ctx)).To(And(
				ContainSubstring("oharness_turns_waiting 1\n"), ContainSubstring("oharness_turns_running 0\n")))

			r.allow(ctx, question)

			Expect(r.Answer(ctx, question.ID, api.Answer{Action: api.ActionDeny})).
				Error().To(haveCode(api.CodeNotPending))
			Expect(r.wait(ctx, "t")).To(completeWith(Equal("send:a")))
			Expect(sends.Load()).To(BeEquivalentTo(1))
			Eventually(r.audited.all).Should(ContainElement(And(
				HaveField("Source", "person"), HaveField("Principal", "approver"), HaveField("TurnID", "t"))))
		})

		It("is refused by a deny rule that is newer than its approval", func(ctx context.Context) {
			Expect(r.Drain(ctx)).To(Succeed())
			r.allow(ctx, question)
			r.withPermissions(config.Permissions{Deny: []string{"send"}}).restart(ctx)

			Expect(r.wait(ctx, "t")).To(completeWith(ContainSubstring(`rule "send" denies it`)))
			Expect(sends.Load()).To(BeZero())
		})

		It("is refused by plan mode that was turned on meanwhile", func(ctx context.Context) {
			Expect(r.UpdateSession(ctx, r.session, api.SessionSettings{PlanMode: new(true)})).Error().To(Succeed())
			r.allow(ctx, question)

			Expect(r.wait(ctx, "t")).To(completeWith(ContainSubstring("plan mode")))
			Expect(sends.Load()).To(BeZero())
		})

		It("keeps a denial, with its reason, though the rules now allow the call", func(ctx context.Context) {
			Expect(r.Drain(ctx)).To(Succeed())
			Expect(r.Answer(ctx, question.ID, api.Answer{Action: api.ActionAllow, Reason: "why"})).
				Error().To(haveCode(api.CodeInvalidRequest))
			Expect(r.Answer(ctx, question.ID, api.Answer{Action: api.ActionDeny, Reason: "not on Fridays"})).
				To(HaveField("Reason", "not on Fridays"))
			r.withPermissions(config.Permissions{Mode: config.ModeAuto}).restart(ctx)

			Expect(r.wait(ctx, "t")).To(completeWith(HaveSuffix("with this reason: not on Fridays")))
			Expect(sends.Load()).To(BeZero())
		})
	})

	It("goes on only when each of several questions has its answer", func(ctx context.Context) {
		r.withTools(echo("read", plugin.ReadOnly)).withPermissions(config.Permissions{Ask: []string{"read"}}).start(ctx)
		r.submit(ctx, "t", `call read {"text":"a"}`+"\n"+`call read {"text":"b"}`)
		r.wait(ctx, "t")
		questions := r.Interactions()
		Expect(questions).To(HaveLen(2))

		r.allow(ctx, questions[1])
		Expect(r.Turn(ctx, r.session, "t")).To(HaveField("State", api.TurnWaiting))
		r.allow(ctx, questions[0])

		Expect(r.wait(ctx, "t")).To(completeWith(Equal("read:a|read:b")))
	})

	It(
		"finishes its step in a drain, and leaves the rest and the queue to the next harness",
		func(ctx context.Context) {
			r.start(ctx).submit(ctx, "first", "call deploy")
			Eventually(deploy.entered).Should(Receive())
			drained := beginDrain(ctx)
			Expect(r.submit(ctx, "second", "hi").State).To(Equal(api.TurnQueued))
			close(deploy.letGo)
			Expect(<-drained).To(Succeed())
			Expect(r.requests.all()).To(HaveLen(1))

			r.restart(ctx)

			Expect(r.wait(ctx, "second").State).To(Equal(api.TurnCompleted))
			Expect(r.wait(ctx, "first")).To(completeWith(Equal("let go")))
			Expect(ofType(r.events(ctx, 2), api.EventTurnPaused)).To(HaveLen(1))
		},
	)

	It("runs to its end in the drain of an ephemeral harness, which takes no more", func(ctx context.Context) {
		r.options.Ephemeral = true
		r.start(ctx).submit(ctx, "first", "call deploy")
		r.submit(ctx, "second", "hi")
		drained := beginDrain(ctx)
		Expect(r.Submit(ctx, r.session, "third", api.TurnRequest{Text: "hi"})).
			Error().To(haveCode(api.CodeShuttingDown))
		close(deploy.letGo)

		Expect(<-drained).To(Succeed())
		Expect(r.Turn(ctx, r.session, "second")).To(HaveField("State", api.TurnCompleted))
	})

	It("is not the only kind whose denial has a reason", func(ctx context.Context) {
		done := r.start(ctx).startTurn(ctx, "call send")
		Expect(r.Answer(ctx, r.awaitInteraction().ID, api.Answer{Action: api.ActionDeny, Reason: "too early"})).
			Error().To(Succeed())

		Expect(<-done).To(completeWith(HaveSuffix("too early")))
	})
})
