package modelopenai

import (
	"encoding/json"
	"sync"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

type chatAPI struct {
	encoder[chatMessage, chatTool]
	// standIns holds, by model, the Native that takes the place of a missing one.
	standIns sync.Map
}

// chatRequest is all of a request but its tools and messages.
type chatRequest struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type chatMessage struct {
	Role       string     `json:"role"`
	Content    any        `json:"content,omitempty"`
	ToolCalls  []chatCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	chatReasoning
}

// chatReasoning is what compatible servers add to a message, and want back under the name that they gave it.
type chatReasoning struct {
	ReasoningContent string          `json:"reasoning_content,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	ReasoningDetails []detail        `json:"reasoning_details,omitempty"`
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`
}

type chatCall struct {
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

// chatNative is the stored form of a reply's additions.
type chatNative struct {
	chatReasoning
	// CallExtras holds the extra_content of calls, by position.
	CallExtras map[int]json.RawMessage `json:"callExtras,omitempty"`
	// DetailCalls holds the position of the call that an entry of ReasoningDetails belongs to, by the entry's position.
	DetailCalls map[int]int `json:"detailCalls,omitempty"`
	// Thinking is the reasoning that came as parts of the content.
	Thinking string `json:"thinking,omitempty"`
}

func (c *chatAPI) encode(model provider.Model, request plugin.ModelRequest) ([]byte, error) {
	head := chatRequest{Model: request.Model, Stream: true}
	head.StreamOptions.IncludeUsage = true
	var system []chatMessage
	if request.System != "" {
		system = []chatMessage{{Role: "system", Content: request.System}}
	}
	return c.body(head, model, "messages", system, request)
}

func chatToolOf(f function) chatTool { return chatTool{Type: "function", Function: f} }

func chatMessagesOf(message plugin.Message) (converted []chatMessage) {
	if message.Role != plugin.RoleTool && len(message.Images) == 0 {
		return []chatMessage{newChatMessage(message)}
	}
	for _, result := range message.Results {
		answer := chatMessage{Role: "tool", ToolCallID: callID(result.CallID), Content: resultText(result)}
		converted = append(converted, answer)
	}
	if len(message.Images) > 0 {
		converted = append(converted, chatImageMessage(message))
	}
	return converted
}

func newChatMessage(message plugin.Message) chatMessage {
	var native chatNative
	if message.Native != nil {
		_ = json.Unmarshal(message.Native, &native) // What the Responses API left has none of these fields.
		native.ReasoningDetails = native.detailsFor(message.Calls)
	}
	converted := chatMessage{
		Role: string(message.Role), Content: requestContent(message.Text, native.Thinking),
		chatReasoning: native.chatReasoning,
	}
	for i, call := range message.Calls {
		wire := chatCall{ID: callID(call.ID), Type: "function", ExtraContent: native.CallExtras[i]}
		wire.Function.Name = call.Name
		wire.Function.Arguments = arguments(call.Input)
		converted.ToolCalls = append(converted.ToolCalls, wire)
	}
	return converted
}
