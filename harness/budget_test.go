package harness_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/report"
)

func beOverBudget() OmegaMatcher { return endWith(api.TurnFailed, api.CodeBudgetExceeded) }

func monthly(usd float64) config.Budget { return config.Budget{Period: config.PeriodMonth, USD: usd} }

// The fake clock starts at midnight on Saturday, 1 January 2000.
func TestASpentBudgetOpensWhenItsPeriodEnds(t *testing.T) {
	const day = 24 * time.Hour
	for period, left := range map[config.Period]time.Duration{
		config.PeriodDay: day, config.PeriodWeek: 2 * day, config.PeriodMonth: 31 * day,
	} {
		onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
			name := "0.04 USD a " + string(period)
			opens := time.Now().UTC().Add(left).Format(time.DateOnly)
			r.withPrices(config.Budget{Period: period, USD: 0.04}).start(ctx)
			for range 2 {
				g.Expect(r.Report().Warnings).To(BeEmpty())
				g.Expect(r.turn(ctx, "hello").State).To(Equal(api.TurnCompleted))
			}
			pass(left - time.Second)
			r.restart(ctx)
			g.Expect(r.turn(ctx, "hello")).To(And(beOverBudget(), HaveField("Error.Message",
				"the budget of "+name+" is spent; it opens again on "+opens+" at 00:00 UTC")))
			g.Expect(r.requests.all()).To(HaveLen(2))
			g.Expect(r.Report().Warnings).To(ConsistOf(report.Warning{Reason: report.WarningBudgetSpent, Name: name}))

			pass(time.Second)
			g.Expect(r.Report().Warnings).To(BeEmpty())
			g.Expect(r.turn(ctx, "hello").State).To(Equal(api.TurnCompleted))
			r.restart(ctx)
			g.Expect(r.Usage(ctx, api.UsageQuery{From: opens}, "")).To(And(
				HaveField("Items", ConsistOf(And(HaveField("Day", opens), cost(0.02)))),
				HaveField("Budgets", ConsistOf(HaveField("UsedUSD", 0.02)))))
		})
	}
}

