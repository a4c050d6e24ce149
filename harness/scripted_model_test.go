package harness_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// scriptedModel calls a tool for each line "call TOOL JSON" of a prompt, and then replies with the results.
func scriptedModel(_ context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
	last := request.Messages[len(request.Messages)-1]
	reply := plugin.Reply{Usage: plugin.Usage{InputTokens: 10, OutputTokens: 5}}
	for line := range strings.Lines(last.Text) {
		words := strings.SplitN(strings.TrimSpace(line), " ", 3)
		if words[0] == "call" {
			input := json.RawMessage(strings.Join(words[2:], ""))
			reply.Calls = append(reply.Calls, plugin.ToolCall{Name: words[1], Input: input})
		}
	}
	var results []string
	for _, result := range last.Results {
		results = append(results, result.Text)
	}
	reply.Text = strings.Join(results, "|")
	if last.Role == plugin.RoleUser && reply.Calls == nil {
		reply.Text = "you said " + last.Text
	}
	for word := range strings.SplitAfterSeq(reply.Text, " ") {
		emit(plugin.Delta{Text: word})
	}
	return reply, nil
}

// validateRequest checks that a request is what the contract promises a provider.
func validateRequest(request plugin.ModelRequest) error {
	messages := request.Messages
	seen := map[string]bool{}
	if messages[0].Role != plugin.RoleUser || messages[len(messages)-1].Role == plugin.RoleAssistant {
		return errors.New("the conversation begins or ends wrongly")
	}
	for i, message := range messages {
		if strings.TrimSpace(message.Text) == "" && len(message.Calls)+len(message.Results) == 0 {
			return errors.New("an empty message")
		}
		if message.Role == plugin.RoleTool && len(messages[i-1].Calls) != len(message.Results) {
			return errors.New("stray results")
		}
		for j, call := range message.Calls {
			results := messages[i+1].Results
			answered := j < len(results) && results[j].CallID == call.ID && results[j].Text != ""
			if seen[call.ID] || !json.Valid(call.Input) || !answered {
				return errors.New("a broken, repeated or unanswered call")
			}
			seen[call.ID] = true
		}
	}
	return nil
}
