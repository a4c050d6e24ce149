package modelanthropic_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func stopReason(reason string) string {
	return `{"type": "message_delta", "delta": {"stop_reason": "` + reason + `"}, "usage": {"output_tokens": 9}}`
}

var _ = Describe("A conversation with Anthropic", func() {
	It("joins messages of one role, and moves the cache breakpoints along", func(ctx context.Context) {
		sent := &RequestRecorder{Handler: EventStream(stopReason("end_turn"), messageStop)}
		m := modelAt(Serve(sent))
		request := FullRequest()
		for _, next := range []plugin.Message{
			{Role: plugin.RoleAssistant, Calls: []plugin.ToolCall{{ID: "c", Name: "a", Input: json.RawMessage("{}")}}},
			{Role: plugin.RoleTool, Results: []plugin.ToolResult{{CallID: "c", Text: "done"}}},
			{Role: plugin.RoleUser, Text: "More"},
			{Role: plugin.RoleAssistant, Text: "Yes"},
			{Role: plugin.RoleUser, Text: "Bye"},
		} {
			request.Messages = append(slices.Clone(request.Messages), next)
			Must(m.Call(ctx, request))
		}
		const breakpoint = `"cache_control": {"type": "ephemeral"}`
		Expect(sent.Body).To(MatchJSON(`{"model": "m", "max_tokens": 16000, "stream": true,
			"system": [{"type": "text", "text": "Be brief.", ` + breakpoint + `}],
			"tools": [{"name": "a", "description": "A", "input_schema": {"type": "object"}}],
			"messages": [
				{"role": "user", "content": [{"type": "text", "text": "Hi"}]},
				{"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "a", "input": {}}]},
				{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "done"},
					{"type": "text", "text": "More", ` + breakpoint + `}]},
				{"role": "assistant", "content": [{"type": "text", "text": "Yes"}]},
				{"role": "user", "content": [{"type": "text", "text": "Bye", ` + breakpoint + `}]}]}`))
	})

	It("counts a cache hit, marks what to cache, and carries the key", func(ctx context.Context) {
		const start = `{"type": "message_start", "message": {"usage": ` +
			`{"input_tokens": 5, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20}}}`
		sent := &RequestRecorder{Handler: EventStream(start, stopReason("end_turn"), messageStop)}
		usage := plugin.Usage{InputTokens: 125, CacheReadTokens: 100, CacheWriteTokens: 20, OutputTokens: 9}
		Expect(modelAt(Serve(sent)).Call(ctx, FullRequest())).To(HaveField("Usage", usage))
		Expect(strings.Count(sent.Body, `"cache_control":{"type":"ephemeral"}`)).To(Equal(2))
		Expect(sent.Header).To(HaveKeyWithValue("X-Api-Key", []string{Marker}))
		Expect(sent.Header).To(HaveKeyWithValue("Anthropic-Version", []string{"2023-06-01"}))
	})

	It("sends redacted and empty thinking back in order, until what came before it changes", func(ctx context.Context) {
		block := func(fields string) string {
			return `{"type": "content_block_start", "content_block": {` + fields + `}}`
		}
		sent := &RequestRecorder{Handler: EventStream(
			block(`"type": "redacted_thinking", "data": "opaque"`),
			block(`"type": "thinking", "thinking": "", "signature": "signed"`),
			block(`"type": "text", "text": " "`),
			block(`"type": "tool_use", "id": "functions.a:0", "name": "a", "input": {}`),
			stopReason("tool_use"), messageStop)}
		m := modelAt(Serve(sent))
		second := NextRequest(FullRequest(), Must(m.Call(ctx, FullRequest())))
		third := NextRequest(second, Must(m.Call(ctx, second)))
		Must(m.Call(ctx, third))
		const replayed = `[{"type":"redacted_thinking","data":"opaque"},` +
			`{"type":"thinking","thinking":"","signature":"signed"},{"type":"tool_use","id":"call_`
		Expect(strings.Count(sent.Body, replayed)).To(Equal(2))

		third.System += " A new memory."
		Must(m.Call(ctx, third))
		Expect(sent.Body).To(And(ContainSubstring("tool_use"), Not(ContainSubstring("thinking"))))
	})
})
