package provider

import (
	"bytes"
	"slices"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/lrucache"
)

const (
	memoBytes = 8 << 20
	// messageOverhead is about what a kept message takes beside its text.
	messageOverhead = 200
)

// Conversation is a list of messages in the form of one API.
type Conversation interface {
	Add(plugin.Message) error
}

// Memo encodes each message of a session once. A request repeats all the earlier ones, so a long session would otherwise
// spend its time encoding.
type Memo[C Conversation] struct {
	recent *lrucache.Cache[encoded[C]]
}

type encoded[C Conversation] struct {
	conversation C
	basis        string
	messages     []plugin.Message
}

// NewMemo returns an empty memo.
func NewMemo[C Conversation]() Memo[C] { return Memo[C]{lrucache.New[encoded[C]](memoBytes)} }

// Body returns what wrap makes of a request's conversation, which wrap must not keep. It goes on from the session's last
// request if that had the same basis and its messages are the first of these, and else from empty. The basis stands for
// whatever else the form of the messages depends on.
func (m Memo[C]) Body(request plugin.ModelRequest, basis string, empty C, wrap func(C) []byte) ([]byte, error) {
	kept, ok := m.recent.Take(request.SessionID)
	n := min(len(kept.messages), len(request.Messages))
	if !ok || kept.basis != basis || !slices.EqualFunc(kept.messages, request.Messages[:n], sameMessage) {
		kept = encoded[C]{conversation: empty, basis: basis}
	}
	for _, message := range request.Messages[len(kept.messages):] {
		if err := kept.conversation.Add(message); err != nil {
			return nil, err
		}
		message.Calls, message.Results = slices.Clone(message.Calls), slices.Clone(message.Results) // They are the caller's.
		kept.messages = append(kept.messages, message)
	}
	body := wrap(kept.conversation)
	m.recent.Put(request.SessionID, kept, 2*len(body)+messageOverhead*len(kept.messages))
	return body, nil
}

// sameMessage is quick for a message that the engine has kept, whose strings are the very same.
func sameMessage(a, b plugin.Message) bool {
	sameCall := func(a, b plugin.ToolCall) bool {
		return a.ID == b.ID && a.Name == b.Name && bytes.Equal(a.Input, b.Input)
	}
	return a.Role == b.Role && a.Text == b.Text && bytes.Equal(a.Native, b.Native) && slices.Equal(a.Results, b.Results) && slices.EqualFunc(a.Calls, b.Calls, sameCall)
}
