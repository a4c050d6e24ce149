package modelopenai

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/lazy"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

// Some models refuse an assistant's message without reasoning, which is lacking if another model wrote the message or
// if the engine has dropped it. They take a stand-in. Other servers refuse those fields, so a model must ask first.
const (
	// blankReasoning is for DeepSeek and Kimi. Kimi refuses an empty string.
	blankReasoning = `{"reasoning_content":" "}`
	// skipSignature is the value that Gemini has for calls that it did not sign.
	skipSignature = `{"callExtras":{"0":{"google":{"thought_signature":"skip_thought_signature_validator"}}}}`
)

var (
	asksForReasoning = lazy.Regexp(
		`(?i)reasoning_content.{0,40}(missing|passed back)|missing .?reasoning_content`)
	asksForSignature = lazy.Regexp(`(?i)missing a .?thought_signature`)
)

// stream makes a call, and makes it again with a stand-in if the model asks for one. It remembers one that helped.
func (c *chatAPI) stream(
	ctx context.Context, at provider.Endpoint, request plugin.ModelRequest, emit func(plugin.Delta),
) (plugin.Reply, error) {
	stored, _ := c.standIns.Load(request.Model)
	known, _ := stored.(string)
	reply, err := c.call(ctx, at, withStandIn(request, known), emit)
	wanted := wantedStandIn(err)
	if wanted == "" || wanted == known {
		return reply, err
	}
	reply, err = c.call(ctx, at, withStandIn(request, wanted), emit)
	if err == nil {
		c.standIns.Store(request.Model, wanted)
	}
	return reply, err
}

func wantedStandIn(err error) string {
	fault, ok := errors.AsType[*provider.Fault](err)
	switch {
	case ok && asksForReasoning().MatchString(fault.Message):
		return blankReasoning
	case ok && asksForSignature().MatchString(fault.Message):
		return skipSignature
	default:
		return ""
	}
}

func withStandIn(request plugin.ModelRequest, standIn string) plugin.ModelRequest {
	if standIn == "" {
		return request
	}
	native := json.RawMessage(standIn)
	request.Messages = slices.Clone(request.Messages)
	for i, message := range request.Messages {
		if message.Role == plugin.RoleAssistant && message.Native == nil {
			request.Messages[i].Native = native
		}
	}
	return request
}
