package modelopenai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/limit"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

type chatChunk struct {
	Choices []struct {
		Delta chatMessage `json:"delta"`
		// Message takes the place of Delta in a reply that is not streamed.
		Message      *chatMessage `json:"message"`
		FinishReason string       `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Prompt            int64        `json:"prompt_tokens"`
		Completion        int64        `json:"completion_tokens"`
		Total             int64        `json:"total_tokens"`
		PromptDetails     tokenDetails `json:"prompt_tokens_details"`
		CompletionDetails tokenDetails `json:"completion_tokens_details"`
	} `json:"usage"`
	Error *json.RawMessage `json:"error"`
}

func (c chatAPI) stream(ctx context.Context, at provider.Endpoint, request plugin.ModelRequest, emit func(plugin.Delta)) (plugin.Reply, error) {
	body, err := c.encode(request)
	if err != nil {
		return plugin.Reply{}, err
	}
	response, err := post(ctx, at, request.Credential, "chat/completions", body)
	if err != nil {
		return plugin.Reply{}, err
	}
	defer provider.Finish(response)
	reply := chatReply{emit: emit}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		whole, err := io.ReadAll(response.Body)
		if err == nil {
			err = reply.add(whole)
		}
		return reply.finish(err, err)
	}
	events := ssestream.NewDecoder(response)
	for err == nil && events.Next() && !bytes.HasPrefix(events.Event().Data, []byte("[DONE]")) {
		err = reply.add(events.Event().Data)
	}
	return reply.finish(err, events.Err())
}

// chatReply assembles the chunks of a reply.
type chatReply struct {
	emit                              func(plugin.Delta)
	text, reasoning, reasoningContent strings.Builder
	native                            chatNative
	calls                             []*partialCall
	finishReason                      string
	refused                           bool
	usage                             plugin.Usage
}

type partialCall struct {
	index     *int
	id, name  string
	arguments []byte
	extra     json.RawMessage
}

// complete spares a growing object from being parsed again at each fragment.
func (c *partialCall) complete() bool {
	text := bytes.TrimSpace(c.arguments)
	return bytes.HasPrefix(text, []byte("{")) == bytes.HasSuffix(text, []byte("}")) && json.Valid(text)
}

func (r *chatReply) add(data []byte) error {
	var chunk chatChunk
	switch err := json.Unmarshal(data, &chunk); {
	case chunk.Error != nil:
		return provider.FaultIn(data)
	case err != nil:
		return provider.ErrGarbled
	}
	if u := chunk.Usage; u != nil {
		// Some servers count reasoning in the total alone.
		r.usage = usageOf(u.Prompt, max(u.Completion, u.Total-u.Prompt), u.PromptDetails, u.CompletionDetails)
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := &chunk.Choices[0]
	delta := cmp.Or(choice.Message, &choice.Delta)
	r.finishReason, r.refused = cmp.Or(choice.FinishReason, r.finishReason), r.refused || delta.Refusal != ""
	r.text.WriteString(delta.Content + delta.Refusal)
	r.reasoning.WriteString(delta.Reasoning)
	r.reasoningContent.WriteString(delta.ReasoningContent)
	r.native.ReasoningDetails = append(r.native.ReasoningDetails, delta.ReasoningDetails...)
	if delta.ExtraContent != nil {
		r.native.ExtraContent = delta.ExtraContent
	}
	for _, fragment := range delta.ToolCalls {
		call := r.callOf(fragment)
		if len(r.calls) > limit.ReplyCalls {
			return provider.ErrTooManyCalls
		}
		call.id, call.name = cmp.Or(call.id, fragment.ID), cmp.Or(call.name, fragment.Function.Name)
		call.arguments = append(call.arguments, fragment.Function.Arguments...)
		if fragment.ExtraContent != nil {
			call.extra = fragment.ExtraContent
		}
	}
	r.emit(plugin.Delta{Text: delta.Content + delta.Refusal, Reasoning: cmp.Or(delta.ReasoningContent, delta.Reasoning)})
	return nil
}

// callOf returns the call that a fragment continues, or a new one. Servers repeat and omit both index and id.
func (r *chatReply) callOf(fragment chatCall) *partialCall {
	for _, call := range slices.Backward(r.calls) {
		indexed := fragment.Index != nil && call.index != nil
		if indexed && *fragment.Index != *call.index {
			continue
		}
		named := fragment.Function.Name != "" && call.name != ""
		switch {
		case fragment.ID != "" && call.id != "":
			if fragment.ID != call.id {
				continue
			}
			return call
		case !named, indexed && !call.complete(): // A server may repeat the name in every fragment.
			return call
		}
		break
	}
	r.calls = append(r.calls, &partialCall{index: fragment.Index})
	return r.calls[len(r.calls)-1]
}

// finish returns the reply. A connection that broke after the finish reason has lost only the usage.
func (r *chatReply) finish(reported, broken error) (plugin.Reply, error) {
	reply := plugin.Reply{Text: r.text.String(), Usage: r.usage}
	switch {
	case reported != nil:
		return reply, reported
	case r.finishReason == "":
		return reply, cmp.Or(broken, provider.ErrCut)
	case r.finishReason == "error":
		return reply, &provider.Fault{}
	case r.finishReason == "length":
		reply.Stop = plugin.StopCutOff
	case r.finishReason == "content_filter" || r.refused:
		reply.Stop = plugin.StopRefused
	}
	r.native.Reasoning, r.native.ReasoningContent = r.reasoning.String(), r.reasoningContent.String()
	r.native.CallExtras = map[int]json.RawMessage{}
	for i, call := range r.calls {
		reply.Calls = append(reply.Calls, plugin.ToolCall{ID: call.id, Name: call.name, Input: call.arguments})
		if call.extra != nil {
			r.native.CallExtras[i] = call.extra
		}
	}
	native, err := json.Marshal(r.native)
	if string(native) != "{}" {
		reply.Native = native
	}
	return reply, err
}
