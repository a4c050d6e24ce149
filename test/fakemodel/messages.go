package fakemodel

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
)

const maxAnthropicName = 128

type messagesRequest struct {
	Thinking struct{ Type string }
	Tools    []struct {
		Name        string
		InputSchema json.RawMessage `json:"input_schema"`
	}
	Messages []struct {
		Role    string
		Content []block
	}
}

type block struct {
	Type, Text, ID, Name string
	Content              content
	Source               imageSource
	Thinking, Signature  string
	ToolUseID            string `json:"tool_use_id"`
}

func readMessages(body []byte, key string) (messages []message, err error) {
	var request messagesRequest
	err = json.Unmarshal(body, &request)
	for _, tool := range request.Tools {
		err = errors.Join(err, checkToolName(tool.Name, maxAnthropicName), checkAnthropicSchema(tool.InputSchema))
	}
	for _, wire := range request.Messages {
		m := message{role: wire.Role}
		for _, b := range wire.Content {
			err = errors.Join(err, m.addBlock(b, key))
		}
		messages = append(messages, m)
	}
	return messages, errors.Join(err, request.checkThinking())
}

// checkThinking refuses a budget for thinking in a tool loop that began without thinking.
func (r messagesRequest) checkThinking() error {
	var opening string
	for _, wire := range r.Messages {
		for _, b := range wire.Content {
			if wire.Role == "user" && b.Type == "text" {
				opening = ""
			} else if wire.Role == "assistant" && opening == "" {
				opening = b.Type
			}
		}
	}
	if r.Thinking.Type == "enabled" && opening != "" && !strings.HasSuffix(opening, "thinking") {
		return errors.New("when `thinking` is enabled, a final `assistant` message must start with a thinking block")
	}
	return nil
}

func (m *message) addBlock(b block, key string) error {
	switch b.Type {
	case "text":
		m.text = b.Text
		m.refused = m.refused || hasLine(b.Text, "/refuse")
		if strings.TrimSpace(b.Text) == "" {
			return errors.New("text content blocks must contain non-whitespace text")
		}
	case "image":
		seen, err := b.Source.read()
		m.text += "\n" + seen
		return err
	case "thinking":
		if b.Signature != sign(b.Thinking, key) {
			return errSignature
		}
	case "tool_use":
		m.calls = append(m.calls, b.ID)
		return checkToolName(b.Name, maxAnthropicName)
	case "tool_result":
		m.answers = append(m.answers, b.ToolUseID)
		m.results = append(m.results, b.Content.text)
		if m.text != "" {
			return errors.New("a result follows text")
		}
	}
	return nil
}

func writeMessages(w io.Writer, reply answer, promptTokens int) {
	event := eventWriter(w)
	index := 0
	start := func(fields string, args ...any) {
		event("content_block_start", `,"index":%d,"content_block":{`+fields+`}`, append([]any{index}, args...)...)
	}
	delta := func(kind, field, text string) {
		event("content_block_delta", `,"index":%d,"delta":{"type":%q,%q:%s}`, index, kind, field, quote(text))
	}
	stop := func() {
		event("content_block_stop", `,"index":%d`, index)
		index++
	}
	event("message_start", `,"message":{"role":"assistant","usage":{"input_tokens":%d,"output_tokens":1}}`,
		promptTokens)
	if reply.signature != "" {
		start(`"type":"thinking","thinking":""`)
		delta("thinking_delta", "thinking", thought)
		delta("signature_delta", "signature", reply.signature)
		stop()
	}
	reason := "end_turn"
	switch {
	case reply.refused:
		reason = "refusal"
	case reply.tool != "":
		reason = "tool_use"
		start(`"type":"tool_use","id":%q,"name":%s,"input":{}`, reply.callID, quote(reply.tool))
		delta("input_json_delta", "partial_json", reply.input)
		stop()
	default:
		start(`"type":"text","text":""`)
		for word := range strings.SplitAfterSeq(reply.text, " ") {
			delta("text_delta", "text", word)
		}
		stop()
	}
	event("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":10}`, reason)
	event("message_stop", "")
}
