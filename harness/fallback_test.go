package harness_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// withFallbacks has the model break off in each reply. The fallbacks may name "test/missing", which its server lacks,
// and "blind/any", whose provider takes no images.
func (r *rig) withFallbacks(fallbacks ...string) *rig {
	r.options.Settings.FallbackModels = fallbacks
	r.options.ModelProviders = append(r.options.ModelProviders,
		plugin.ModelProvider{ID: "blind", AnyModel: true, Stream: scriptedModel})
	r.stream = func(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
		switch request.Model {
		case "any":
			emit(plugin.Delta{Text: "Half a"})
			return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelUnavailable, Message: "down", RetryAfter: 1}
		case "missing":
			return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelRejected, Message: "unknown", NoSuchModel: true}
		default:
			return scriptedModel(ctx, request, emit)
		}
	}
	return r
}

var _ = Describe("A fallback", func() {
	DescribeTable(
		"that is unfit gives way to the next, which gets the images",
		func(ctx context.Context, unfit string) {
			r := newImageRig().withFallbacks(unfit, "test/other").start(ctx)
			Expect(r.attach(ctx, "Look", picture(1))).To(
				And(HaveField("State", api.TurnCompleted), HaveField("Model", "test/other")))
			Expect(imagesIn(r.requests.last())).To(Equal([][]byte{picture(1).Data}))
		},
		Entry("since its server lacks it", "test/missing"),
		Entry("since it takes no images", "blind/any"),
	)

	It("that is unfit takes no retry from the model, and is named beside it", func(ctx context.Context) {
		r := newRig().withFallbacks("test/missing").start(ctx)
		Expect(r.turn(ctx, "hello").Error).To(Equal(
			&api.Error{Code: api.Code(plugin.ModelUnavailable), Message: "test/any: down; test/missing: unknown"}))
		Expect(r.requests.all()).To(HaveLen(8))
	})

	It("does not stand in for a session's own model that is missing", func(ctx context.Context) {
		r := newImageRig().withFallbacks("test/other")
		r.options.Settings.Model = "test/missing"
		Expect(r.start(ctx).attach(ctx, "Look", picture(1)).Error.Message).To(Equal("unknown"))
	})

	It("is charged beside the call that broke off, each once and under its own model", func(ctx context.Context) {
		r := newRig().withPrices(monthly(100)).withFallbacks("test/small").start(ctx)
		turn := r.turn(ctx, "hello")
		r.restart(ctx)
		Expect(r.Usage(ctx, api.UsageQuery{From: "2000-01-01"}, "")).To(HaveField("Items", ConsistOf(
			And(HaveField("Model", "test/any"), haveCalls(1, 1), cost(turn.CostUSD-0.02)),
			And(HaveField("Model", "test/small"), haveCalls(1, 0), cost(0.02)))))
	})

	It("is not called once the call that broke off has spent the budget", func(ctx context.Context) {
		r := newRig().withPrices(monthly(0.001)).withFallbacks("test/small").start(ctx)
		Expect(r.turn(ctx, "hello")).To(beOverBudget())
		Expect(r.requests.all()).To(HaveLen(1))
		Expect(r.spent(ctx)).To(haveCalls(1, 1))
	})
})
