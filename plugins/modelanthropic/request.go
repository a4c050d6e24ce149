package modelanthropic

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

const (
	blockText       = "text"
	blockToolUse    = "tool_use"
	blockToolResult = "tool_result"
	blockThinking   = "thinking"
	blockRedacted   = "redacted_thinking"
)

// request is all of a request but its messages.
type request struct {
	Model     string  `json:"model,omitempty"`
	Version   string  `json:"anthropic_version,omitempty"`
	MaxTokens int     `json:"max_tokens"`
	System    []block `json:"system,omitempty"`
	Tools     []tool  `json:"tools,omitempty"`
	Stream    bool    `json:"stream,omitempty"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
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
	// Content is a string, or a list of blocks.
	Content any  `json:"content,omitempty"`
	IsError bool `json:"is_error,omitempty"`

	Source *imageSource `json:"source,omitempty"`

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

// encode returns the body of a request, and its digest.
func (m messagesAPI) encode(
	at provider.Endpoint, from plugin.ModelRequest, schemas toolSchemas,
) (body []byte, prefix string, err error) {
	head := newRequest(at.Platform, from.Model)
	head.MaxTokens = cmp.Or(at.Model.MaxOutputTokens, m.maxTokens)
	empty := &conversation{digest: sha256.New(), schemas: schemas}
	empty.addToDigest(from.System)
	if strings.TrimSpace(from.System) != "" {
		head.System = []block{{Type: blockText, Text: from.System, CacheControl: &cacheControl{Type: "ephemeral"}}}
	}
	for _, spec := range from.Tools {
		spec.InputSchema = schemas[spec.Name].json
		empty.addToDigest(spec.Name, spec.Description, string(spec.InputSchema))
		head.Tools = append(head.Tools, tool(spec))
	}
	fields, err := at.Model.Encode(head)
	if err != nil {
		return nil, "", err
	}
	unthinkingFields := fields
	if at.Model.ThinkingBudget > 0 || bytes.Contains(at.Model.Body["thinking"], []byte(`"enabled"`)) {
		unthinkingFields, err = at.Model.Without("thinking").Encode(head)
	}
	if err != nil {
		return nil, "", err
	}
	body, err = m.memo.Body(from, empty.prefixDigest(), empty, func(c *conversation) []byte {
		prefix = c.prefixDigest()
		// With a budget for thinking, the API refuses a tool loop that began without it, as another model's does.
		if c.beganUnthought {
			return c.body(unthinkingFields)
		}
		return c.body(fields)
	})
	return body, prefix, err
}
