package fakemodel

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

func readChat(body []byte) (messages []message, err error) {
	var request struct {
		Messages []struct {
			Role, Content string
			ToolCallID    string `json:"tool_call_id"`
			ToolCalls     []struct {
				ID       string
				Function struct{ Arguments string }
			} `json:"tool_calls"`
		}
	}
	err = json.Unmarshal(body, &request)
	for _, wire := range request.Messages {
		m := message{role: wire.Role, text: wire.Content}
		if wire.Role == "tool" {
			m.answers, m.results = []string{wire.ToolCallID}, []string{wire.Content}
		}
		for _, call := range wire.ToolCalls {
			if m.calls = append(m.calls, call.ID); len(call.ID) > 40 || !json.Valid([]byte(call.Function.Arguments)) {
				err = errors.New("a call's id is too long, or its arguments are not JSON")
			}
		}
		if wire.Role != "system" {
			messages = append(messages, m)
		}
	}
	return messages, err
}

func writeChat(w io.Writer, reply answer, promptTokens int) {
	chunk := func(format string, args ...any) {
		_, _ = fmt.Fprintf(w, `data: {"object":"chat.completion.chunk",`+format+"}\n\n", args...)
	}
	if reply.tool != "" {
		chunk(`"choices":[{"delta":{"tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%s,"arguments":""}}]}}]`, reply.callID, quote(reply.tool))
		chunk(`"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":%s}}]},"finish_reason":"tool_calls"}]`, quote(reply.input))
	} else {
		for word := range strings.SplitAfterSeq(reply.text, " ") {
			chunk(`"choices":[{"delta":{"content":%s}}]`, quote(word))
		}
		chunk(`"choices":[{"delta":{},"finish_reason":"stop"}]`)
	}
	chunk(`"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":10}`, promptTokens)
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

func readMessages(body []byte) (messages []message, err error) {
	var request struct {
		Messages []struct {
			Role    string
			Content []struct {
				Type, Text, ID, Content string
				ToolUseID               string `json:"tool_use_id"`
			}
		}
	}
	err = json.Unmarshal(body, &request)
	for _, wire := range request.Messages {
		m := message{role: wire.Role}
		for _, block := range wire.Content {
			switch block.Type {
			case "text":
				m.text = block.Text
			case "tool_use":
				m.calls = append(m.calls, block.ID)
			case "tool_result":
				if m.answers, m.results = append(m.answers, block.ToolUseID), append(m.results, block.Content); m.text != "" {
					err = errors.New("a result follows text")
				}
			}
		}
		messages = append(messages, m)
	}
	return messages, err
}

func writeMessages(w io.Writer, reply answer, promptTokens int) {
	event := func(kind, format string, args ...any) {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fmt.Sprintf(format, args...))
	}
	event("message_start", `,"message":{"role":"assistant","usage":{"input_tokens":%d,"output_tokens":1}}`, promptTokens)
	stop := "end_turn"
	if reply.tool != "" {
		stop = "tool_use"
		event("content_block_start", `,"index":0,"content_block":{"type":"tool_use","id":%q,"name":%s,"input":{}}`, reply.callID, quote(reply.tool))
		event("content_block_delta", `,"index":0,"delta":{"type":"input_json_delta","partial_json":%s}`, quote(reply.input))
	} else {
		event("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`)
		for word := range strings.SplitAfterSeq(reply.text, " ") {
			event("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":%s}`, quote(word))
		}
	}
	event("content_block_stop", `,"index":0`)
	event("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":10}`, stop)
	event("message_stop", "")
}
