package modelopenai

import (
	"encoding/json"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

const (
	itemReasoning  = "reasoning"
	itemMessage    = "message"
	itemCall       = "function_call"
	itemCallOutput = "function_call_output"
)

type responsesAPI struct {
	encoder[item, function]
}

// responsesRequest is all of a request but its tools and input. It never has the server store anything: the session
// is ours, and carries the encrypted reasoning.
type responsesRequest struct {
	Model          string `json:"model"`
	Instructions   string `json:"instructions,omitempty"`
	PromptCacheKey string `json:"prompt_cache_key,omitempty"`
	Store          bool   `json:"store"`
	Stream         bool   `json:"stream"`
}

type item struct {
	Type string `json:"type"`
	ID   string `json:"id,omitempty"`

	Role  string `json:"role,omitempty"`
	Phase string `json:"phase,omitempty"`
	// Content is a list of parts in a reply and with images, and otherwise a string.
	Content json.RawMessage `json:"content,omitempty"`

	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	// Output is a string, or a list of parts.
	Output any `json:"output,omitempty"`

	Summary          json.RawMessage `json:"summary,omitempty"`
	EncryptedContent string          `json:"encrypted_content,omitempty"`
}

// responsesNative keeps a reply's items in order. A call is a placeholder for the message's call at that position.
type responsesNative struct {
	Items []item `json:"items"`
}

func (r responsesAPI) encode(model provider.Model, request plugin.ModelRequest) ([]byte, error) {
	head := responsesRequest{
		Model: request.Model, Instructions: request.System, PromptCacheKey: request.SessionID, Stream: true,
	}
	return r.body(head, model, "input", nil, request)
}

func responsesToolOf(f function) function {
	f.Type = "function"
	// Strict is the default here, and refuses any schema with an optional field.
	f.Strict = new(false)
	return f
}

func itemsOf(message plugin.Message) (items []item) {
	for _, result := range message.Results {
		output := inputContent(resultText(result), message.Images, result.CallID)
		items = append(items, item{Type: itemCallOutput, CallID: callID(result.CallID), Output: output})
	}
	if message.Role == plugin.RoleUser {
		content, _ := json.Marshal(inputContent(message.Text, message.Images, "")) // Strings always encode.
		return []item{{Type: itemMessage, Role: string(message.Role), Content: content}}
	}
	var native responsesNative
	if err := json.Unmarshal(message.Native, &native); err != nil || native.Items == nil {
		if message.Text != "" {
			native.Items = []item{textItem(message.Role, message.Text, "")}
		}
		for range message.Calls {
			native.Items = append(native.Items, item{Type: itemCall})
		}
	}
	calls := message.Calls
	for _, next := range native.Items {
		if next.Type == itemCall && len(calls) > 0 {
			next.CallID = callID(calls[0].ID)
			next.Name = calls[0].Name
			next.Arguments = string(calls[0].Input)
			calls = calls[1:]
		}
		items = append(items, next)
	}
	return items
}

func textItem(role plugin.Role, text, phase string) item {
	content, _ := json.Marshal(text) // A string always encodes.
	return item{Type: itemMessage, Role: string(role), Content: content, Phase: phase}
}
