package openai

import (
	"cmp"
	"context"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/service"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const assistant = "assistant"

type (
	modelList struct {
		Object string  `json:"object"`
		Data   []model `json:"data"`
	}

	model struct {
		ID          string `json:"id"`
		Object      string `json:"object"`
		Created     int64  `json:"created"`
		OwnedBy     string `json:"owned_by"`
		Description string `json:"description,omitempty"`
	}

	// completion is a whole reply, or a chunk of a streamed one.
	completion struct {
		ID      string   `json:"id"`
		Object  string   `json:"object"`
		Created int64    `json:"created"`
		Model   string   `json:"model"`
		Choices []choice `json:"choices"`
		Usage   *usage   `json:"usage"`
	}

	choice struct {
		Index        int      `json:"index"`
		Message      *message `json:"message,omitempty"`
		Delta        *message `json:"delta,omitempty"`
		FinishReason *string  `json:"finish_reason"`
	}

	message struct {
		Role    string `json:"role,omitempty"`
		Content string `json:"content"`
	}

	usage struct {
		PromptTokens      int64             `json:"prompt_tokens"`
		CompletionTokens  int64             `json:"completion_tokens"`
		TotalTokens       int64             `json:"total_tokens"`
		PromptDetails     promptDetails     `json:"prompt_tokens_details"`
		CompletionDetails completionDetails `json:"completion_tokens_details"`
	}

	promptDetails struct {
		CachedTokens int64 `json:"cached_tokens"`
	}

	completionDetails struct {
		ReasoningTokens int64 `json:"reasoning_tokens"`
	}
)

// answer is the end of a turn that this API counts as a success.
type answer struct {
	content, finishReason string
	usage                 *usage
}

func awaitAnswer(ctx context.Context, run *service.Run) (answer, error) {
	turn, err := run.Wait(ctx)
	if err != nil {
		return answer{}, err
	}
	ended := answer{content: cmp.Or(string(turn.Output), turn.Text), usage: usageOf(turn.Usage)}
	switch {
	case turn.Error == nil:
		ended.finishReason = "stop"
	case turn.Error.Code == api.CodeReplyCutOff:
		ended.finishReason = "length"
	case turn.Error.Code == api.CodeReplyRefused:
		ended.finishReason = "content_filter"
	default:
		return answer{}, failureOf(run, turn.Error)
	}
	return ended, nil
}

func usageOf(used plugin.Usage) *usage {
	return &usage{
		PromptTokens:      used.InputTokens,
		CompletionTokens:  used.OutputTokens,
		TotalTokens:       used.InputTokens + used.OutputTokens,
		PromptDetails:     promptDetails{CachedTokens: used.CacheReadTokens},
		CompletionDetails: completionDetails{ReasoningTokens: used.ReasoningTokens},
	}
}

func (c completion) whole(ended answer) completion {
	c.Object = "chat.completion"
	c.Choices = []choice{{
		Message:      &message{Role: assistant, Content: ended.content},
		FinishReason: &ended.finishReason,
	}}
	c.Usage = ended.usage
	return c
}

func (c completion) chunk(choices ...choice) completion {
	c.Object = "chat.completion.chunk"
	c.Choices = append([]choice{}, choices...)
	return c
}
