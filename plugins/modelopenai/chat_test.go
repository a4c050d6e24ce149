package modelopenai_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
	. "github.com/oharness/oharness-operator/test/testbed"
)

const (
	stop  = `{"choices": [{"delta": {}, "finish_reason": "stop"}]}`
	hello = `{"choices": [{"delta": {"content": "Hello"}}]}`
)

func delta(fields string) string { return `{"choices": [{"delta": {` + fields + `}}]}` }

func callWith(arguments string) string {
	return delta(`"tool_calls": [{"id": "c", "function": {"name": "t", "arguments": ` + arguments + `}}]`)
}

func rawBody(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

// sentBack returns the assistant's message that a reply becomes in the next request.
func sentBack(ctx context.Context, reply plugin.Reply) json.RawMessage {
	var sent struct{ Messages []json.RawMessage }
	url := Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewDecoder(r.Body).Decode(&sent)
		EventStream(stop)(w, r)
	}))
	Must(modelAt(url).Call(ctx, NextRequest(Prompt("Hi"), reply)))
	return sent.Messages[1]
}

var _ = Describe("A reply of Chat Completions", func() {
	It("may have parts for its content, and its thinking goes back as one", func(ctx context.Context) {
		m := modelAt(Serve(EventStream(
			delta(`"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Let me "}]}]`),
			delta(`"content": [{"type": "thinking", "thinking": "see."}, {"type": "text", "text": "Hel"}]`),
			delta(`"content": [{"type": "reference", "text": {"id": 1}}]`), delta(`"content": null`),
			delta(`"content": {"type": "text", "text": "l"}`), delta(`"content": "o"`), stop)))
		reply := Must(m.Call(ctx, Prompt("Hi")))
		Expect(m.Streamed).To(Equal(plugin.Delta{Text: "Hello", Reasoning: "Let me see."}))
		Expect(sentBack(ctx, reply)).To(MatchJSON(`{"role": "assistant", "content": [
			{"type": "thinking", "thinking": [{"type": "text", "text": "Let me see."}]},
			{"type": "text", "text": "Hello"}]}`))
	})

	It("may have an object for a call's arguments", func(ctx context.Context) {
		reply := Must(modelAt(Serve(EventStream(callWith(`{"a": 1}`), stop))).Call(ctx, Prompt("Hi")))
		Expect(reply.Calls).To(ConsistOf(HaveField("Input", MatchJSON(`{"a": 1}`))))
	})

	DescribeTable("is whole", func(ctx context.Context, server http.HandlerFunc, calls int) {
		Expect(modelAt(Serve(server)).Call(ctx, Prompt("Hi"))).To(And(
			HaveField("Text", "Hello"), HaveField("Calls", HaveLen(calls)), HaveField("Stop", plugin.StopFinished)))
	},
		Entry("with [DONE] and no finish reason", EventStream(hello, "", "[DONE]"), 0),
		Entry("with a call and no finish reason", EventStream(hello, callWith(`"{}"`), "[DONE]"), 1),
		Entry("with no blank line after [DONE]", rawBody("text/event-stream", "data: "+hello+"\n\ndata: [DONE]"), 0),
		Entry("when cut after the finish reason",
			rawBody("text/event-stream", "data: "+hello+"\n\ndata: "+stop+"\n\ndata: {\"usage"), 0),
		Entry("when not streamed", rawBody("application/json", `{"choices": [{"message": {"content": "Hello"}}]}`), 0),
	)

	DescribeTable("is cut", func(ctx context.Context, server http.HandlerFunc) {
		Expect(modelAt(Serve(server)).Call(ctx, Prompt("Hi"))).Error().To(And(
			HaveField("Kind", plugin.ModelUnavailable), MatchError(ContainSubstring("ended before the reply did"))))
	},
		Entry("with neither [DONE] nor a finish reason", EventStream(hello)),
		Entry("within an event", rawBody("text/event-stream", "data: "+hello+"\n\ndata: {\"choi")),
		Entry("with [DONE] after half a call", EventStream(hello, callWith(`"{\"a\":"`), "[DONE]")),
		Entry("with [DONE] after nothing but reasoning", EventStream(delta(`"reasoning": "Hm"`), "[DONE]")),
	)

	DescribeTable("has its reasoning_details merged", func(ctx context.Context, wanted string, fragments ...string) {
		var stream []string
		for _, fragment := range fragments {
			stream = append(stream, delta(`"reasoning_details": [`+fragment+`]`))
		}
		message := `{"role": "assistant", "content": "Hello", "reasoning_details": [` + wanted + `]}`
		reply := Must(modelAt(Serve(EventStream(append(stream, hello, stop)...))).Call(ctx, Prompt("Hi")))
		Expect(sentBack(ctx, reply)).To(MatchJSON(message))

		By("merging what a session has stored as fragments")
		reply.Native = json.RawMessage(`{"reasoning_details": [` + strings.Join(fragments, ",") + `]}`)
		Expect(sentBack(ctx, reply)).To(MatchJSON(message))
	},
		Entry("with the signature last",
			`{"type": "reasoning.text", "index": 0, "format": "f", "text": "ab", "signature": "s"}`,
			`{"type": "reasoning.text", "index": 0, "format": "f", "text": "a", "signature": ""}`,
			`{"type": "reasoning.text", "index": 0, "text": "b", "signature": null}`,
			`{"type": "reasoning.text", "index": 0, "signature": "s"}`),
		Entry("by index",
			`{"type": "reasoning.summary", "index": 0, "summary": "ac"},
				{"type": "reasoning.summary", "index": 1, "summary": "b"}`,
			`{"type": "reasoning.summary", "index": 0, "summary": "a"}`,
			`{"type": "reasoning.summary", "index": 1, "summary": "b"}`,
			`{"type": "reasoning.summary", "index": 0, "summary": "c"}`),
		Entry("but not past a signature",
			`{"type": "reasoning.text", "text": "a", "signature": "1"},
				{"type": "reasoning.text", "text": "b", "signature": "2"}`,
			`{"type": "reasoning.text", "text": "a"}`, `{"type": "reasoning.text", "signature": "1"}`,
			`{"type": "reasoning.text", "text": "b"}`, `{"type": "reasoning.text", "signature": "2"}`),
		Entry("but not where they are encrypted",
			`{"type": "reasoning.encrypted", "index": 0, "data": "a"},
				{"type": "reasoning.encrypted", "index": 0, "data": "b"}`,
			`{"type": "reasoning.encrypted", "index": 0, "data": "a"}`,
			`{"type": "reasoning.encrypted", "index": 0, "data": "b"}`),
	)

	It("keeps reasoning with its call when the call gets another id", func(ctx context.Context) {
		signed := delta(`"reasoning_details": [{"type": "reasoning.encrypted", "id": "c", "data": "d"}]`)
		reply := Must(modelAt(Serve(EventStream(signed, callWith(`"{}"`), stop))).Call(ctx, Prompt("Hi")))
		reply.Calls[0].ID = "other"
		reply.Calls[0].Name = "renamed"
		Expect(sentBack(ctx, reply)).To(MatchJSON(`{"role": "assistant",
			"tool_calls": [{"id": "other", "type": "function", "function": {"name": "renamed", "arguments": "{}"}}],
			"reasoning_details": [{"type": "reasoning.encrypted", "id": "other", "data": "d"}]}`))
	})
})

var _ = DescribeTable("A model that demands reasoning with each call gets a stand-in, and need not ask twice",
	func(ctx context.Context, refusal, standIn string) {
		refused := 0
		m := modelAt(Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), standIn) {
				refused++
				http.Error(w, `{"error": {"message": "`+refusal+`"}}`, http.StatusBadRequest)
				return
			}
			EventStream(hello, stop)(w, r)
		})))
		bare := plugin.Reply{Calls: []plugin.ToolCall{{ID: "c", Name: "t", Input: json.RawMessage("{}")}}}
		for range 2 {
			Expect(m.Call(ctx, NextRequest(Prompt("Hi"), bare))).To(HaveField("Text", "Hello"))
		}
		Expect(refused).To(Equal(1))
	},
	Entry("DeepSeek", "The `reasoning_content` in the thinking mode must be passed back to the API.",
		`"reasoning_content":" "`),
	Entry("Kimi", "thinking is enabled but reasoning_content is missing in assistant tool call message at index 1",
		`"reasoning_content":" "`),
	Entry("Gemini", "Function call is missing a thought_signature in functionCall parts.",
		`"extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}}`),
)
