package fakemodel

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
)

type responsesRequest struct {
	Tools []function
	Input []struct {
		Type, Role, Phase string
		Content, Output   content
		Name, Arguments   string
		CallID            string `json:"call_id"`
		EncryptedContent  string `json:"encrypted_content"`
	}
}

func (s *Server) readResponses(body []byte, key string) (messages []message, err error) {
	var request responsesRequest
	err = json.Unmarshal(body, &request)
	for _, tool := range request.Tools {
		err = errors.Join(err, tool.check())
	}
	for _, item := range request.Input {
		switch item.Type {
		case "message":
			messages = append(messages, message{role: item.Role, text: item.Content.text})
			if item.Role == "assistant" && item.Phase == "" && s.wantsPhase(item.Content.text) {
				err = errors.Join(err, errors.New("an assistant's message has lost its phase"))
			}
		case "reasoning":
			if item.EncryptedContent != sign(thought, key) {
				return nil, errors.New("the encrypted content could not be verified")
			}
		case "function_call":
			if len(messages) == 0 || messages[len(messages)-1].role != "assistant" {
				messages = append(messages, message{role: "assistant"})
			}
			last := &messages[len(messages)-1]
			last.calls = append(last.calls, item.CallID)
			err = errors.Join(err, checkOpenAICall(item.CallID, item.Name, item.Arguments))
		case "function_call_output":
			result := message{role: "tool", answers: []string{item.CallID}, results: []string{item.Output.text}}
			messages = append(messages, result)
		}
	}
	return messages, err
}

// wantsPhase is stricter than OpenAI, whose models only get worse without the phase. So it relents after any refusal,
// when a client has reason to send a bare conversation.
func (s *Server) wantsPhase(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.phased[text] && len(s.refusals) == 0
}

func (s *Server) recordPhase(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phased == nil {
		s.phased = map[string]bool{}
	}
	s.phased[text] = true
}

func (s *Server) writeResponses(w io.Writer, reply answer, promptTokens int) {
	event := eventWriter(w)
	item := func(fields string, args ...any) { event("response.output_item.done", `,"item":{`+fields+`}`, args...) }
	if reply.signature != "" {
		item(`"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":%q`, reply.signature)
	}
	switch {
	case reply.refused:
		event("response.incomplete", `,"response":{"incomplete_details":{"reason":"content_filter"}}`)
		return
	case reply.tool != "":
		item(`"type":"function_call","call_id":%q,"name":%s,"arguments":%s`,
			reply.callID, quote(reply.tool), quote(reply.input))
	default:
		s.recordPhase(reply.text)
		for word := range strings.SplitAfterSeq(reply.text, " ") {
			event("response.output_text.delta", `,"delta":%s`, quote(word))
		}
		item(`"type":"message","role":"assistant","phase":"final_answer","content":[{"type":"output_text","text":%s}]`,
			quote(reply.text))
	}
	event("response.completed", `,"response":{"usage":{"input_tokens":%d,"output_tokens":10}}`, promptTokens)
}
