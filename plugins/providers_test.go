package plugins_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins/modelanthropic"
	"github.com/oharness/oharness-operator/plugins/modelopenai"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

type wireFormat struct {
	plugin       func() plugin.Plugin
	config, path string
}

var (
	chat      = wireFormat{modelopenai.Plugin, "", "/base/chat/completions"}
	responses = wireFormat{modelopenai.Plugin, `, "api": "responses"`, "/base/responses"}
	messages  = wireFormat{modelanthropic.Plugin, "", "/base/v1/messages"}

	hello = plugin.ModelRequest{
		Model: "m", SessionID: "ses", Credential: marker, System: "Be brief.", Messages: []plugin.Message{{Role: plugin.RoleUser, Text: "Hi"}},
		Tools: []plugin.ToolSpec{{Name: "a", Description: "A", InputSchema: json.RawMessage(`{"type":"object"}`)}},
	}
)

// after returns the request that follows a reply, as the engine would make it.
func after(request plugin.ModelRequest, reply plugin.Reply) plugin.ModelRequest {
	next := plugin.Message{Role: plugin.RoleUser, Text: "Go on"}
	for i, call := range reply.Calls {
		reply.Calls[i].ID, reply.Calls[i].Input = cmp.Or(call.ID, "made-up"), json.RawMessage(cmp.Or(string(call.Input), "{}"))
		next = plugin.Message{Role: plugin.RoleTool, Results: append(next.Results, plugin.ToolResult{CallID: reply.Calls[i].ID, Text: "done"})}
	}
	request.Messages = append(slices.Clone(request.Messages), plugin.Message{Role: plugin.RoleAssistant, Text: reply.Text, Calls: reply.Calls, Native: reply.Native}, next)
	return request
}

type canned struct {
	status int
	header http.Header
	body   string
}

// events makes a stream of JSON events.
func events(data ...string) canned {
	return canned{body: "data: " + strings.Join(data, "\n\ndata: ") + "\n\n"}
}

func (c canned) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", map[bool]string{true: "application/json", false: "text/event-stream"}[strings.HasPrefix(c.body, "{")])
	for name, values := range c.header {
		w.Header()[name] = values
	}
	w.WriteHeader(cmp.Or(c.status, http.StatusOK))
	_, _ = io.WriteString(w, c.body)
}

// replay is a provider whose server always gives one reply.
type replay struct {
	provider plugin.ModelProvider
	streamed plugin.Delta
	sent     string
	header   http.Header
}

func replaying(format wireFormat, reply canned) *replay {
	p := &replay{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+format.path, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		p.sent, p.header = string(body), r.Header
		reply.ServeHTTP(w, r)
	})
	p.provider = plugintest.Start(GinkgoT(), format.plugin(), `{"baseURL": "`+serve(mux)+`/base"`+format.config+`}`, plugin.Environment{}).ModelProviders[0]
	return p
}

func (p *replay) call(ctx context.Context, request plugin.ModelRequest) (plugin.Reply, error) {
	return p.provider.Stream(ctx, request, func(delta plugin.Delta) {
		p.streamed.Text += delta.Text
		p.streamed.Reasoning += delta.Reasoning
	})
}

func delta(fields string) string { return `{"choices": [{"delta": {` + fields + `}}]}` }

func finish(reason string) string {
	return `{"choices": [{"delta": {}, "finish_reason": "` + reason + `"}]}`
}

func stopFor(reason string) []string {
	return []string{`{"type": "message_delta", "delta": {"stop_reason": "` + reason + `"}, "usage": {"output_tokens": 9}}`, `{"type": "message_stop"}`}
}

