package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/oharness/oharness-operator/harness/config"
)

// wireFormat has events of one of the models' APIs. A * stands for their content.
type wireFormat struct {
	name, provider string
	// options end the plugin's config.
	options string
	// opening comes before all others.
	opening string
	// text and input are added to the reply, call adds a whole call, and kept adds what has to be sent back later.
	text, input, call, kept string
	// parts has a list in place of the *.
	parts string
}

func wireFormats() []wireFormat {
	return []wireFormat{
		{
			name: "Chat", provider: "openai", options: `, "api": "chat"`,
			text:  `{"choices":[{"delta":{"content":"*"}}]}`,
			input: `{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"*"}}]}}]}`,
			call:  `{"choices":[{"delta":{"tool_calls":[{"function":{"name":"a","arguments":"{}"}}]}}]}`,
			kept:  `{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.encrypted","data":"*"}]}}]}`,
			parts: `{"choices":[{"delta":{"tool_calls":[*]}}]}`,
		},
		{
			name: "Responses", provider: "openai", options: `, "api": "responses"`,
			text:  `{"type":"response.output_text.delta","delta":"*"}`,
			input: `{"type":"response.output_item.done","item":{"type":"function_call","arguments":"*"}}`,
			call:  `{"type":"response.output_item.done","item":{"type":"function_call","name":"a"}}`,
			kept:  `{"type":"response.output_item.done","item":{"type":"reasoning","encrypted_content":"*"}}`,
			parts: `{"type":"response.output_item.done","item":{"type":"message","content":[*]}}`,
		},
		{
			name: "Messages", provider: "anthropic",
			opening: sse(`{"type":"content_block_start","content_block":{"type":"tool_use","name":"a"}}`),
			text:    `{"type":"content_block_delta","delta":{"text":"*"}}`,
			input:   `{"type":"content_block_delta","delta":{"partial_json":"*"}}`,
			call:    `{"type":"content_block_start","content_block":{"type":"tool_use","name":"a"}}`,
			kept:    `{"type":"content_block_delta","delta":{"signature":"*"}}`,
			parts:   `{"type":"content_block_start","content_block":{"type":"tool_use","input":{"a":[*]}}}`,
		},
	}
}

// refusedReply is a model that answers every request with a flood.
type refusedReply struct {
	name   string
	body   flood
	wanted string
	// status is 200, and mediaType that of an event stream, unless they are set.
	status    int
	mediaType string
}

func (r refusedReply) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	_, _ = io.Copy(io.Discard, request.Body)
	w.Header().Set("Content-Type", cmp.Or(r.mediaType, "text/event-stream"))
	w.WriteHeader(cmp.Or(r.status, http.StatusOK))
	r.body.writeTo(w)
}

func (f wireFormat) refusedReplies() []refusedReply {
	// nearly is within the limit of a line, so that only its content is refused.
	const nearly, dropped = 33_000_000, "was dropped"
	once := func(event string, size int) flood { return floodIn(f.opening+sse(event), size) }
	repeated := func(event string, size int) flood {
		return flood{f.opening, sse(strings.Replace(event, "*", strings.Repeat("a", size), 1)), tooMuch, ""}
	}
	parts := emptyObjects(f.opening+sse(f.parts), nearly)
	const unread, fault = `{"type":"ping","unread":"*"}`, `{"type":"error","error":{"message":"*"}}`
	replies := []refusedReply{
		{name: "a line of 100 MB", body: once(f.text, tooMuch), wanted: "32 MiB"},
		{name: "a text of 33 MB in a line", body: once(f.text, nearly), wanted: dropped},
		{name: "an input of 33 MB in a line", body: once(f.input, nearly), wanted: dropped},
		{name: "11 million parts in a line", body: parts, wanted: dropped},
		{name: "100 MB of text", body: repeated(f.text, 100), wanted: "tokens"},
		{name: "100 MB of input", body: repeated(f.input, 10_000), wanted: dropped},
		{name: "100 MB of calls", body: repeated(f.call, 0), wanted: "4096 calls"},
		{name: "100 MB of signatures", body: repeated(f.kept, 100), wanted: dropped},
		{name: "100 MB in unread fields", body: repeated(unread, nearly), wanted: "64 MiB"},
		{name: "an event of 100 MB", body: flood{"", "data: " + words(100) + "\n", tooMuch, ""}, wanted: "64 MiB"},
		{name: "an error event of 33 MB", body: once(fault, nearly), wanted: "MiB"},
		{name: "an error event of 4 MB", body: once(fault, 4_000_000), wanted: "1 MiB"},
		{name: "an error of 100 MB", body: floodIn(fault, tooMuch), wanted: "HTTP 400", status: http.StatusBadRequest},
	}
	if f.name == "Chat" {
		replies = append(replies, refusedReply{
			name:      "100 MB, not streamed",
			body:      floodIn(f.text, tooMuch),
			wanted:    "64 MiB",
			mediaType: "application/json",
		})
	}
	return replies
}

const floodPrompt = "Say a lot."

// onlyToPrompts keeps the reply from the questions that a starting harness asks about its model.
func onlyToPrompts(reply http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), floodPrompt) {
			instantModel(w, r)
			return
		}
		reply.ServeHTTP(w, r)
	}
}

func measureRefusedReplies(ctx context.Context, dir string) {
	for _, format := range wireFormats() {
		for _, reply := range format.refusedReplies() {
			model := httptest.NewServer(onlyToPrompts(reply))
			options := fmt.Appendf(nil, `{"baseURL": %q%s}`, model.URL, format.options)
			refusal{
				name: format.name + ": " + reply.name, wanted: reply.wanted, model: format.provider + "/flood",
				plugins: []config.PluginEntry{{ID: "model-" + format.provider, Config: options}},
			}.measureTurn(ctx, dir, floodPrompt)
			model.Close()
		}
	}
}