var _ = Describe("A budget", func() {
	It("stops a turn between two calls, also in a subagent", func(ctx context.Context) {
		r := newRig().withPrices(monthly(0.01)).start(ctx)
		Expect(r.turn(ctx, `call task {"prompt": "hello"}`)).To(And(beOverBudget(), cost(0.02)))
		Expect(r.requests.all()).To(HaveLen(1))
		Expect(r.metrics(ctx)).To(And(
			ContainSubstring(`oharness_budget_used_ratio{budget="0.01 USD a month"} 2`),
			ContainSubstring(`oharness_budget_refusals_total{budget="0.01 USD a month"} 2`)))
	})

	It("per caller stops that caller alone, who sees no other's usage", func(ctx context.Context) {
		t := newTeam()
		t.withPrices(config.Budget{Period: config.PeriodMonth, Tokens: 15, Per: config.PerCaller}, monthly(1))
		t.start(ctx)
		for _, name := range []string{"owner", "other"} {
			session := t.as(name).newSession(ctx)
			t.as(name).submit(ctx, session, "first", "hello")
			t.as(name).submit(ctx, session, "second", "hello")
			Expect(t.as(name).wait(ctx, session, "first")).To(cost(0.02))
			Expect(t.as(name).wait(ctx, session, "second")).To(beOverBudget())
		}
		usage := func(name, query string) api.UsageReport {
			return decode[api.UsageReport](t.as(name).get(ctx, "/v1/usage"+query), http.StatusOK)
		}
		of := func(name string) OmegaMatcher { return HaveField("Caller", "key:"+name) }
		shared := And(HaveField("Caller", ""), HaveField("UsedUSD", 0.04), HaveField("Spent", false))
		Expect(usage("owner", "").Items).To(ConsistOf(of("owner")))
		Expect(usage("owner", "").Budgets).To(ConsistOf(And(of("owner"), HaveField("Spent", true)), shared))
		Expect(usage("approver", "").Items).To(BeEmpty())
		Expect(usage("admin", "").Items).To(ConsistOf(of("owner"), of("other")))
		Expect(usage("admin", "").Budgets).To(ConsistOf(of("owner"), of("other"), shared))
		Expect(usage("admin", "?caller=key:other").Items).To(ConsistOf(of("other")))
		Expect(t.as("owner").get(ctx, "/v1/usage?caller=key:other")).To(beForbidden())
		for _, query := range []string{"from=yesterday", "to=2026-02-30", "from=2026-03-02&to=2026-03-01", "cursor=x"} {
			Expect(t.as("owner").get(ctx, "/v1/usage?"+query)).
				To(beRefused(http.StatusBadRequest, api.CodeInvalidRequest))
		}
	})

	It("is refused in the words of each protocol", func(ctx context.Context) {
		t := newTeam()
		t.withPrices(monthly(0.01))
		t.start(ctx).turn(ctx, "hello")
		reply := t.server.chat(ctx, "hello")
		Expect(decode[chatReply](reply, http.StatusTooManyRequests).Error).
			To(And(HaveField("Type", "insufficient_quota"), HaveField("Code", "budget_exceeded")))
		Expect(reply.header.Get("X-Should-Retry")).To(Equal("false"))
		Expect(t.as("owner").askByMCP(ctx, "hello", "")).To(beMCPToolError("budget_exceeded: "))
		task := t.as("owner").sendA2A(ctx, a2aMessage("hello", a2a.TaskInfo{}))
		Expect(task.Status.State).To(Equal(a2a.TaskStateFailed))
		Expect(task.Metadata).To(HaveKeyWithValue("errorCode", "budget_exceeded"))
	})

	It("in dollars lets no session use a model without a price", func(ctx context.Context) {
		r := newRig().withPrices().start(ctx)
		unpriced := api.SessionSettings{Model: new("test/unpriced")}
		Expect(r.UpdateSession(ctx, r.session, unpriced)).Error().NotTo(HaveOccurred())
		r.withPrices(monthly(1)).restart(ctx)
		Expect(r.turn(ctx, "hello")).To(endWith(api.TurnFailed, api.CodeUnknownModel))
		Expect(r.requests.all()).To(BeEmpty())
		Expect(r.CreateSession(ctx, unpriced)).Error().To(MatchError(ContainSubstring("has no price")))
		Expect(serve(r).get(ctx, "/v1/models").body).NotTo(ContainSubstring("unpriced"))
	})

	DescribeTable("in dollars needs a price", func(ctx context.Context, model string, fallbacks []string) {
		r := newRig().withPrices(monthly(1))
		r.options.Settings.Model = model
		r.options.Settings.FallbackModels = fallbacks
		Expect(harness.Check(r.options)).Error().To(HaveField("Report.Failure", report.FailureUnpricedModel))
		Expect(r.failToStart(ctx).Report.Failure).To(Equal(report.FailureUnpricedModel))
	},
		Entry("for the model", "test/unlisted", nil),
		Entry("for a fallback", "test/any", []string{"test/unpriced"}),
	)

	It("refuses for as long as spend cannot be read", func(ctx context.Context) {
		r := newRig().withPrices(monthly(1)).start(ctx)
		r.turn(ctx, "hello")
		Expect(r.Close(ctx)).To(Succeed())
		r.execSQL(ctx, `ALTER TABLE spend RENAME COLUMN number TO lost`)
		Expect(r.start(ctx).turn(ctx, "hello")).To(endWith(api.TurnFailed, api.CodeStorageFailed))
		Expect(r.requests.all()).To(HaveLen(1))
		r.execSQL(ctx, `ALTER TABLE spend RENAME COLUMN lost TO number`)
		Expect(r.turn(ctx, "hello").State).To(Equal(api.TurnCompleted))
		Expect(r.Usage(ctx, api.UsageQuery{}, "")).To(HaveField("Budgets", ConsistOf(HaveField("UsedUSD", 0.04))))
	})

	DescribeTable("is checked", func(budgets, problem string) {
		options := newRig().options
		options.Settings = nil
		writeFile(options.HomeDir, config.SettingsFile, `{"model": "test/any", "budgets": [`+budgets+`]}`)
		Expect(harness.Check(options)).Error().To(MatchError(ContainSubstring(problem)))
	},
		Entry("for its period", `{"period": "year", "usd": 1}`, "budgets[0]: period must be"),
		Entry("for a limit", `{"period": "day", "usd": 0}`, "usd or tokens must be above zero"),
		Entry("for its dollars", `{"period": "day", "usd": -1}`, "usd must be from"),
		Entry("for its tokens", `{"period": "day", "tokens": -1}`, "tokens must not be negative"),
		Entry("for whom it is", `{"period": "day", "usd": 1, "per": "user"}`, `per must be "caller"`),
		Entry("for repeats", `{"period": "day", "usd": 1}, {"period": "day", "usd": 1.0}`, "budgets[1] repeats"),
	)
})
