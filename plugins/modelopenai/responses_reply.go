package modelopenai

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/limit"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

// responsesEvent has the fields of every type of event that is read.
type responsesEvent struct {
	Type     string `json:"type"`
	Delta    string `json:"delta"`
	Item     item   `json:"item"`
	Response struct {
		Error             json.RawMessage `json:"error"`
		IncompleteDetails struct {
			Reason string `json:"reason"`
		} `json:"incomplete_details"`
		Usage *responsesUsage `json:"usage"`
	} `json:"response"`
}

type responsesUsage struct {
	InputTokens        int64 `json:"input_tokens"`
	OutputTokens       int64 `json:"output_tokens"`
	InputTokensDetails struct {
		CachedTokens     int64 `json:"cached_tokens"`
		CacheWriteTokens int64 `json:"cache_write_tokens"`
	} `json:"input_tokens_details"`
	OutputTokensDetails struct {
		ReasoningTokens int64 `json:"reasoning_tokens"`
	} `json:"output_tokens_details"`
}

func (r responsesAPI) stream(
	ctx context.Context, at provider.Endpoint, request plugin.ModelRequest, emit func(plugin.Delta),
) (plugin.Reply, error) {
	body, err := r.encode(at.Model, request)
	if err != nil {
		return plugin.Reply{}, err
	}
	response, err := post(ctx, at, request.Credential, "responses", body)
	if err != nil {
		return plugin.Reply{}, err
	}
	defer provider.Finish(response)
	var reply responsesReply
	for data, err := range provider.Events(response.Body) {
		if err != nil {
			return plugin.Reply{}, err
		}
		var event responsesEvent
		err = provider.Decode(data, &event)
		if errors.Is(err, limit.ErrReplyTooLarge) {
			return plugin.Reply{}, err
		}
		if err != nil && event.Type == "" { // An event that we do not know may use a field's name for another type.
			return plugin.Reply{}, provider.ErrGarbled
		}
		var delta plugin.Delta
		switch event.Type {
		case "response.output_text.delta", "response.refusal.delta":
			delta.Text = event.Delta
		case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
			delta.Reasoning = event.Delta
		case "response.output_item.done": // The copy in output_item.added may be incomplete.
			if err := reply.add(event.Item); err != nil {
				return plugin.Reply{}, err
			}
		case "response.completed", "response.incomplete":
			return reply.finish(event)
		case "response.failed":
			return plugin.Reply{}, provider.FaultIn(event.Response.Error)
		case "error":
			return plugin.Reply{}, provider.FaultIn(data)
		}
		emit(delta)
	}
	return plugin.Reply{}, provider.ErrCut
}

type responsesReply struct {
	plugin.Reply
	text   strings.Builder
	kept   provider.Kept
	native responsesNative
	// needsNative says that the items hold more than the reply's text and calls do.
	needsNative bool
}

func (r *responsesReply) add(done item) error {
	switch done.Type {
	case itemCall:
		call := plugin.ToolCall{ID: done.CallID, Name: done.Name, Input: json.RawMessage(done.Arguments)}
		r.Calls = append(r.Calls, call)
		r.native.Items = append(r.native.Items, item{Type: itemCall})
		r.kept.Add(provider.EntryBytes + len(call.ID) + len(call.Name) + len(call.Input))
	case itemMessage:
		if err := r.addMessage(done); err != nil {
			return err
		}
	case itemReasoning:
		r.addReasoning(done)
	}
	return r.kept.Check()
}

// addMessage takes a message without parts for one without text.
func (r *responsesReply) addMessage(done item) error {
	var parts []struct{ Text, Refusal string }
	if err := provider.Decode(done.Content, &parts); errors.Is(err, limit.ErrReplyTooLarge) {
		return err
	}
	start := r.text.Len()
	for _, part := range parts {
		r.text.WriteString(part.Text + part.Refusal)
		if part.Refusal != "" {
			r.Stop = plugin.StopRefused
		}
	}
	text := r.text.String()[start:]
	if text == "" {
		return nil
	}
	r.native.Items = append(r.native.Items, textItem(plugin.RoleAssistant, text, done.Phase))
	r.needsNative = r.needsNative || done.Phase != ""
	r.kept.Add(provider.EntryBytes + len(text) + len(done.Phase))
	return nil
}

func (r *responsesReply) addReasoning(done item) {
	if done.EncryptedContent == "" {
		return // If it were sent back, the server would look for it in its store, and refuse the request.
	}
	if done.Summary == nil {
		done.Summary = json.RawMessage("[]")
	}
	r.needsNative = true
	r.kept.Add(provider.EntryBytes + len(done.ID) + len(done.Summary) + len(done.EncryptedContent))
	r.native.Items = append(r.native.Items, item{
		Type: itemReasoning, ID: done.ID, Summary: done.Summary, EncryptedContent: done.EncryptedContent,
	})
}

func (r *responsesReply) finish(last responsesEvent) (_ plugin.Reply, err error) {
	r.Text = r.text.String()
	if used := last.Response.Usage; used != nil {
		r.Usage = plugin.Usage{
			InputTokens:      used.InputTokens,
			CacheReadTokens:  used.InputTokensDetails.CachedTokens,
			CacheWriteTokens: used.InputTokensDetails.CacheWriteTokens,
			OutputTokens:     used.OutputTokens,
			ReasoningTokens:  used.OutputTokensDetails.ReasoningTokens,
		}
	}
	if last.Response.IncompleteDetails.Reason == "content_filter" {
		r.Stop = plugin.StopRefused
	} else if last.Type == "response.incomplete" {
		r.Stop = plugin.StopCutOff
	}
	if r.needsNative {
		r.Native, err = json.Marshal(r.native)
	}
	return r.Reply, err
}
