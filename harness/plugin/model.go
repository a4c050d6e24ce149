package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/oharness/oharness-operator/harness/internal/names"
)

// ModelProvider serves the models that are selected as "ID/model".
type ModelProvider struct {
	// ID has the form of a plugin id.
	ID string `json:"id"`
	// Models are the ones that a session is offered. Their ids do not repeat the provider's.
	Models []Model `json:"models,omitempty"`
	// AnyModel accepts model ids beyond those listed, and passes them on.
	AnyModel bool `json:"anyModel"`
	// TakesImages says that Stream passes on [Message.Images]. Without it, a prompt with an image fails, and any other
	// image is replaced by a note.
	TakesImages bool `json:"takesImages,omitempty"`
	// Stream makes one model call, passes its output to emit as it arrives, and returns the whole reply. It does not
	// retry: the engine does, as a [ModelError] directs. The engine also ends a call that has emitted nothing for five
	// minutes, so emit an empty Delta for progress that has no text. Its context ends when the turn is cancelled or
	// the plugin stops. It must not change the request.
	Stream func(ctx context.Context, request ModelRequest, emit func(Delta)) (Reply, error) `json:"-"`
	// Check is optional. It asks the server, at no cost, whether it takes the credential and has the model, and has ten
	// seconds. It is called after a start, and by "oharness check" if the plugin has [Plugin.SetUpInCheck]. The Check
	// of a module is not called.
	Check func(ctx context.Context, model string, credential Secret) ModelVerdict `json:"-"`
	// KeyField is the field of the plugin's config that holds the key, if one does. Status names it for a refused key.
	KeyField string `json:"-"`
}

// Model is one model of a provider.
type Model struct {
	ID string `json:"id"`
	// ContextWindow is in tokens. The engine compacts a conversation before it fills; zero means 128,000.
	ContextWindow int `json:"contextWindow,omitempty"`
	// Price turns the model's tokens into spend. Without it, they are only counted.
	Price *Price `json:"price,omitempty"`
}

// Price is in US dollars for a million tokens.
type Price struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
	// CacheRead and CacheWrite default to Input.
	CacheRead  *float64 `json:"cacheRead,omitempty"`
	CacheWrite *float64 `json:"cacheWrite,omitempty"`
}

// Valid reports whether each price is from zero to a dollar a token. No price is valid too.
func (p *Price) Valid() bool {
	const highest = 1e6
	inRange := func(price *float64) bool { return price == nil || *price >= 0 && *price <= highest }
	return p == nil || inRange(&p.Input) && inRange(&p.Output) && inRange(p.CacheRead) && inRange(p.CacheWrite)
}

// ModelRequest is the input of one model call.
type ModelRequest struct {
	// Model is the id without the provider's.
	Model string `json:"model"`
	// SessionID is the same for all calls of a session, and so suits a cache key.
	SessionID string `json:"sessionId"`
	// Credential comes from the [AuthProvider] for this provider. It is empty when there is none.
	Credential Secret `json:"-"`
	System     string `json:"system"`
	// Messages begins with a user message and does not end with an assistant's. The calls of an assistant message are
	// answered, all and in order, by the tool message that follows it. No message is empty; two user messages may
	// follow each other, or a tool message.
	Messages []Message `json:"messages"`
	// Tools is sorted by name.
	Tools []ToolSpec `json:"tools,omitempty"`
}

// ToolSpec is a tool as a model sees it.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

// Role says whose message it is.
type Role string

// The roles.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one entry of a conversation.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Calls belongs to an assistant message, and Results to a tool message.
	Calls   []ToolCall   `json:"calls,omitempty"`
	Results []ToolResult `json:"results,omitempty"`
	// Images belong to a user message, or to the results of a tool message.
	Images []Image `json:"images,omitempty"`
	// Native is the [Reply.Native] of an assistant message. It is set only for the provider and model that gave it.
	Native json.RawMessage `json:"native,omitempty"`
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	// ID is unique within a request. The engine replaces an empty or repeated one in a reply, so Native data should
	// refer to calls by position. It may come from another provider, and need adapting.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Input is a JSON object in a request. In a reply it is the text that the model wrote: the engine takes an empty
	// one as {}, and answers a broken one with an error result.
	Input json.RawMessage `json:"input"`
}

