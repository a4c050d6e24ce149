package modelanthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/limit"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

// event has the fields of every type of event that is read.
type event struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Block   block  `json:"content_block"`
	Message struct {
		Usage *usage `json:"usage"`
	} `json:"message"`
	Usage *usage `json:"usage"`
	Delta struct {
		Text        string `json:"text"`
		Thinking    string `json:"thinking"`
		Signature   string `json:"signature"`
		PartialJSON string `json:"partial_json"`
		StopReason  string `json:"stop_reason"`
	} `json:"delta"`
}

type usage struct {
	InputTokens              int64 `json:"input_tokens"`
	CacheReadInputTokens     int64 `json:"cache_read_input_tokens"`
	CacheCreationInputTokens int64 `json:"cache_creation_input_tokens"`
	OutputTokens             int64 `json:"output_tokens"`
	OutputTokensDetails      struct {
		ThinkingTokens int64 `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
}

// partialBlock is a block with the text, thinking or input that has been streamed for it.
type partialBlock struct {
	block
	streamed, signature strings.Builder
}

func (b *partialBlock) size() int {
	opening := len(b.Type) + len(b.Text) + len(b.Signature) + len(b.Data) + len(b.ID) + len(b.Name) + len(b.Input)
	return provider.EntryBytes + opening + b.streamed.Len() + b.signature.Len()
}

// beginBlock leaves out the fields that only a request has.
func beginBlock(b block) *partialBlock {
	return &partialBlock{block: block{
		Type: b.Type, Text: b.Text, Signature: b.Signature, Data: b.Data, ID: b.ID, Name: b.Name, Input: b.Input,
	}}
}

func readReply(response *http.Response, prefix string, emit func(plugin.Delta)) (plugin.Reply, error) {
	var blocks []*partialBlock
	var used usage
	var stopReason string
	var kept provider.Kept
	for data, err := range provider.Events(response.Body) {
		if err != nil {
			return plugin.Reply{}, err
		}
		// Later counts are totals: decoding into the same value overwrites those that an event has.
		next := event{Usage: &used}
		next.Message.Usage = &used
		err = provider.Decode(data, &next)
		if errors.Is(err, limit.ErrReplyTooLarge) {
			return plugin.Reply{}, err
		}
		if err != nil && next.Type == "" {
			return plugin.Reply{}, provider.ErrGarbled
		}
		switch next.Type {
		case "content_block_start":
			begun := beginBlock(next.Block)
			blocks = append(blocks, begun)
			kept.Add(begun.size())
		case "content_block_delta":
			if next.Index < 0 || next.Index >= len(blocks) {
				return plugin.Reply{}, provider.ErrGarbled
			}
			piece := next.Delta.Text + next.Delta.Thinking + next.Delta.PartialJSON
			blocks[next.Index].streamed.WriteString(piece)
			blocks[next.Index].signature.WriteString(next.Delta.Signature)
			kept.Add(len(piece) + len(next.Delta.Signature))
		case "message_delta":
			stopReason = cmp.Or(next.Delta.StopReason, stopReason)
		case "message_stop":
			return assemble(blocks, used, stopReason, prefix)
		case "error":
			return plugin.Reply{}, provider.FaultIn(data)
		}
		emit(plugin.Delta{Text: next.Delta.Text, Reasoning: next.Delta.Thinking})
		if err := kept.Check(); err != nil {
			return plugin.Reply{}, err
		}
	}
	return plugin.Reply{}, provider.ErrCut
}

func assemble(
	blocks []*partialBlock,
	used usage,
	stopReason string,
	prefix string,
) (reply plugin.Reply, err error) {
	reply.Usage = plugin.Usage{
		InputTokens:      used.InputTokens + used.CacheReadInputTokens + used.CacheCreationInputTokens,
		CacheReadTokens:  used.CacheReadInputTokens,
		CacheWriteTokens: used.CacheCreationInputTokens,
		OutputTokens:     used.OutputTokens,
		ReasoningTokens:  used.OutputTokensDetails.ThinkingTokens,
	}
	switch stopReason {
	case "max_tokens":
		reply.Stop = plugin.StopCutOff
	case "refusal":
		reply.Stop = plugin.StopRefused
	case "model_context_window_exceeded":
		return reply, &provider.Fault{Type: "context_length_exceeded"}
	}
	stored := native{Prefix: prefix}
	hasThinking := false
	for _, b := range blocks {
		streamed := b.streamed.String()
		switch b.Type {
		case blockText:
			text := b.Text + streamed
			reply.Text += text
			if strings.TrimSpace(text) != "" { // The API refuses a blank block.
				stored.Blocks = append(stored.Blocks, block{Type: blockText, Text: text})
			}
		case blockToolUse:
			input := json.RawMessage(cmp.Or(streamed, string(b.Input)))
			reply.Calls = append(reply.Calls, plugin.ToolCall{ID: b.ID, Name: b.Name, Input: input})
			stored.Blocks = append(stored.Blocks, block{Type: blockToolUse})
		case blockThinking:
			thinking := block{Type: blockThinking, Thinking: &streamed, Signature: b.Signature + b.signature.String()}
			stored.Blocks = append(stored.Blocks, thinking)
			hasThinking = true
		case blockRedacted:
			stored.Blocks = append(stored.Blocks, block{Type: blockRedacted, Data: b.Data})
			hasThinking = true
		}
	}
	if hasThinking {
		reply.Native, err = json.Marshal(stored)
	}
	return reply, err
}
