package provider

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/lazy"
)

var (
	overflowWords = anyOf(
		`context[_ ]?(length|window)[_ ]?exceeded`, // OpenAI, LiteLLM
		`exceed_context_size`,                      // llama.cpp
		`request_too_large`,                        // Anthropic
		`(prompt|input) (is )?too long`,            // Anthropic, Ollama, Bedrock
		`too many (input tokens|total text bytes)`, // Bedrock
		`maximum (context|prompt) length`,          // vLLM, OpenRouter, Mistral, LiteLLM, xAI
		`reduce the length of the messages`,        // Groq
		`input token count.{0,40} exceeds`,         // Gemini
		`max_new_tokens.? must be <=`,              // Together
		`prompt token count of \d+ exceeds`,        // Copilot
		`exceeded model token limit`,               // Kimi
		`range of input length should be`,          // Qwen
		`context window exceeds limit`,             // MiniMax
		`exceeds (the )?maximum (allowed )?input length`,
		`(exceeds?|longer than|greater than) (the |this )?(model'?s |available )?context (window|length|limit|size)`,
	)
	quotaWords = anyOf(`insufficient_quota`, `billing_error`, `enforced_spend_limit_reached`,
		`credit balance is too low`, `key limit exceeded`)
	reasoningWords = anyOf(`encrypted[_ ](content|reasoning)`, `thought[_ ]?signature`,
		`signature.{0,20}thinking`, `thinking.{0,40}signature`, `redacted_thinking`)
	// noImageWords come with the status 500 from llama.cpp and Ollama.
	noImageWords = anyOf(`image input is not supported`, `required for image input`,
		`failed to (load|decode|process) image`)
	moderationWords = anyOf(`requires moderation`, `was flagged`, `content[_ ](policy|filter)`, `guardrail`)
	// badKeyWords are Gemini's, which answers a bad key with 400.
	badKeyWords = anyOf(`API_KEY_INVALID`, `API key not valid`, `pass a valid API key`)
	rateWords   = anyOf(`rate[_ -]?limit`, `too[_ ]many[_ ]requests`, `RESOURCE_EXHAUSTED`, `throttl`)
)

func anyOf(patterns ...string) func() *regexp.Regexp {
	return lazy.Regexp(`(?i)` + strings.Join(patterns, "|"))
}

func (f *Fault) kind() plugin.ModelErrorKind {
	words := f.labels() + " " + f.Message
	status := f.httpStatus()
	inStream := status == 0
	switch {
	case status != http.StatusTooManyRequests && overflowWords().MatchString(words):
		return plugin.ModelContextOverflow
	case status == http.StatusPaymentRequired || quotaWords().MatchString(words):
		return plugin.ModelOutOfQuota
	case noImageWords().MatchString(words),
		reasoningWords().MatchString(words), // Gateways pass this on under any status.
		(status == http.StatusForbidden || inStream) && (f.flagged || moderationWords().MatchString(words)):
		return plugin.ModelRejected
	case status == http.StatusUnauthorized || status == http.StatusForbidden || badKeyWords().MatchString(words):
		return plugin.ModelUnauthorized
	case status == http.StatusBadRequest || f.header.Get("X-Should-Retry") == "false":
		return plugin.ModelRejected
	case status == http.StatusTooManyRequests || inStream && rateWords().MatchString(words):
		return plugin.ModelRateLimited
	case status >= 500 || status == http.StatusRequestTimeout || status == http.StatusConflict,
		inStream && !strings.Contains(strings.ToLower(words), "invalid_"), f.header.Get("X-Should-Retry") == "true":
		return plugin.ModelUnavailable
	default:
		return plugin.ModelRejected
	}
}
