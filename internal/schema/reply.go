package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"

	"github.com/oharness/oharness-operator/internal/lazy"
)

var (
	// leadingThoughts is reasoning that a server has left in the reply.
	leadingThoughts = lazy.Regexp(`(?s)^\s*<think(ing)?>.*?</think(ing)?>`)
	fencedBlock     = lazy.Regexp("(?ms)```[A-Za-z0-9]*[ \t]*\r?\n(.*?)```[ \t]*\r?$")
	// startInProse takes no bracket within a line for a list of values, since that is how links and footnotes begin.
	startInProse = lazy.Regexp(`(?m)\{|\[\s*\{|^[ \t]*\[`)
)

// findJSON returns the one JSON value of a reply: all of it, a fenced block, or an object or list amid prose. It never
// chooses between several, and never takes a part of a broken one.
func findJSON(reply string) (json.RawMessage, error) {
	reply = leadingThoughts().ReplaceAllString(reply, "")
	if whole, ok := asJSON(strings.Trim(strings.TrimSpace(reply), "`")); ok {
		return whole, nil
	}
	var blocks []string
	for _, match := range fencedBlock().FindAllStringSubmatch(reply, -1) {
		block := strings.TrimSpace(match[1])
		if _, ok := asJSON(block); ok || strings.HasPrefix(block, "{") || strings.HasPrefix(block, "[") {
			blocks = append(blocks, block)
		}
	}
	blocks = slices.Compact(blocks)
	if len(blocks) > 1 {
		return nil, errors.New("the reply has several blocks of JSON, and must have one")
	}
	if len(blocks) == 1 {
		return parseJSON(blocks[0])
	}
	return findInProse(reply)
}

func findInProse(reply string) (json.RawMessage, error) {
	start := startInProse().FindStringIndex(reply)
	if start == nil {
		return nil, errors.New("the reply has no JSON")
	}
	span := strings.TrimSpace(reply[start[0]:])
	closing := "}"
	if span[0] == '[' {
		closing = "]"
	}
	if end := strings.LastIndex(span, closing); end >= 0 {
		span = span[:end+1]
	}
	return parseJSON(span)
}

func parseJSON(text string) (json.RawMessage, error) {
	if found, ok := asJSON(text); ok {
		return found, nil
	}
	return nil, fmt.Errorf("the reply is not one valid JSON value: %w", json.Unmarshal([]byte(text), new(any)))
}

// asJSON forgives comments and trailing commas.
func asJSON(text string) (json.RawMessage, bool) {
	data := jsonc.ToJSON([]byte(strings.TrimSpace(text)))
	return data, json.Valid(data)
}
