package modelanthropic

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

const (
	blockText     = "text"
	blockToolUse  = "tool_use"
	blockThinking = "thinking"
	blockRedacted = "redacted_thinking"
	roleUser      = "user"
)

type request struct {
	Model     string    `json:"model"`
	MaxTokens int       `json:"max_tokens"`
	System    []block   `json:"system,omitempty"`
	Tools     []tool    `json:"tools,omitempty"`
	Messages  []message `json:"messages"`
	Stream    bool      `json:"stream"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`

	// Thinking is a pointer because an empty one is valid, and must go back.
	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	ToolUseID string `json:"tool_use_id,omitempty"`
	Content   string `json:"content,omitempty"`
	IsError   bool   `json:"is_error,omitempty"`

	CacheControl *cacheControl `json:"cache_control,omitempty"`
}

type cacheControl struct {
	Type string `json:"type"`
}

// native keeps the blocks of a reply that has thinking, in order. A tool_use is a placeholder for the call at that
// position.
type native struct {
	// Prefix is a digest of the request that the reply answered. A thinking block is bound to all that came before it,
	// and the API refuses one whose prefix has changed, as it does with a new memory, a compaction or another tool.
	Prefix string  `json:"prefix"`
	Blocks []block `json:"blocks"`
}

// newRequest returns the request and its digest.
func newRequest(from plugin.ModelRequest, maxTokens int) (body request, prefix string) {
	body = request{Model: from.Model, MaxTokens: maxTokens, Stream: true}
	digest := sha256.New()
	note := func(parts ...string) {
		for _, part := range parts {
			_, _ = fmt.Fprint(digest, len(part), ":", part) // A hash takes every write.
		}
	}
	note(from.System)
	if strings.TrimSpace(from.System) != "" {
		body.System = []block{{Type: blockText, Text: from.System}}
	}
	for _, spec := range from.Tools {
		note(spec.Name, spec.Description, string(spec.InputSchema))
		body.Tools = append(body.Tools, tool(spec))
	}
	for _, next := range from.Messages {
		var kept native
		if json.Unmarshal(next.Native, &kept) != nil || kept.Prefix != hex.EncodeToString(digest.Sum(nil)) {
			kept.Blocks = nil
		}
		blocks := blocksOf(next, kept.Blocks)
		for _, b := range blocks {
			note(b.Type, b.Text, b.Signature, b.Data, b.ID, b.Name, string(b.Input), b.Content)
		}
		body.append(next.Role, blocks)
	}
	body.markForCache()
	return body, hex.EncodeToString(digest.Sum(nil))
}

var acceptedID = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`).MatchString

func blocksOf(from plugin.Message, blocks []block) []block {
	if blocks == nil {
		if from.Text != "" {
			blocks = []block{{Type: blockText, Text: from.Text}}
		}
		for range from.Calls {
			blocks = append(blocks, block{Type: blockToolUse})
		}
	}
	calls := from.Calls
	for i := range blocks {
		if b := &blocks[i]; b.Type == blockToolUse && len(calls) > 0 {
			b.ID, b.Name, b.Input, calls = provider.CallID(calls[0].ID, acceptedID), calls[0].Name, calls[0].Input, calls[1:]
		}
	}
	for _, result := range from.Results {
		blocks = append(blocks, block{
			Type: "tool_result", ToolUseID: provider.CallID(result.CallID, acceptedID), Content: result.Text, IsError: result.IsError,
		})
	}
	return blocks
}

// append adds blocks so that the roles alternate. Results are the user's.
func (r *request) append(from plugin.Role, blocks []block) {
	role := roleUser
	if from == plugin.RoleAssistant {
		role = "assistant"
	}
	if last := len(r.Messages) - 1; last >= 0 && r.Messages[last].Role == role {
		r.Messages[last].Content = append(r.Messages[last].Content, blocks...)
		return
	}
	r.Messages = append(r.Messages, message{role, blocks})
}

// markForCache marks the system prompt, the end of the conversation, and where it ended in the previous request: a
// marker looks back only 20 blocks, and one step with many calls can add more.
func (r *request) markForCache() {
	marker := &cacheControl{Type: "ephemeral"}
	if r.System != nil {
		r.System[0].CacheControl = marker
	}
	for _, i := range []int{len(r.Messages) - 1, len(r.Messages) - 3} {
		if i >= 0 {
			content := r.Messages[i].Content
			content[len(content)-1].CacheControl = marker
		}
	}
}