// ToolResult answers a [ToolCall].
type ToolResult struct {
	CallID string `json:"callId"`
	// Text is never empty.
	Text    string `json:"text"`
	IsError bool   `json:"isError"`
}

// Delta is a piece of a reply that is being written.
type Delta struct {
	Text      string `json:"text,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
}

// Reply is the outcome of a model call that succeeded.
type Reply struct {
	Text  string
	Calls []ToolCall
	// Native is JSON that only the provider understands and must be sent back with this message, such as signed
	// reasoning.
	Native json.RawMessage
	Stop   StopReason
	Usage  Usage
}

// StopReason says why a reply ended. The engine runs no tool of a reply that was cut off or refused.
type StopReason string

// The stop reasons.
const (
	// StopFinished is a whole reply, with or without calls.
	StopFinished StopReason = ""
	StopCutOff   StopReason = "cut_off"
	StopRefused  StopReason = "refused"
)

// Usage counts tokens.
type Usage struct {
	// InputTokens is the whole prompt; the cache counts are parts of it.
	InputTokens      int64 `json:"inputTokens"`
	CacheReadTokens  int64 `json:"cacheReadTokens,omitempty"`
	CacheWriteTokens int64 `json:"cacheWriteTokens,omitempty"`
	// OutputTokens is all that the model wrote; ReasoningTokens is a part of it.
	OutputTokens    int64 `json:"outputTokens"`
	ReasoningTokens int64 `json:"reasoningTokens,omitempty"`
}

// ModelError is a failed model call that the provider can explain. Any other error is shown without its text, and is
// not retried.
type ModelError struct {
	Kind ModelErrorKind
	// Message is shown to the user, so it must hold no credential, no URL, and no response body that could echo one.
	Message string
	// RetryAfter is how long the server asked to be left alone, if it did.
	RetryAfter time.Duration
	// NoSuchModel says that the server does not have the model, which then counts as not ready.
	NoSuchModel bool
}

func (e *ModelError) Error() string { return e.Message }

// ModelErrorKind tells the engine what to do about a [ModelError]. It is the error code of a turn that fails with it.
type ModelErrorKind string

// The kinds of model error.
const (
	// ModelUnavailable is a fault that may pass: a lost connection, a cut stream, an overload. It is retried.
	ModelUnavailable ModelErrorKind = "model_unavailable"
	// ModelRateLimited is retried.
	ModelRateLimited ModelErrorKind = "model_rate_limited"
	// ModelContextOverflow makes the engine compact the conversation and call again.
	ModelContextOverflow ModelErrorKind = "model_context_overflow"
	// ModelOutOfQuota does not clear by waiting.
	ModelOutOfQuota ModelErrorKind = "model_out_of_quota"
	// ModelUnauthorized means that the credential is missing or was refused.
	ModelUnauthorized ModelErrorKind = "model_unauthorized"
	// ModelRejected is any other refusal of the request.
	ModelRejected ModelErrorKind = "model_rejected"
)

func (p ModelProvider) validate() error {
	err := errors.Join(
		require(names.ID(p.ID), `a model provider's id has 1 to 63 characters from a-z, 0-9, ".", "_" and "-"`),
		require(len(p.Models) > 0 || p.AnyModel, "a model provider needs Models or AnyModel"),
		require(p.Stream != nil, "a model provider needs a Stream function"),
	)
	seen := map[string]bool{}
	for _, model := range p.Models {
		err = errors.Join(err,
			require(model.ID != "" && !seen[model.ID], "each model needs an id of its own"),
			require(model.ContextWindow >= 0, "a model's context window must not be negative"),
			require(model.Price.Valid(), "a model's prices must be from 0 to 1000000"))
		seen[model.ID] = true
	}
	return err
}
