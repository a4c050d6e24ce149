package modelanthropic

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/lazy"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

// tailLength is how many messages at the end may still change. The last may get more blocks, since roles must
// alternate. It and the last but two, where the previous request ended, get a cache breakpoint: a breakpoint looks back
// only 20 blocks, and one step with many calls can add more.
const tailLength = 3

// conversation holds the messages of a request as JSON.
type conversation struct {
	// settled has the messages before the tail.
	settled provider.Elements
	tail    []message
	// digest covers the request up to here.
	digest  hash.Hash
	schemas toolSchemas
	// inToolLoop says that the assistant has spoken since the user last did, and beganUnthought that it did not think
	// first.
	inToolLoop, beganUnthought bool
}

// message holds the encoded blocks of one role. The last is apart, so that it can be given a cache breakpoint.
type message struct {
	role          string
	earlierBlocks provider.Elements
	lastBlock     []byte
}

func (m message) appendTo(list provider.Elements) provider.Elements {
	return list.AppendWithArray([]byte(`{"role":"`+m.role+`"}`), "content", m.earlierBlocks, m.lastBlock)
}

func (m message) withCacheBreakpoint() message {
	m.lastBlock = provider.WithField(m.lastBlock, "cache_control", []byte(`{"type":"ephemeral"}`))
	return m
}

func (c *conversation) addToDigest(parts ...string) {
	for _, part := range parts {
		_, _ = fmt.Fprint(c.digest, len(part), ":", part) // A hash takes every write.
	}
}

func (c *conversation) prefixDigest() string { return hex.EncodeToString(c.digest.Sum(nil)) }

func (c *conversation) Add(next plugin.Message) error {
	var stored native
	if err := json.Unmarshal(next.Native, &stored); err != nil || stored.Prefix != c.prefixDigest() {
		stored.Blocks = nil
	}
	role := "user" // Results are the user's too.
	if next.Role == plugin.RoleAssistant {
		role = "assistant"
	}
	for _, image := range next.Images {
		c.addToDigest(image.ID)
	}
	for _, b := range blocksOf(next, stored.Blocks) {
		c.trackToolLoop(role, b)
		b.Input = renameKeys(b.Input, c.schemas[b.Name].aliases)
		c.addToDigest(b.Type, b.Text, b.Signature, b.Data, b.ID, b.Name, string(b.Input), b.contentText())
		encoded, err := json.Marshal(b)
		if err != nil {
			return err
		}
		c.addBlock(role, encoded)
	}
	return nil
}

func (c *conversation) trackToolLoop(role string, b block) {
	switch {
	case role == "user" && b.Type == blockText:
		c.inToolLoop = false
		c.beganUnthought = false
	case role != "user" && !c.inToolLoop:
		c.inToolLoop = true
		c.beganUnthought = b.Type != blockThinking && b.Type != blockRedacted
	}
}

// addBlock extends the last message if that has the same role, and else begins another.
func (c *conversation) addBlock(role string, encoded []byte) {
	if len(c.tail) > 0 && c.tail[len(c.tail)-1].role == role {
		last := &c.tail[len(c.tail)-1]
		last.earlierBlocks = last.earlierBlocks.Append(last.lastBlock)
		last.lastBlock = encoded
		return
	}
	if len(c.tail) == tailLength {
		c.settled = c.tail[0].appendTo(c.settled)
		c.tail = slices.Delete(c.tail, 0, 1)
	}
	c.tail = append(c.tail, message{role: role, lastBlock: encoded})
}

// body returns a request with the fields of head, and then the messages.
func (c *conversation) body(head []byte) []byte {
	var tail provider.Elements
	for i, m := range c.tail {
		if fromEnd := len(c.tail) - i; fromEnd == 1 || fromEnd == tailLength {
			m = m.withCacheBreakpoint()
		}
		tail = m.appendTo(tail)
	}
	return provider.WithArray(head, "messages", c.settled, tail)
}

var acceptedID = lazy.Regexp(`^[a-zA-Z0-9_-]+$`)

// blocksOf returns the blocks of a message. It fills in the stored ones, or makes them if there are none.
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
			b.ID = provider.CallID(calls[0].ID, acceptedID().MatchString)
			b.Name = calls[0].Name
			b.Input = calls[0].Input
			calls = calls[1:]
		}
	}
	for _, result := range from.Results {
		blocks = append(blocks, block{
			Type: blockToolResult, ToolUseID: provider.CallID(result.CallID, acceptedID().MatchString),
			Content: resultContent(result, from.Images), IsError: result.IsError,
		})
	}
	return append(blocks, imageBlocks(from.Images, "")...)
}
