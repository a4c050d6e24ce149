package modelopenai_test

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/modelopenai"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("The streamed calls of Chat Completions", func() {
	DescribeTable("are assembled", func(ctx context.Context, wanted string, fragments ...string) {
		var stream []string
		for _, fragment := range fragments {
			stream = append(stream, delta(`"tool_calls": [`+fragment+`]`))
		}
		stream = append(stream, stop)
		var got []string
		for _, call := range Must(modelAt(Serve(EventStream(stream...))).Call(ctx, FullRequest())).Calls {
			got = append(got, call.ID+":"+call.Name+string(call.Input))
		}
		Expect(strings.Join(got, " ")).To(Equal(wanted))
	},
		Entry("with a repeated index", "1:a{} 2:b{}",
			`{"index": 0, "id": "1", "function": {"name": "a", "arguments": "{}"}}`,
			`{"index": 0, "id": "2", "function": {"name": "b", "arguments": "{"}}`,
			`{"index": 0, "function": {"arguments": "}"}}`),
		Entry("with no index", "1:a{} 2:b{}",
			`{"id": "1", "function": {"name": "a", "arguments": "{"}}`,
			`{"id": "2", "function": {"name": "b", "arguments": "{}"}}`,
			`{"id": "1", "function": {"arguments": "}"}}`),
		Entry("with neither index nor id", ":a{} :b{}",
			`{"function": {"name": "a", "arguments": "{"}}`,
			`{"function": {"arguments": "}"}}`,
			`{"function": {"name": "b", "arguments": "{}"}}`),
		Entry("interleaved, with no id and a repeated name", ":a{} :b{}",
			`{"index": 0, "function": {"name": "a", "arguments": "{"}}`,
			`{"index": 1, "function": {"name": "b", "arguments": "{}"}}`,
			`{"index": 0, "id": "", "function": {"name": "a", "arguments": "}"}}`),
	)

	It("are refused if a chunk has too many", func(ctx context.Context) {
		calls := strings.Repeat(`{"function": {"name": "a"}}, `, 4096) + `{"function": {"name": "a"}}`
		m := modelAt(Serve(EventStream(delta(`"tool_calls": [` + calls + `]`))))
		Expect(m.Call(ctx, FullRequest())).Error().To(And(
			HaveField("Kind", plugin.ModelRejected), MatchError(ContainSubstring("more than 4096 calls"))))
	})
})

var _ = Describe("A conversation in Chat Completions", func() {
	It("counts a cache hit, and carries the key", func(ctx context.Context) {
		sent := &RequestRecorder{Handler: EventStream(stop, `{"usage": {"prompt_tokens": 125, `+
			`"completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 100}}}`)}
		Expect(modelAt(Serve(sent)).Call(ctx, FullRequest())).To(
			HaveField("Usage", plugin.Usage{InputTokens: 125, CacheReadTokens: 100, OutputTokens: 9}))
		Expect(sent.Header.Get("Authorization")).To(Equal("Bearer " + Marker))
	})

	It("sends reasoning back under the name that it came with", func(ctx context.Context) {
		sent := &RequestRecorder{Handler: EventStream(
			delta(`"reasoning_content": "Hm", "reasoning_details": [{"data": "d"}]`),
			delta(`"tool_calls": [{"id": "1", "function": {"name": "a"}, "extra_content": {"google": 1}}]`),
			`{"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}`)}
		m := modelAt(Serve(sent))
		reply := Must(m.Call(ctx, FullRequest()))
		Must(m.Call(ctx, NextRequest(FullRequest(), reply)))
		Expect(sent.Body).To(ContainSubstring(
			`"extra_content":{"google":1}}],"reasoning_content":"Hm","reasoning_details":[{"data":"d"}]}`))
	})

	It("sends each request as it is, whatever the session's last one was", func(ctx context.Context) {
		sent := &RequestRecorder{Handler: EventStream(hello, stop)}
		m := modelAt(Serve(sent))
		longer := NextRequest(FullRequest(), Must(m.Call(ctx, FullRequest())))
		Must(m.Call(ctx, longer))
		longer.Messages[0].Text = "A summary"
		Must(m.Call(ctx, longer))
		Expect(sent.Body).To(And(ContainSubstring("A summary"), Not(ContainSubstring(`"Hi"`))))
		Must(m.Call(ctx, FullRequest()))
		Expect(sent.Body).To(
			HaveSuffix(`"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Hi"}]}`))
	})

	It("takes no key from the environment, and says so when there is none", func(ctx context.Context) {
		GinkgoT().Setenv("OPENAI_API_KEY", Marker)
		sent := &RequestRecorder{Handler: EventStream(stop)}
		Must(modelAt(Serve(sent)).Call(ctx, Prompt("Hi")))
		Expect(sent.Header).NotTo(HaveKey("Authorization"))

		options := OptionsWith(PluginEntry("model-openai", ""))
		options.Settings.Model = "openai/m"
		Expect(StartAgent(ctx, options).RunTurn(ctx, "Hi").Error).To(MatchError(ContainSubstring("set apiKey")))
	})
})

var _ = It("A conversation in Responses pairs a call with its output, and stores nothing", func(ctx context.Context) {
	done := func(item string) string { return `{"type": "response.output_item.done", "item": ` + item + `}` }
	sent := &RequestRecorder{Handler: EventStream(
		done(`{"type": "reasoning", "id": "rs_unencrypted"}`),
		done(`{"type": "message", "content": [{"type": "output_text", "text": "Look"}]}`),
		done(`{"type": "function_call", "id": "fc", "call_id": "c1", "name": "a", "arguments": "{}"}`),
		`{"type": "response.completed"}`)}
	m := StartModel(modelopenai.Plugin(), fmt.Sprintf(`{"baseURL": %q, "api": "responses"}`, Serve(sent)))
	reply := Must(m.Call(ctx, FullRequest()))
	Must(m.Call(ctx, NextRequest(FullRequest(), reply)))
	Expect(sent.Body).To(MatchJSON(`{
		"model": "m", "instructions": "Be brief.", "prompt_cache_key": "ses", "store": false, "stream": true,
		"tools": [{"type": "function", "name": "a", "description": "A",
			"parameters": {"type": "object", "properties": {}}, "strict": false}],
		"input": [
			{"type": "message", "role": "user", "content": "Hi"},
			{"type": "message", "role": "assistant", "content": "Look"},
			{"type": "function_call", "call_id": "c1", "name": "a", "arguments": "{}"},
			{"type": "function_call_output", "call_id": "c1", "output": "done"}]}`))
})
