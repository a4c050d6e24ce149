package harness_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// withPrices makes a call of the scripted model, with its 10 tokens in and 5 out, cost two cents. Other models than
// "any" and "small" have no price.
func (r *rig) withPrices(budgets ...config.Budget) *rig {
	price := &plugin.Price{Input: 1000, Output: 2000, CacheRead: new(100.0), CacheWrite: new(1250.0)}
	r.options.ModelProviders[0].Models = []plugin.Model{
		{ID: "any", Price: price}, {ID: "small", ContextWindow: 4000, Price: price}, {ID: "unpriced"},
	}
	r.options.Settings.Budgets = budgets
	return r
}

// spent returns the sums over all days and models.
func (r *rig) spent(ctx context.Context) (total api.UsageRow) {
	usage, err := r.Usage(ctx, api.UsageQuery{From: "2000-01-01"}, "")
	r.g.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	for _, row := range usage.Items {
		total.Calls += row.Calls
		total.EstimatedCalls += row.EstimatedCalls
		total.UnpricedCalls += row.UnpricedCalls
		total.Usage.InputTokens += row.Usage.InputTokens
		total.Usage.OutputTokens += row.Usage.OutputTokens
		total.CostUSD += row.CostUSD
	}
	return total
}

func cost(usd float64) OmegaMatcher { return HaveField("CostUSD", BeNumerically("~", usd, 1e-12)) }

func haveCalls(calls, estimated int) OmegaMatcher {
	return And(HaveField("Calls", int64(calls)), HaveField("EstimatedCalls", int64(estimated)))
}

func replyWith(usage plugin.Usage) streamFunc {
	return func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error) {
		return plugin.Reply{Text: "done", Usage: usage}, nil
	}
}