var _ = Describe("The providers", func() {
	DescribeTable("assemble streamed calls", func(ctx context.Context, wanted string, fragments ...string) {
		for i := range fragments {
			fragments[i] = delta(`"tool_calls": [` + fragments[i] + `]`)
		}
		var got []string
		for _, call := range must(replaying(chat, events(append(fragments, finish("stop"))...)).call(ctx, hello)).Calls {
			got = append(got, call.ID+":"+call.Name+string(call.Input))
		}
		Expect(strings.Join(got, " ")).To(Equal(wanted))
	},
		Entry("with a repeated index", "1:a{} 2:b{}",
			`{"index": 0, "id": "1", "function": {"name": "a", "arguments": "{}"}}`, `{"index": 0, "id": "2", "function": {"name": "b", "arguments": "{"}}`,
			`{"index": 0, "function": {"arguments": "}"}}`),
		Entry("with no index", "1:a{} 2:b{}",
			`{"id": "1", "function": {"name": "a", "arguments": "{"}}`, `{"id": "2", "function": {"name": "b", "arguments": "{}"}}`, `{"id": "1", "function": {"arguments": "}"}}`),
		Entry("with neither index nor id", ":a{} :b{}",
			`{"function": {"name": "a", "arguments": "{"}}`, `{"function": {"arguments": "}"}}`, `{"function": {"name": "b", "arguments": "{}"}}`),
		Entry("interleaved, with no id and a repeated name", ":a{} :b{}",
			`{"index": 0, "function": {"name": "a", "arguments": "{"}}`, `{"index": 1, "function": {"name": "b", "arguments": "{}"}}`,
			`{"index": 0, "id": "", "function": {"name": "a", "arguments": "}"}}`),
	)

	DescribeTable("tell a reply that was cut off or refused", func(ctx context.Context, format wireFormat, reply canned, stop plugin.StopReason) {
		Expect(replaying(format, reply).call(ctx, hello)).To(HaveField("Stop", stop))
	},
		Entry(nil, chat, events(finish("length")), plugin.StopCutOff),
		Entry(nil, chat, events(finish("content_filter")), plugin.StopRefused),
		Entry(nil, chat, events(finish("something_new")), plugin.StopFinished),
		Entry(nil, messages, events(stopFor("max_tokens")...), plugin.StopCutOff),
		Entry(nil, messages, events(stopFor("refusal")...), plugin.StopRefused),
		Entry(nil, responses, events(`{"type": "response.incomplete", "response": {"incomplete_details": {"reason": "max_output_tokens"}}}`), plugin.StopCutOff),
	)

	DescribeTable("classify a failure, and repeat no secret", func(ctx context.Context, format wireFormat, reply canned, kind plugin.ModelErrorKind) {
		_, err := replaying(format, reply).call(ctx, hello)
		Expect(err).To(HaveField("Kind", kind))
		Expect(err.Error()).NotTo(Or(ContainSubstring("m4rk3r"), ContainSubstring("127.0.0.1")))
	},
		Entry("an overload in mid-stream", messages, events(`{"type": "ping"}`, `{"type": "error", "error": {"type": "overloaded_error"}}`), plugin.ModelUnavailable),
		Entry("an error after the finish reason", chat, events(finish("stop"), `{"error": {"code": 502, "message": "upstream"}}`), plugin.ModelUnavailable),
		Entry("a failed response", responses, events(`{"type": "response.failed", "response": {"error": {"code": "rate_limit_exceeded"}}}`), plugin.ModelRateLimited),
		Entry("an error event", responses, events(`{"type": "error", "code": "context_length_exceeded"}`), plugin.ModelContextOverflow),
		Entry("a cut chat stream", chat, events(delta(`"content": "Hel"`)), plugin.ModelUnavailable),
		Entry("a cut messages stream", messages, events(`{"type": "ping"}`), plugin.ModelUnavailable),
		Entry("a cut responses stream", responses, events(`{"type": "response.created"}`), plugin.ModelUnavailable),
		Entry("rubbish", chat, events(`<html>`), plugin.ModelUnavailable),
		Entry("an exhausted quota", chat, canned{status: 429, body: `{"error": {"code": "insufficient_quota"}}`}, plugin.ModelOutOfQuota),
		Entry("a spend cap", messages, canned{status: 429, body: `{"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}`}, plugin.ModelOutOfQuota),
		Entry("an overflow that llama.cpp calls a 500", chat, canned{status: 500, body: `{"error": {"type": "exceed_context_size_error"}}`}, plugin.ModelContextOverflow),
		Entry("a refused key", chat, canned{status: 401, body: `{"error": {"message": "Bad key ***m4rk3r"}}`}, plugin.ModelUnauthorized),
		Entry("an echo of the key", messages, canned{status: 400, body: `{"error": "no ` + marker + `"}`}, plugin.ModelRejected),
		Entry("a redirect", messages, canned{status: 307, header: http.Header{"Location": {"/base/v1/messages"}}}, plugin.ModelRejected),
	)

	It("give up on a reply that has no end", func(ctx context.Context) {
		_, err := replaying(messages, canned{body: strings.Repeat(": "+strings.Repeat("a", 1<<20)+"\n", 65)}).call(ctx, hello)
		Expect(err).To(And(HaveField("Kind", plugin.ModelRejected), MatchError(ContainSubstring("larger than 64 MiB"))))
	})

	It("give up on a chunk that has too many calls", func(ctx context.Context) {
		calls := strings.Repeat(`{"function": {"name": "a"}}, `, 4096) + `{"function": {"name": "a"}}`
		_, err := replaying(chat, events(delta(`"tool_calls": [`+calls+`]`))).call(ctx, hello)
		Expect(err).To(And(HaveField("Kind", plugin.ModelRejected), MatchError(ContainSubstring("more than 4096 calls"))))
	})

	It("join Anthropic's messages of one role, and move the cache marks along", func(ctx context.Context) {
		p := replaying(messages, events(stopFor("end_turn")...))
		request := hello
		for _, next := range []plugin.Message{
			{Role: plugin.RoleAssistant, Calls: []plugin.ToolCall{{ID: "c", Name: "a", Input: json.RawMessage("{}")}}},
			{Role: plugin.RoleTool, Results: []plugin.ToolResult{{CallID: "c", Text: "done"}}}, {Role: plugin.RoleUser, Text: "More"},
			{Role: plugin.RoleAssistant, Text: "Yes"}, {Role: plugin.RoleUser, Text: "Bye"},
		} {
			request.Messages = append(slices.Clone(request.Messages), next)
			must(p.call(ctx, request))
		}
		const mark = `"cache_control": {"type": "ephemeral"}`
		Expect(p.sent).To(MatchJSON(`{"model": "m", "max_tokens": 16000, "stream": true, "system": [{"type": "text", "text": "Be brief.", ` + mark + `}],
			"tools": [{"name": "a", "description": "A", "input_schema": {"type": "object"}}], "messages": [
				{"role": "user", "content": [{"type": "text", "text": "Hi"}]},
				{"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "a", "input": {}}]},
				{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "done"}, {"type": "text", "text": "More", ` + mark + `}]},
				{"role": "assistant", "content": [{"type": "text", "text": "Yes"}]},
				{"role": "user", "content": [{"type": "text", "text": "Bye", ` + mark + `}]}]}`))
	})

	It("count a cache hit, and mark what to cache", func(ctx context.Context) {
		start := `{"type": "message_start", "message": {"usage": {"input_tokens": 5, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20}}}`
		p := replaying(messages, events(append([]string{start}, stopFor("end_turn")...)...))
		Expect(p.call(ctx, hello)).To(HaveField("Usage", plugin.Usage{InputTokens: 125, CacheReadTokens: 100, CacheWriteTokens: 20, OutputTokens: 9}))
		Expect(strings.Count(p.sent, `"cache_control":{"type":"ephemeral"}`)).To(Equal(2))
		Expect(p.header).To(And(HaveKeyWithValue("X-Api-Key", []string{marker}), HaveKeyWithValue("Anthropic-Version", []string{"2023-06-01"})))

		p = replaying(chat, events(finish("stop"), `{"usage": {"prompt_tokens": 125, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 100}}}`))
		Expect(p.call(ctx, hello)).To(HaveField("Usage", plugin.Usage{InputTokens: 125, CacheReadTokens: 100, OutputTokens: 9}))
		Expect(p.header.Get("Authorization")).To(Equal("Bearer " + marker))
	})

	It("send redacted and empty thinking back in order, until what came before it changes", func(ctx context.Context) {
		block := func(fields string) string {
			return `{"type": "content_block_start", "content_block": {` + fields + `}}`
		}
		p := replaying(messages, events(append([]string{
			block(`"type": "redacted_thinking", "data": "opaque"`), block(`"type": "thinking", "thinking": "", "signature": "signed"`),
			block(`"type": "text", "text": " "`), block(`"type": "tool_use", "id": "functions.a:0", "name": "a", "input": {}`),
		}, stopFor("tool_use")...)...))
		second := after(hello, must(p.call(ctx, hello)))
		third := after(second, must(p.call(ctx, second)))
		must(p.call(ctx, third))
		Expect(strings.Count(p.sent, `[{"type":"redacted_thinking","data":"opaque"},{"type":"thinking","thinking":"","signature":"signed"},{"type":"tool_use","id":"call_`)).To(Equal(2))

		third.System += " A new memory."
		must(p.call(ctx, third))
		Expect(p.sent).To(And(ContainSubstring("tool_use"), Not(ContainSubstring("thinking"))))
	})

	It("send reasoning back under the name that it came with", func(ctx context.Context) {
		p := replaying(chat, events(delta(`"reasoning_content": "Hm", "reasoning_details": [{"data": "d"}]`),
			delta(`"tool_calls": [{"id": "1", "function": {"name": "a"}, "extra_content": {"google": 1}}]`), finish("tool_calls")))
		must(p.call(ctx, after(hello, must(p.call(ctx, hello)))))
		Expect(p.sent).To(ContainSubstring(`"extra_content":{"google":1}}],"reasoning_content":"Hm","reasoning_details":[{"data":"d"}]}`))
	})

	It("pair a Responses call with its output by call_id, and store nothing", func(ctx context.Context) {
		p := replaying(responses, events(
			`{"type": "response.output_item.done", "item": {"type": "reasoning", "id": "rs_unencrypted"}}`,
			`{"type": "response.output_item.done", "item": {"type": "message", "content": [{"type": "output_text", "text": "Look"}]}}`,
			`{"type": "response.output_item.done", "item": {"type": "function_call", "id": "fc", "call_id": "c1", "name": "a", "arguments": "{}"}}`,
			`{"type": "response.completed"}`))
		must(p.call(ctx, after(hello, must(p.call(ctx, hello)))))
		Expect(p.sent).To(MatchJSON(`{"model": "m", "instructions": "Be brief.", "prompt_cache_key": "ses", "store": false, "stream": true,
			"tools": [{"type": "function", "name": "a", "description": "A", "parameters": {"type": "object", "properties": {}}, "strict": false}],
			"input": [{"type": "message", "role": "user", "content": "Hi"}, {"type": "message", "role": "assistant", "content": "Look"},
				{"type": "function_call", "call_id": "c1", "name": "a", "arguments": "{}"}, {"type": "function_call_output", "call_id": "c1", "output": "done"}]}`))
	})

	It("send each request as it is, whatever the session's last one was", func(ctx context.Context) {
		p := replaying(chat, events(delta(`"content": "Yes"`), finish("stop")))
		longer := after(hello, must(p.call(ctx, hello)))
		must(p.call(ctx, longer))
		longer.Messages[0].Text = "A summary"
		must(p.call(ctx, longer))
		Expect(p.sent).To(And(ContainSubstring("A summary"), Not(ContainSubstring(`"Hi"`))))
		must(p.call(ctx, hello))
		Expect(p.sent).To(HaveSuffix(`"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Hi"}]}`))
	})

	It("take no key from the environment, and say so when there is none", func(ctx context.Context) {
		GinkgoT().Setenv("OPENAI_API_KEY", marker)
		p, keyless := replaying(chat, events(finish("stop"))), hello
		keyless.Credential = ""
		must(p.call(ctx, keyless))
		Expect(p.header).NotTo(HaveKey("Authorization"))

		options := optionsWith(entry("model-openai", ""))
		options.Settings.Model = "openai/m"
		Expect(start(ctx, options).turn(ctx, "Hi").Error).To(MatchError(ContainSubstring("set apiKey")))
	})

	It("are retried as Retry-After says, and leave the session usable when that does not help", func(ctx context.Context) {
		script := make(chan http.Handler, 10)
		url := serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (<-script).ServeHTTP(w, r) }))
		options := optionsWith(entry("model-openai", fmt.Sprintf(`{"baseURL": %q, "apiKey": "key-1234\n"}`, url)))
		options.Settings.Model = "openai/m"
		a := start(ctx, options)

		for range 4 {
			script <- canned{status: 503, header: http.Header{"Retry-After-Ms": {"1"}}}
		}
		Expect(a.turn(ctx, "Hi").Error).To(HaveField("Code", api.Code(plugin.ModelUnavailable)))

		script <- canned{status: 429, header: http.Header{"Retry-After": {"1"}}}
		script <- &fakemodel.Server{}
		began := time.Now()
		Expect(a.say(ctx, "/key")).To(Equal("1234"))
		Expect(time.Since(began)).To(BeNumerically(">=", time.Second))
	})
})
