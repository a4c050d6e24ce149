package fakemodel

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

const maxOpenAIName = 64

var errSignature = errors.New("messages.1.content.0: Invalid `signature` in `thinking` block")

type chatRequest struct {
	Tools []struct {
		Function function
	}
	Messages []struct {
		Role       string
		Content    content
		ToolCallID string `json:"tool_call_id"`
		ToolCalls  []struct {
			ID       string
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
		ReasoningDetails []struct{ Text, Signature string } `json:"reasoning_details"`
	}
}

type function struct {
	Name       string
	Parameters json.RawMessage
}

func (f function) check() error {
	return errors.Join(checkToolName(f.Name, maxOpenAIName), checkOpenAISchema(f.Parameters))
}

func checkOpenAICall(id, name, arguments string) error {
	if len(id) > 40 || !json.Valid([]byte(arguments)) {
		return errors.New("a call's id is too long, or its arguments are not JSON")
	}
	return checkToolName(name, maxOpenAIName)
}

func readChat(body []byte, key string) (messages []message, err error) {
	var request chatRequest
	err = json.Unmarshal(body, &request)
	for _, tool := range request.Tools {
		err = errors.Join(err, tool.Function.check())
	}
	for _, wire := range request.Messages {
		m := message{role: wire.Role, text: wire.Content.text}
		if wire.Content.hasImage && wire.Role != "user" {
			return nil, errors.New("only a message of the user has images")
		}
		if wire.Role == "tool" {
			m.answers = []string{wire.ToolCallID}
			m.results = []string{wire.Content.text}
		}
		for _, call := range wire.ToolCalls {
			m.calls = append(m.calls, call.ID)
			err = errors.Join(err, checkOpenAICall(call.ID, call.Function.Name, call.Function.Arguments))
		}
		for _, detail := range wire.ReasoningDetails {
			if detail.Signature != sign(detail.Text, key) { // No fragment has both the whole text and the signature.
				return nil, errSignature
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
	if reply.signature != "" { // This is how OpenRouter passes on Anthropic's thinking.
		const detail = `"reasoning_details":[{"type":"reasoning.text","index":0,%q:%q}]`
		for word := range strings.SplitAfterSeq(thought, " ") {
			chunk(`"choices":[{"delta":{"reasoning":%q,`+detail+`}}]`, word, "text", word)
		}
		chunk(`"choices":[{"delta":{`+detail+`}}]`, "signature", reply.signature)
	}
	switch {
	case reply.refused:
		chunk(`"choices":[{"delta":{},"finish_reason":"content_filter"}]`)
	case reply.tool != "":
		const call = `"choices":[{"delta":{"tool_calls":[{"index":0,`
		chunk(call+`"id":%q,"type":"function","function":{"name":%s,"arguments":""}}]}}]`,
			reply.callID, quote(reply.tool))
		chunk(call+`"function":{"arguments":%s}}]},"finish_reason":"tool_calls"}]`, quote(reply.input))
	default:
		for word := range strings.SplitAfterSeq(reply.text, " ") {
			chunk(`"choices":[{"delta":{"content":%s}}]`, quote(word))
		}
		chunk(`"choices":[{"delta":{},"finish_reason":"stop"}]`)
	}
	chunk(`"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":10}`, promptTokens)
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}
