package modelopenai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/limit"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

// chatChunk is an event of a stream, or the whole of a reply that is not streamed.
type chatChunk struct {
	Choices []struct {
		Delta chatDelta `json:"delta"`
		// Message takes the place of Delta in a reply that is not streamed.
		Message      *chatDelta       `json:"message"`
		FinishReason string           `json:"finish_reason"`
		Error        *json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage *chatUsage       `json:"usage"`
	Error *json.RawMessage `json:"error"`
	// Object is "error" if the error's fields are at the top.
	Object string `json:"object"`
}

// chatUsage may come with every chunk.
type chatUsage struct {
	Prompt        int64 `json:"prompt_tokens"`
	Completion    int64 `json:"completion_tokens"`
	Total         int64 `json:"total_tokens"`
	PromptDetails struct {
		Cached     int64 `json:"cached_tokens"`
		CacheWrite int64 `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning int64 `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
}

func (u *chatUsage) tokens() plugin.Usage {
	return plugin.Usage{
		InputTokens:      u.Prompt,
		CacheReadTokens:  u.PromptDetails.Cached,
		CacheWriteTokens: u.PromptDetails.CacheWrite,
		// Some servers count reasoning in the total alone.
		OutputTokens:    max(u.Completion, u.Total-u.Prompt),
		ReasoningTokens: u.CompletionDetails.Reasoning,
	}
}

type chatDelta struct {
	Content   content    `json:"content"`
	Refusal   string     `json:"refusal"`
	ToolCalls []chatCall `json:"tool_calls"`
	chatReasoning
}

func (c *chatAPI) call(
	ctx context.Context, at provider.Endpoint, request plugin.ModelRequest, emit func(plugin.Delta),
) (plugin.Reply, error) {
	body, err := c.encode(at.Model, request)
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
		return reply.readWhole(response.Body)
	}
	return reply.readStream(response.Body)
}

// readWhole reads the reply of a server that does not stream.
func (r *chatReply) readWhole(body io.Reader) (plugin.Reply, error) {
	r.ended = true
	err := provider.ReadWhole(body, func(whole []byte) error { return r.add(bytes.TrimSpace(whole)) })
	if err != nil {
		return plugin.Reply{}, err
	}
	return r.finish(nil)
}

func (r *chatReply) readStream(body io.Reader) (plugin.Reply, error) {
	// Some servers leave out the blank line that would end their last event, [DONE].
	for data, err := range provider.Events(io.MultiReader(body, strings.NewReader("\n\n"))) {
		if err != nil {
			return r.finish(err)
		}
		data = bytes.TrimSpace(data)
		if bytes.HasPrefix(data, []byte("[DONE]")) {
			r.ended = true
			break
		}
		if len(data) == 0 {
			continue
		}
		err = r.add(data)
		if errors.Is(err, provider.ErrCut) {
			return r.finish(err)
		}
		if err != nil {
			return plugin.Reply{}, err
		}
	}
	return r.finish(nil)
}

// chatReply assembles the chunks of a reply.
type chatReply struct {
	emit                              func(plugin.Delta)
	text, reasoning, reasoningContent strings.Builder
	thinking                          strings.Builder
	details                           mergedDetails
	native                            chatNative
	calls                             []*partialCall
	finishReason                      string
	refused                           bool
	// ended says that the server marked the reply's end, which it may do without a finish reason.
	ended bool
	usage plugin.Usage
	kept  provider.Kept
}

type partialCall struct {
	index     *int
	id, name  string
	arguments []byte
	extra     json.RawMessage
}

func (c *partialCall) add(fragment chatCall) {
	c.id = cmp.Or(c.id, fragment.ID)
	c.name = cmp.Or(c.name, fragment.Function.Name)
	c.arguments = append(c.arguments, fragment.Function.Arguments...)
	if fragment.ExtraContent != nil {
		c.extra = fragment.ExtraContent
	}
}

func (c *partialCall) size() int { return len(c.id) + len(c.name) + len(c.arguments) + len(c.extra) }

// complete reports whether the arguments are whole. It looks at the braces first, so that a growing object is not
// parsed again at each fragment.
func (c *partialCall) complete() bool {
	text := bytes.TrimSpace(c.arguments)
	return bytes.HasPrefix(text, []byte("{")) == bytes.HasSuffix(text, []byte("}")) && json.Valid(text)
}

func (r *chatReply) add(data []byte) error {
	var chunk chatChunk
	err := provider.Decode(data, &chunk)
	switch {
	case errors.Is(err, limit.ErrReplyTooLarge):
		return err
	case isCutShort(data, err):
		return provider.ErrCut
	case chunk.Error != nil || chunk.Object == "error" || bytes.HasPrefix(data, []byte("[{")):
		return provider.FaultIn(data)
	case err != nil:
		return provider.ErrGarbled
	}
	if chunk.Usage != nil {
		r.usage = chunk.Usage.tokens()
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := &chunk.Choices[0]
	if choice.Error != nil {
		return provider.FaultIn(*choice.Error)
	}
	delta := cmp.Or(choice.Message, &choice.Delta)
	r.finishReason = cmp.Or(choice.FinishReason, r.finishReason)
	r.refused = r.refused || delta.Refusal != ""
	r.text.WriteString(delta.Content.text + delta.Refusal)
	r.thinking.WriteString(delta.Content.thinking)
	r.reasoning.WriteString(delta.Reasoning)
	r.reasoningContent.WriteString(delta.ReasoningContent)
	r.kept.Add(len(delta.Content.text) + len(delta.Refusal) + len(delta.Content.thinking))
	r.kept.Add(len(delta.Reasoning) + len(delta.ReasoningContent))
	r.kept.Add(r.details.add(delta.ReasoningDetails))
	if delta.ExtraContent != nil {
		r.native.ExtraContent = delta.ExtraContent
	}
	for _, fragment := range delta.ToolCalls {
		call := r.callOf(fragment)
		if len(r.calls) > limit.ReplyCalls {
			return provider.ErrTooManyCalls
		}
		before := call.size()
		call.add(fragment)
		r.kept.Add(call.size() - before)
	}
	r.emit(plugin.Delta{
		Text:      delta.Content.text + delta.Refusal,
		Reasoning: cmp.Or(delta.ReasoningContent, delta.Reasoning, delta.Content.thinking),
	})
	return r.kept.Check()
}

// isCutShort reports whether the error of decoding says that data is sound up to its end.
func isCutShort(data []byte, err error) bool {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	return ok && len(data) > 0 && syntax.Offset == int64(len(data))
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

// looksWhole judges a reply without a finish reason. A gateway may mark the end of a stream that broke behind it, so
// the reply must also have something in it, and no half of a call.
func (r *chatReply) looksWhole() bool {
	halfCall := slices.ContainsFunc(r.calls, func(c *partialCall) bool { return len(c.arguments) > 0 && !c.complete() })
	return r.ended && !halfCall && r.text.Len()+len(r.calls) > 0
}

// finish returns the reply. A connection that broke after the finish reason has lost only the usage.
func (r *chatReply) finish(readErr error) (plugin.Reply, error) {
	reply := plugin.Reply{Text: r.text.String(), Usage: r.usage}
	switch {
	case r.finishReason == "" && !r.looksWhole():
		return reply, cmp.Or(readErr, provider.ErrCut)
	case r.finishReason == "error":
		return reply, &provider.Fault{}
	case r.finishReason == "model_context_window_exceeded":
		return reply, &provider.Fault{Type: r.finishReason}
	case r.finishReason == "length" || r.finishReason == "model_length":
		reply.Stop = plugin.StopCutOff
	case strings.HasPrefix(r.finishReason, "content_filter") || r.refused:
		reply.Stop = plugin.StopRefused
	}
	r.native.Reasoning = r.reasoning.String()
	r.native.ReasoningContent = r.reasoningContent.String()
	r.native.CallExtras = map[int]json.RawMessage{}
	for i, call := range r.calls {
		reply.Calls = append(reply.Calls, plugin.ToolCall{ID: call.id, Name: call.name, Input: call.arguments})
		if call.extra != nil {
			r.native.CallExtras[i] = call.extra
		}
	}
	r.native.Thinking = r.thinking.String()
	r.native.ReasoningDetails = r.details.list()
	r.native.DetailCalls = detachCalls(r.native.ReasoningDetails, reply.Calls)
	native, err := json.Marshal(r.native)
	if string(native) != "{}" {
		reply.Native = native
	}
	return reply, err
}
