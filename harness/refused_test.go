package harness_test

import (
	"context"
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
)

var _ = Describe("The refused calls of a turn", func() {
	var r *rig
	BeforeEach(func() {
		broken := plugin.Func("broken", "Fail", func(context.Context, textInput) (string, error) {
			return "", errors.New("the permission rule denies it")
		}, plugin.ReadOnly)
		link := echo("link", plugin.ReadOnly)
		link.Execute = func(ctx context.Context, call plugin.Call) (plugin.Result, error) {
			return plugin.Result{}, call.Connect(ctx, plugin.Connection{
				Service: "crm",
				Link:    func(context.Context) (string, error) { return "", nil },
				Wait:    func(context.Context) error { return nil },
			})
		}
		r = newRig().withTools(echo("look", plugin.ReadOnly), echo("send"), broken, link).
			withPermissions(config.Permissions{Deny: []string{"look(denied)"}}).
			with(newPlugin("guard", func(reg *plugin.Registrar) error {
				return reg.Hooks(plugin.Hooks{
					BeforeTool: func(_ context.Context, e plugin.BeforeTool) (plugin.Verdict, error) {
						return plugin.Verdict{Block: string(e.Input) == `{"text":"blocked"}`}, nil
					},
				})
			}))
		r.options.Settings.Audit = new(false)
	})
	const denied = `call look {"text":"denied"}` + "\n"
	answer := func(ctx context.Context, action api.Action) {
		GinkgoHelper()
		Expect(r.Answer(ctx, r.awaitInteraction().ID, api.Answer{Action: action})).Error().To(Succeed())
	}

	DescribeTable("are counted without audit", func(ctx context.Context, prompt string, want int) {
		Expect(r.start(ctx).turn(ctx, prompt)).To(And(completeWith(Not(BeEmpty())), HaveField("RefusedCalls", want)))
		Expect(r.turn(ctx, "call look").RefusedCalls).To(BeZero())
	},
		Entry("by a rule, side by side", denied+denied+"call look", 2),
		Entry("by a hook", `call look {"text":"blocked"}`, 1),
		Entry("for want of a person", "call send\ncall link", 2),
		Entry("in a subagent", `call task {"prompt":"call send"}`, 1),
		Entry("but not the model's and the tools' own faults", "call nothing\ncall look [\ncall broken", 0),
	)

	It("include those of plan mode", func(ctx context.Context) {
		r.options.Settings.Permissions.Mode = config.ModePlan
		Expect(r.start(ctx).turn(ctx, "call send").RefusedCalls).To(Equal(1))
	})

	It("include what a person denies, and not what a cancellation stops", func(ctx context.Context) {
		done := r.start(ctx).startTurn(ctx, "call send\ncall send\ncall send")
		answer(ctx, api.ActionDeny)
		r.awaitInteraction()
		Expect(r.Cancel(ctx, r.session)).To(Succeed())
		Expect(<-done).To(And(endWith(api.TurnCancelled, api.CodeCancelled), HaveField("RefusedCalls", 1)))
	})

	It("are each counted once across restarts", func(ctx context.Context) {
		r.start(ctx).submit(ctx, "t", denied+"call send\ncall send\n"+`call task {"prompt":"call send"}`)
		for _, action := range []api.Action{api.ActionDeny, api.ActionAllow, api.ActionCancel} {
			Expect(r.wait(ctx, "t").State).To(Equal(api.TurnWaiting))
			r.restart(ctx)
			answer(ctx, action)
		}
		Expect(r.wait(ctx, "t").RefusedCalls).To(Equal(3))
		r.restart(ctx)
		Expect(r.wait(ctx, "t").RefusedCalls).To(Equal(3))
	})

	It("include an approval that expires", func(ctx context.Context) {
		r.options.Settings.Limits.ApprovalTimeout = config.Duration(time.Millisecond)
		r.start(ctx).submit(ctx, "t", "call send")
		Expect(ofType(r.events(ctx, 1), api.EventTurnEnded)[0].Turn.RefusedCalls).To(Equal(1))
	})

	It("are kept by a turn that is cancelled before it can go on", func(ctx context.Context) {
		r.start(ctx).submitUntilAsked(ctx, "t", denied+"call send\ncall send")
		Expect(r.Drain(ctx)).To(Succeed())
		answer(ctx, api.ActionDeny)
		Expect(r.CancelTurn(ctx, r.session, "t")).To(HaveField("RefusedCalls", 2))
	})
})

var _ = It("A client lists what one session waits for", func(ctx context.Context) {
	r := newRig().withTools(echo("send")).start(ctx)
	question := r.submitUntilAsked(ctx, "t", "call send")
	r.session = r.newSession(ctx)
	r.submit(ctx, "t", "call send")
	r.wait(ctx, "t")
	server := serve(r)
	c := client.Client{URL: server.URL, Token: token, HTTP: server.Client()}

	Expect(c.Interactions(ctx)).To(HaveLen(2))
	Expect(c.SessionInteractions(ctx, question.SessionID)).To(ConsistOf(HaveField("ID", question.ID)))
	Expect(c.SessionInteractions(ctx, r.newSession(ctx))).To(BeEmpty())
})
