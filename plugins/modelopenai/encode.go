package modelopenai

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/recent"
)

const (
	recentBytes = 8 << 20
	// messageOverhead is about what a kept message takes beside its text.
	messageOverhead = 200
)

// encoder encodes each message of a session once. A request repeats all the earlier ones, so a long session would
// otherwise spend its time here.
type encoder[Item any] struct {
	// convert gives the items that a message becomes in an API.
	convert func(plugin.Message) []Item
	recent  *recent.Cache[encoded]
}

// encoded is a list of messages, with their items as JSON. Each item is preceded by a comma.
type encoded struct {
	messages []plugin.Message
	json     []byte
}

func newEncoder[Item any](convert func(plugin.Message) []Item) encoder[Item] {
	return encoder[Item]{convert, recent.New[encoded](recentBytes)}
}

// body returns the fields of head, and then a list that holds first and the request's messages.
func (e encoder[Item]) body(head any, list string, first []Item, request plugin.ModelRequest) ([]byte, error) {
	kept, _ := e.recent.Take(request.SessionID)
	if n := len(kept.messages); n > len(request.Messages) || !slices.EqualFunc(kept.messages, request.Messages[:n], sameMessage) {
		kept = encoded{}
	}
	fields, err := json.Marshal(head)
	for _, message := range request.Messages[len(kept.messages):] {
		message.Calls, message.Results = slices.Clone(message.Calls), slices.Clone(message.Results) // They are the caller's.
		if kept.messages = append(kept.messages, message); err == nil {
			kept.json, err = appendJSON(kept.json, e.convert(message))
		}
	}
	opening, failed := appendJSON(nil, first)
	if err != nil || failed != nil {
		return nil, errors.Join(err, failed)
	}
	body := slices.Concat(fields[:len(fields)-1], []byte(`,"`+list+`":`), opening, kept.json, []byte("]}"))
	body[len(fields)+len(list)+3] = '[' // It takes the place of the first item's comma.
	e.recent.Put(request.SessionID, kept, 2*len(kept.json)+messageOverhead*len(kept.messages))
	return body, nil
}

func appendJSON[Item any](to []byte, items []Item) ([]byte, error) {
	for _, item := range items {
		data, err := json.Marshal(item)
		if err != nil {
			return nil, err
		}
		to = append(append(to, ','), data...)
	}
	return to, nil
}

// sameMessage is quick for a message that the engine has kept, whose strings are the very same.
func sameMessage(a, b plugin.Message) bool {
	sameCall := func(a, b plugin.ToolCall) bool {
		return a.ID == b.ID && a.Name == b.Name && bytes.Equal(a.Input, b.Input)
	}
	return a.Role == b.Role && a.Text == b.Text && bytes.Equal(a.Native, b.Native) && slices.Equal(a.Results, b.Results) && slices.EqualFunc(a.Calls, b.Calls, sameCall)
}
