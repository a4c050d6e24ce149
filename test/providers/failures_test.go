package providers_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func chatFinish(reason string) string {
	return `{"choices": [{"delta": {}, "finish_reason": "` + reason + `"}]}`
}

func messagesStop(reason string) http.Handler {
	delta := `{"type": "message_delta", "delta": {"stop_reason": "` + reason + `"}}`
	return EventStream(delta, `{"type": "message_stop"}`)
}

var _ = DescribeTable("A provider tells a reply that was cut off or refused",
	func(ctx context.Context, format wireFormat, stop plugin.StopReason, reply http.Handler) {
		Expect(format.start(reply).Call(ctx, FullRequest())).To(HaveField("Stop", stop))
	},
	Entry("by length", chat, plugin.StopCutOff, EventStream(chatFinish("length"))),
	Entry("by content_filter", chat, plugin.StopRefused, EventStream(chatFinish("content_filter"))),
	Entry("not by an unknown reason", chat, plugin.StopFinished, EventStream(chatFinish("something_new"))),
	Entry("by max_tokens", messages, plugin.StopCutOff, messagesStop("max_tokens")),
	Entry("by refusal", messages, plugin.StopRefused, messagesStop("refusal")),
	Entry("by response.incomplete", responses, plugin.StopCutOff, EventStream(
		`{"type": "response.incomplete", "response": {"incomplete_details": {"reason": "max_output_tokens"}}}`)),
)

var _ = DescribeTable("A provider classifies a failure, and repeats no secret",
	func(ctx context.Context, format wireFormat, kind plugin.ModelErrorKind, reply http.Handler) {
		_, err := format.start(reply).Call(ctx, FullRequest())
		Expect(err).To(HaveField("Kind", kind))
		Expect(err.Error()).NotTo(Or(ContainSubstring("m4rk3r"), ContainSubstring("127.0.0.1")))
	},
	Entry("an overload in mid-stream", messages, plugin.ModelUnavailable,
		EventStream(`{"type": "ping"}`, `{"type": "error", "error": {"type": "overloaded_error"}}`)),
	Entry("an error after the finish reason", chat, plugin.ModelUnavailable,
		EventStream(chatFinish("stop"), `{"error": {"code": 502, "message": "upstream"}}`)),
	Entry("a failed response", responses, plugin.ModelRateLimited,
		EventStream(`{"type": "response.failed", "response": {"error": {"code": "rate_limit_exceeded"}}}`)),
	Entry("an error event", responses, plugin.ModelContextOverflow,
		EventStream(`{"type": "error", "code": "context_length_exceeded"}`)),
	Entry("a cut chat stream", chat, plugin.ModelUnavailable,
		EventStream(`{"choices": [{"delta": {"content": "Hel"}}]}`)),
	Entry("a cut messages stream", messages, plugin.ModelUnavailable, EventStream(`{"type": "ping"}`)),
	Entry("a cut responses stream", responses, plugin.ModelUnavailable, EventStream(`{"type": "response.created"}`)),
	Entry("rubbish", chat, plugin.ModelUnavailable, EventStream(`<html>`)),
	Entry("an exhausted quota", chat, plugin.ModelOutOfQuota,
		response{status: 429, body: `{"error": {"code": "insufficient_quota"}}`}),
	Entry("a spend cap", messages, plugin.ModelOutOfQuota,
		response{status: 429, body: `{"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}`}),
	Entry("an overflow that llama.cpp calls a 500", chat, plugin.ModelContextOverflow,
		response{status: 500, body: `{"error": {"type": "exceed_context_size_error"}}`}),
	Entry("a refused key", chat, plugin.ModelUnauthorized,
		response{status: 401, body: `{"error": {"message": "Bad key ***m4rk3r"}}`}),
	Entry("an echo of the key", messages, plugin.ModelRejected,
		response{status: 400, body: `{"error": "no ` + Marker + `"}`}),
)

var _ = Describe("A provider", func() {
	It("follows no redirect, which could carry its key away", func(ctx context.Context) {
		elsewhere := &RequestRecorder{Handler: messagesStop("end_turn")}
		m := messages.start(http.RedirectHandler(Serve(elsewhere), http.StatusTemporaryRedirect))
		_, err := m.Call(ctx, FullRequest())
		Expect(err).To(HaveField("Kind", plugin.ModelRejected))
		Expect(err).To(MatchError("the model provider rejected the request (HTTP 307)"))
		Expect(elsewhere.URI).To(BeEmpty())
	})

	It("gives up on a reply that has no end", func(ctx context.Context) {
		comment := ": " + strings.Repeat("a", 1<<20) + "\n"
		Expect(messages.start(response{body: strings.Repeat(comment, 65)}).Call(ctx, FullRequest())).Error().To(And(
			HaveField("Kind", plugin.ModelRejected), MatchError(ContainSubstring("larger than 64 MiB"))))
	})

	DescribeTable("names the limit of a line", func(ctx context.Context, format wireFormat) {
		Expect(format.start(EventStream(strings.Repeat("a", 33<<20))).Call(ctx, FullRequest())).Error().To(And(
			HaveField("Kind", plugin.ModelRejected), MatchError(ContainSubstring("32 MiB"))))
	},
		Entry("chat", chat), Entry("responses", responses), Entry("messages", messages),
	)

	It("is retried as Retry-After says, and leaves the session usable when that fails", func(ctx context.Context) {
		script := make(chan http.Handler, 10)
		url := Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (<-script).ServeHTTP(w, r) }))
		options := OptionsWith(PluginEntry("model-openai", fmt.Sprintf(`{"baseURL": %q, "apiKey": "key-1234\n"}`, url)))
		options.Settings.Model = "openai/m"
		a := StartAgent(ctx, options)

		for range 4 {
			script <- response{status: 503, header: http.Header{"Retry-After-Ms": {"1"}}}
		}
		Expect(a.RunTurn(ctx, "Hi").Error).To(HaveField("Code", api.Code(plugin.ModelUnavailable)))

		script <- response{status: 429, header: http.Header{"Retry-After": {"1"}}}
		script <- &fakemodel.Server{}
		began := time.Now()
		Expect(a.Say(ctx, "/key")).To(Equal("1234"))
		Expect(time.Since(began)).To(BeNumerically(">=", time.Second))
	})
})
