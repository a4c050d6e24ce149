package modelanthropic

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"regexp"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

// conversation holds the messages of a request as JSON. The last is left open, since the roles must alternate and so more
// blocks may join it.
type conversation struct {
	json []byte
	role string
	// ends has, for each message, the place of the brace that closes its last block.
	ends []int
	// digest covers the request up to here.
	digest  hash.Hash
	schemas toolSchemas
}

func (c *conversation) note(parts ...string) {
	for _, part := range parts {
		_, _ = fmt.Fprint(c.digest, len(part), ":", part) // A hash takes every write.
	}
}

func (c *conversation) prefix() string { return hex.EncodeToString(c.digest.Sum(nil)) }

func (c *conversation) Add(next plugin.Message) error {
	var kept native
	if json.Unmarshal(next.Native, &kept) != nil || kept.Prefix != c.prefix() {
		kept.Blocks = nil
	}
	role := "user" // Results are the user's too.
	if next.Role == plugin.RoleAssistant {
		role = "assistant"
	}
	for _, b := range blocksOf(next, kept.Blocks) {
		b.Input = renameKeys(b.Input, c.schemas[b.Name].aliases)
		c.note(b.Type, b.Text, b.Signature, b.Data, b.ID, b.Name, string(b.Input), b.Content)
		data, err := json.Marshal(b)
		if err != nil {
			return err
		}
		lead := ","
		if role != c.role {
			if lead = `{"role":"` + role + `","content":[`; c.role != "" {
				lead = "]}," + lead
			}
			c.role, c.ends = role, append(c.ends, 0)
		}
		c.json = append(append(c.json, lead...), data...)
		c.ends[len(c.ends)-1] = len(c.json) - 1
	}
	return nil
}

// after returns an object's fields and then the messages. It marks for the cache the end of the conversation, and where it
// ended in the previous request: a marker looks back only 20 blocks, and one step with many calls can add more.
func (c *conversation) after(fields []byte) []byte {
	parts, from := [][]byte{fields[:len(fields)-1], []byte(`,"messages":[`)}, 0
	for _, i := range []int{len(c.ends) - 3, len(c.ends) - 1} {
		if i >= 0 {
			parts, from = append(parts, c.json[from:c.ends[i]], []byte(`,"cache_control":{"type":"ephemeral"}`)), c.ends[i]
		}
	}
	if len(c.ends) > 0 {
		parts = append(parts, []byte("}]}"))
	}
	return slices.Concat(append(parts, []byte("]}"))...)
}

var acceptedID = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`).MatchString

func blocksOf(from plugin.Message, blocks []block) []block {
	if blocks == nil {
		if strings.TrimSpace(from.Text) != "" { // The API refuses a blank block.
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
