package demo

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// Model returns demo-model, which provides demo/scripted. It answers an ordinary prompt by calling demo_echo, if that
// tool is there, and then replying. For a prompt with lines of the form "/call TOOL JSON", it makes those calls one
// after another and replies with their results.
func Model() plugin.Plugin {
	return plugin.Define("demo-model", version, func(r *plugin.Registrar, _ plugin.NoConfig) error {
		models := []plugin.Model{{ID: "scripted"}}
		return r.ModelProvider(plugin.ModelProvider{ID: "demo", Models: models, Stream: stream, Check: check})
	})
}

// check is asked only about the listed model, which needs no key and no server.
func check(context.Context, string, plugin.Secret) plugin.ModelVerdict { return plugin.ModelFound }

func stream(_ context.Context, request plugin.ModelRequest, emit func(plugin.Delta)) (plugin.Reply, error) {
	var prompt string
	var results []string
	for _, message := range request.Messages {
		if message.Role == plugin.RoleUser {
			prompt = message.Text
			results = nil
		}
		for _, result := range message.Results {
			results = append(results, result.Text)
		}
	}
	calls := scriptedCalls(prompt)
	text := strings.Join(results, "\n\n")
	if calls == nil {
		text = "You said: " + prompt
		if slices.ContainsFunc(request.Tools, func(tool plugin.ToolSpec) bool { return tool.Name == echoTool }) {
			input, _ := json.Marshal(echoInput{Text: prompt}) // A string always encodes.
			calls = []plugin.ToolCall{{Name: echoTool, Input: input}}
			text = "The demo tool returned: " + strings.Join(results, "")
		}
	}
	if len(results) < len(calls) {
		return plugin.Reply{Calls: calls[len(results) : len(results)+1]}, nil
	}
	for word := range strings.SplitAfterSeq(text, " ") {
		emit(plugin.Delta{Text: word})
	}
	return plugin.Reply{Text: text}, nil
}

func scriptedCalls(prompt string) (calls []plugin.ToolCall) {
	for line := range strings.Lines(prompt) {
		if call, ok := strings.CutPrefix(strings.TrimSpace(line), "/call "); ok {
			name, input, _ := strings.Cut(strings.TrimSpace(call), " ")
			calls = append(calls, plugin.ToolCall{Name: name, Input: json.RawMessage(input)})
		}
	}
	return calls
}
