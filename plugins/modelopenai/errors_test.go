package modelopenai_test

import (
	"context"
	"fmt"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
	. "github.com/oharness/oharness-operator/test/testbed"
)

// inStream is the status of an error that comes as an event.
const inStream = http.StatusOK

func callError(ctx context.Context, status int, body string) error {
	server := EventStream(body)
	if status != inStream {
		server = func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }
	}
	_, err := modelAt(Serve(server)+"/v1?code=p%40ssw").Call(ctx, Prompt("Hi"))
	return err
}

func errorBody(message string) string { return fmt.Sprintf(`{"error": {"message": %q}}`, message) }

// viaOpenRouter wraps a provider's error as OpenRouter does.
func viaOpenRouter(raw string) string {
	return fmt.Sprintf(`{"error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": %q}}}`, raw)
}

var _ = Describe("A server's error", func() {
	DescribeTable("is an overflow, in any wrapping", func(ctx context.Context, message string) {
		body := errorBody(message)
		for _, wrapped := range []string{body, "[" + body + "]", viaOpenRouter(body), viaOpenRouter(message)} {
			for _, status := range []int{http.StatusBadRequest, inStream} {
				Expect(callError(ctx, status, wrapped)).To(And(
					HaveField("Kind", plugin.ModelContextOverflow), MatchError(HaveSuffix(message))), wrapped)
			}
		}
	},
		Entry("from Gemini", "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)."),
		Entry("from LiteLLM", "litellm.ContextWindowExceededError: litellm.BadRequestError"),
		Entry("from LiteLLM's check",
			"Requested token count exceeds the model's maximum context length of 131072 tokens"),
		Entry("from Mistral", "Prompt contains 40000 tokens, too large for model with 32768 maximum context length"),
		Entry("from Together", "The input (9000 tokens) is longer than the model's context length (8192 tokens)."),
		Entry("from Together's older models",
			"Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192."),
		Entry("from Bedrock", "Input is too long for requested model."),
		Entry("from Anthropic", "input length and `max_tokens` exceed context limit: 190000 + 16000 > 200000"),
	)

	DescribeTable("has a kind", func(ctx context.Context, status int, body string, kind plugin.ModelErrorKind) {
		Expect(callError(ctx, status, body)).To(HaveField("Kind", kind))
	},
		Entry("for moderation", 403, `{"error": {"code": 403, "metadata": {"reasons": ["violence"]}}}`,
			plugin.ModelRejected),
		Entry("for moderation in words", 403, errorBody("m requires moderation. Your input was flagged"),
			plugin.ModelRejected),
		Entry("for a key without access", 403, errorBody("Forbidden"), plugin.ModelUnauthorized),
		Entry("for a key's spending limit", 403, errorBody("Key limit exceeded (total limit)"), plugin.ModelOutOfQuota),
		Entry("for Gemini's bad key", 400, "["+errorBody("Please pass a valid API key")+"]", plugin.ModelUnauthorized),
		Entry("for Bedrock's throttle", 429, errorBody("Too many tokens, please wait"), plugin.ModelRateLimited),
		Entry("for encrypted reasoning", inStream, errorBody("The encrypted content could not be verified."),
			plugin.ModelRejected),
		Entry("for a signature, under a gateway's status", 500, errorBody("Invalid `signature` in `thinking` block"),
			plugin.ModelRejected),
		Entry("for a status that is a string", inStream, `{"error": {"code": "400"}}`, plugin.ModelRejected),
		Entry("for an error in a choice", inStream, `{"choices": [{"error": {"code": 429}}]}`, plugin.ModelRateLimited),
		Entry("for an error at the top", inStream, `{"object": "error", "code": 400}`, plugin.ModelRejected),
	)

	DescribeTable("says how long to wait", func(ctx context.Context, body string, wait time.Duration) {
		Expect(callError(ctx, inStream, body)).To(And(
			HaveField("Kind", plugin.ModelRateLimited), HaveField("RetryAfter", wait)))
	},
		Entry(nil, errorBody("Rate limit reached. Please try again in 11.054s. Visit us."), 11054*time.Millisecond),
		Entry(nil, errorBody("Rate limit reached. Please try again in 20ms."), 20*time.Millisecond),
		Entry(nil, errorBody("Rate limit reached. Please try again in 1m26.5s."), 86500*time.Millisecond),
		Entry(nil, errorBody("You exceeded the token rate limit. Please retry after 6 seconds."), 6*time.Second),
		Entry(nil, `[{"error": {"status": "RESOURCE_EXHAUSTED", "details": [{"retryDelay": "23s"}]}}]`, 23*time.Second),
		Entry(nil, errorBody("Rate limit reached. Try again in a while."), time.Duration(0)),
	)

	DescribeTable("is quoted without what may be secret", func(ctx context.Context, body, quote string) {
		Expect(callError(ctx, 400, body)).To(MatchError("the model provider rejected the request (HTTP 400)" + quote))
	},
		Entry("a URL", errorBody("cannot reach https://host/a?token=b today"), ": cannot reach [URL] today"),
		Entry("a value of the query", errorBody("p@ssw is wrong"), ""),
		Entry("a gateway's own key", viaOpenRouter(errorBody("Incorrect API key provided: abc***xyz")), ""),
		Entry("a page", viaOpenRouter("<html>headers</html>"), ": Provider returned error"),
		Entry("a body without a message", viaOpenRouter(`{"headers": "x"}`), ": Provider returned error"),
	)
})

var _ = It("keeps the query of baseURL", func(ctx context.Context) {
	sent := &RequestRecorder{Handler: EventStream(stop)}
	url := Serve(sent)
	Must(modelAt(url+"/openai/v1?api-version=preview&sig=a%2Fb").Call(ctx, Prompt("Hi")))
	Expect(sent.URI).To(Equal("/openai/v1/chat/completions?api-version=preview&sig=a%2Fb"))
})
