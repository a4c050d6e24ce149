package modelopenai

import (
	"encoding/json"

	"github.com/oharness/oharness-operator/harness/plugin"
)

type chatAPI struct {
	encoder[chatMessage]
}

// chatRequest is all of a request but its messages.
type chatRequest struct {
	Model         string     `json:"model"`
	Tools         []chatTool `json:"tools,omitempty"`
	Stream        bool       `json:"stream"`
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
	Content    string     `json:"content,omitempty"`
	Refusal    string     `json:"refusal,omitempty"`
	ToolCalls  []chatCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	chatReasoning
}

// chatReasoning is what compatible servers add to a message, and want back under the name that they gave it.
type chatReasoning struct {
	ReasoningContent string            `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
	ExtraContent     json.RawMessage   `json:"extra_content,omitempty"`
}

type chatCall struct {
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

// chatNative is the stored form of a reply's additions.
type chatNative struct {
	chatReasoning
	// CallExtras holds the extra_content of calls, by position.
	CallExtras map[int]json.RawMessage `json:"callExtras,omitempty"`
}

func (c chatAPI) encode(request plugin.ModelRequest) ([]byte, error) {
	head := chatRequest{Model: request.Model, Stream: true}
	head.StreamOptions.IncludeUsage = true
	for _, tool := range request.Tools {
		head.Tools = append(head.Tools, chatTool{"function", function{Name: tool.Name, Description: tool.Description, Parameters: tool.InputSchema}})
	}
	var system []chatMessage
	if request.System != "" {
		system = []chatMessage{{Role: "system", Content: request.System}}
	}
	return c.body(head, "messages", system, request)
}

func chatMessagesOf(message plugin.Message) (converted []chatMessage) {
	if message.Role != plugin.RoleTool {
		return []chatMessage{newChatMessage(message)}
	}
	for _, result := range message.Results {
		converted = append(converted, chatMessage{Role: "tool", ToolCallID: callID(result.CallID), Content: resultText(result)})
	}
	return converted
}

func newChatMessage(message plugin.Message) chatMessage {
	converted := chatMessage{Role: string(message.Role), Content: message.Text}
	var callExtras map[int]json.RawMessage
	if message.Native != nil {
		var native chatNative
		_ = json.Unmarshal(message.Native, &native) // What the Responses API left has none of these fields.
		converted.chatReasoning, callExtras = native.chatReasoning, native.CallExtras
	}
	for i, call := range message.Calls {
		wire := chatCall{ID: callID(call.ID), Type: "function", ExtraContent: callExtras[i]}
		wire.Function.Name, wire.Function.Arguments = call.Name, string(call.Input)
		converted.ToolCalls = append(converted.ToolCalls, wire)
	}
	return converted
}
