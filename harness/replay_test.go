package harness_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

func conversationOf(request plugin.ModelRequest) string {
	encoded, _ := json.Marshal(request.Messages)
	return string(encoded)
}

// rejectTexts makes the rig's model answer with a 400 to each conversation that has one of these texts.
func (r *rig) rejectTexts(texts ...string) {
	r.stream = func(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
		conversation := conversationOf(request)
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(conversation, text) }) {
			return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelRejected, Message: "400"}
		}
		return scriptedModel(ctx, request, emit)
	}
}

var _ = Describe("A conversation that goes back to the provider", func() {
	rejected := endWith(api.TurnFailed, api.Code(plugin.ModelRejected))
	var r *rig

	BeforeEach(func(ctx context.Context) {
		fetch := plugin.Func("fetch", "Fetch", func(context.Context, textInput) (string, error) {
			return "poison", nil
		}, plugin.ReadOnly)
		r = newRig().withTools(echo("echo", plugin.ReadOnly), fetch).start(ctx)
	})

	// expectRepaired returns the conversation, which must be accepted at the first request, before and after a restart.
	expectRepaired := func(ctx context.Context) string {
		GinkgoHelper()
		before := len(r.requests.all())
		Expect(r.turn(ctx, "again").Error).NotTo(HaveOccurred())
		cached := r.requests.last().Messages
		r.restart(ctx)
		Expect(r.turn(ctx, "and again").Error).NotTo(HaveOccurred())
		Expect(r.requests.all()).To(HaveLen(before + 2))
		Expect(r.requests.last().Messages[:len(cached)]).To(Equal(cached))
		return conversationOf(r.requests.last())
	}

	It("has a valid name in place of one that the model invented", func(ctx context.Context) {
		r.rejectTexts(`"name":"a.b/c"`)
		Expect(r.turn(ctx, "call a.b/c").Text).To(Equal(`Not run: there is no tool "a.b/c"`))
		Expect(expectRepaired(ctx)).To(ContainSubstring(`"name":"unknown_tool"`))
	})

	It("loses reasoning that the provider can no longer read, and nothing else", func(ctx context.Context) {
		r.stream = func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error) {
			return plugin.Reply{Text: "an answer", Native: json.RawMessage(`"old key"`)}, nil
		}
		r.turn(ctx, "a question")
		r.rejectTexts("old key")
		Expect(r.turn(ctx, "hi").Text).To(Equal("you said hi"))
		Expect(expectRepaired(ctx)).To(And(ContainSubstring("a question"), ContainSubstring("an answer")))
	})

	DescribeTable("loses what was rejected, and keeps the rest", func(ctx context.Context, prompts ...string) {
		r.rejectTexts("poison")
		r.turn(ctx, "call echo")
		for _, prompt := range prompts {
			Expect(r.turn(ctx, prompt)).To(rejected)
		}
		Expect(r.turn(ctx, "hi").Text).To(Equal("you said hi"))
		Expect(expectRepaired(ctx)).To(And(ContainSubstring(`"name":"echo"`), ContainSubstring("Left out")))
	},
		Entry("a prompt", "poison"),
		Entry("two prompts", "poison", "more poison"),
		Entry("a tool's result", "call fetch"),
	)

	DescribeTable("works in the next turn when an old part is at fault", func(ctx context.Context, fault, kept string) {
		r.turn(ctx, `call echo {"text": "long ago"}`)
		r.rejectTexts(fault)
		Expect(r.turn(ctx, "one")).To(rejected)
		r.restart(ctx)
		Expect(r.turn(ctx, "two").Text).To(Equal("you said two"))
		Expect(expectRepaired(ctx)).To(And(ContainSubstring(kept), ContainSubstring("you said two")))
	},
		Entry("in its structure", `"calls"`, "long ago"),
		Entry("in its words", "long ago", "earlier conversation is left out"),
	)

	It("stays whole when it was not at fault", func(ctx context.Context) {
		r.turn(ctx, "call echo")
		r.rejectTexts("")
		Expect(r.turn(ctx, "one")).To(rejected)
		Expect(r.requests.all()).To(HaveLen(3))
		Expect(r.turn(ctx, "two")).To(rejected)
		r.rejectTexts()
		Expect(expectRepaired(ctx)).To(MatchRegexp(`"name":"echo".*"one".*"two"`))
	})

	It("loses a prompt that the model refused, with the start of its reply", func(ctx context.Context) {
		r.turn(ctx, "harmless")
		r.stream = func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error) {
			return plugin.Reply{Text: "poison is made", Stop: plugin.StopRefused}, nil
		}
		Expect(r.turn(ctx, "poison")).To(endWith(api.TurnFailed, api.CodeReplyRefused))
		r.rejectTexts("poison")
		Expect(expectRepaired(ctx)).To(ContainSubstring("harmless"))
	})

	It("goes on when the model will not summarise it", func(ctx context.Context) {
		r.options.Settings.Model = "test/small"
		r.stream = func(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			if isSummaryRequest(request) {
				return plugin.Reply{Stop: plugin.StopRefused}, nil
			}
			return scriptedModel(ctx, request, emit)
		}
		r.restart(ctx)
		r.turn(ctx, strings.Repeat("long ", 1500))
		Expect(r.turn(ctx, "one")).To(endWith(api.TurnFailed, api.CodeReplyRefused))
		Expect(r.turn(ctx, "two").Text).To(Equal("you said two"))
	})

	DescribeTable("has a partial reply, marked as cut", func(ctx context.Context, end func() (plugin.Reply, error)) {
		r.stream = func(_ context.Context, _ plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			emit(plugin.Delta{Reasoning: "Hm."})
			emit(plugin.Delta{Text: "Once upon"})
			return end()
		}
		Expect(r.turn(ctx, "a story").Error).To(HaveOccurred())
		r.restart(ctx)
		Expect(ofType(r.events(ctx, 1), api.EventMessage)).To(ConsistOf(
			And(HaveField("Text", "Once upon"), HaveField("Reasoning", "Hm."), HaveField("Cut", true))))
		r.stream = scriptedModel
		r.turn(ctx, "go on")
		Expect(r.requests.last().Messages[1].Text).To(Equal("Once upon\n\n[This reply was cut off here.]"))
	},
		Entry("when the user stops it", func() (plugin.Reply, error) {
			gone, cancel := context.WithCancel(context.Background())
			cancel() // Cancel would otherwise wait for this very call.
			_ = r.Cancel(gone, r.session)
			return plugin.Reply{}, context.Canceled
		}),
		Entry("when each attempt breaks off", func() (plugin.Reply, error) {
			return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelUnavailable, RetryAfter: time.Millisecond}
		}),
		Entry("at its length limit", func() (plugin.Reply, error) {
			return plugin.Reply{Text: "Once upon", Stop: plugin.StopCutOff}, nil
		}),
	)
})