var _ = Describe("Spend", func() {
	var r *rig
	BeforeEach(func() { r = newRig().withPrices() })

	It("is on messages and turns, counts subagents, and outlives its session and process", func(ctx context.Context) {
		r.start(ctx)
		Expect(r.turn(ctx, `call task {"prompt": "hello"}`).Cost).To(Equal(api.Cost{CostUSD: 0.06}))
		Expect(r.metrics(ctx)).To(ContainSubstring(`oharness_spend_usd_total{basis="reported",model="test/any"} 0.06`))
		r.restart(ctx)
		events := r.events(ctx, 1)
		Expect(ofType(events, api.EventMessage)).To(And(HaveLen(3), HaveEach(cost(0.02))))
		Expect(ofType(events, api.EventTurnEnded)[0].Turn).To(cost(0.06))
		Expect(r.DeleteSession(ctx, r.session)).To(Succeed())
		r.restart(ctx)
		Expect(r.spent(ctx)).To(And(haveCalls(3, 0), cost(0.06)))
	})

	It("adds up over a turn that waits through a restart", func(ctx context.Context) {
		send, _ := countedTool("send")
		question := r.withTools(send).start(ctx).submitUntilAsked(ctx, "t", "call send")
		r.restart(ctx)
		r.allow(ctx, question)
		Expect(r.wait(ctx, "t")).To(cost(0.04))
	})

	It("counts compaction", func(ctx context.Context) {
		r.options.Settings.Model = "test/small"
		r.start(ctx)
		for range 3 {
			r.turn(ctx, strings.Repeat("word ", 800))
		}
		compactions := ofType(r.events(ctx, 3), api.EventCompacted)
		Expect(compactions).To(HaveEach(HaveField("CostUSD", BeNumerically(">=", 0.02))))
		calls := len(r.requests.all())
		Expect(r.spent(ctx)).To(And(haveCalls(calls, 0), cost(0.02*float64(calls))))
	})

	DescribeTable("prices what a provider reports", func(ctx context.Context, usage plugin.Usage, usd float64) {
		r.stream = replyWith(usage)
		Expect(r.start(ctx).turn(ctx, "hello").Cost).To(Equal(api.Cost{CostUSD: usd}))
	},
		Entry("with the cache", plugin.Usage{InputTokens: 1000, CacheReadTokens: 700, CacheWriteTokens: 200}, 0.42),
		Entry("with reasoning, once", plugin.Usage{OutputTokens: 100, ReasoningTokens: 60}, 0.2),
		Entry("with no refund for a negative count", plugin.Usage{InputTokens: -1000, OutputTokens: 5}, 0.01),
		Entry("with no overflow", plugin.Usage{InputTokens: 1 << 62}, 1e6),
	)

	It("counts the tokens of a model without a price", func(ctx context.Context) {
		r.options.Settings.Model = "test/unpriced"
		Expect(r.start(ctx).turn(ctx, "hello").Cost).To(Equal(api.Cost{CostUnpriced: true}))
		Expect(r.spent(ctx)).To(Equal(api.UsageRow{
			Calls: 1, UnpricedCalls: 1, Usage: plugin.Usage{InputTokens: 10, OutputTokens: 5},
		}))
	})

	It("estimates a call that reports no usage", func(ctx context.Context) {
		r.stream = replyWith(plugin.Usage{})
		turn := r.start(ctx).turn(ctx, "hello")
		Expect(turn.CostEstimated).To(BeTrue())
		Expect(turn.CostUSD).To(BeNumerically(">", 0))
		Expect(r.spent(ctx)).To(And(haveCalls(1, 1), cost(turn.CostUSD)))
	})

	It("estimates a call that broke off and was retried, and charges none that was refused", func(ctx context.Context) {
		r.stream = func(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			switch len(r.requests.all()) {
			case 1:
				return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelRateLimited, RetryAfter: 1}
			case 2:
				emit(plugin.Delta{Text: strings.Repeat("x", 300)})
				return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelUnavailable, RetryAfter: 1}
			default:
				return scriptedModel(ctx, request, emit)
			}
		}
		turn := r.start(ctx).turn(ctx, "hello")
		Expect(turn).To(And(HaveField("State", api.TurnCompleted), HaveField("CostEstimated", true)))
		Expect(r.spent(ctx)).To(And(haveCalls(2, 1), cost(turn.CostUSD), HaveField("Usage.OutputTokens", int64(105))))
	})

	It("estimates a call that was cancelled before it wrote anything", func(ctx context.Context) {
		r.stream = func(ctx context.Context, _ plugin.ModelRequest, _ emitFunc) (plugin.Reply, error) {
			<-ctx.Done()
			return plugin.Reply{}, ctx.Err()
		}
		done := r.start(ctx).startTurn(ctx, "hello")
		Eventually(r.requests.all).Should(HaveLen(1))
		Expect(r.Cancel(ctx, r.session)).To(Succeed())
		Expect(<-done).To(And(HaveField("State", api.TurnCancelled), HaveField("CostEstimated", true)))
		Expect(r.spent(ctx)).To(And(haveCalls(1, 1), HaveField("CostUSD", BeNumerically(">", 0))))
	})

	It("is brought in once from a long log that has no charges", func(ctx context.Context) {
		const turns = 80
		r.start(ctx)
		for range turns {
			r.turn(ctx, "hello")
		}
		Expect(r.Close(ctx)).To(Succeed())
		r.execSQL(ctx, `DELETE FROM spend; UPDATE sessions SET charged_seq = 0;
			UPDATE events SET record = json_remove(record, '$.charges')`)
		r.start(ctx).turn(ctx, "hello")
		r.restart(ctx)
		Expect(r.spent(ctx)).To(And(haveCalls(turns+1, 0), cost(0.02*(turns+1))))
	})

	It("needs prices that are not negative", func(ctx context.Context) {
		r.options.ModelProviders[0].Models[0].Price.CacheRead = new(-1.0)
		Expect(r.failToStart(ctx)).To(MatchError(ContainSubstring("prices must be from 0")))
	})
})
