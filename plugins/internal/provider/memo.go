package provider

import (
	"bytes"
	"slices"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/lrucache"
)

const (
	memoBytes = 8 << 20
	// messageOverhead is about how many bytes a cached message takes in addition to its text.
	messageOverhead = 200
)

// Conversation is a list of messages in the form of one API.
type Conversation interface {
	Add(plugin.Message) error
}

// Memo encodes each message of a session once. A request repeats all the earlier ones, so a long session would
// otherwise spend its time encoding.
type Memo[C Conversation] struct {
	bySession *lrucache.Cache[encoded[C]]
}

// encoded is a conversation, with what it was made from.
type encoded[C Conversation] struct {
	conversation C
	key          string
	messages     []plugin.Message
}

// NewMemo returns an empty memo.
func NewMemo[C Conversation]() Memo[C] { return Memo[C]{lrucache.New[encoded[C]](memoBytes)} }

// Body returns what wrap makes of a request's conversation, which wrap must not keep. It extends the conversation of
// the session's last request if that had the same key and its messages are the first of these. Otherwise it starts
// from empty. The key covers whatever else the form of the messages depends on.
func (m Memo[C]) Body(request plugin.ModelRequest, key string, empty C, wrap func(C) []byte) ([]byte, error) {
	cached, ok := m.bySession.Take(request.SessionID)
	if !ok || cached.key != key || !hasPrefix(request.Messages, cached.messages) {
		cached = encoded[C]{conversation: empty, key: key}
	}
	for _, message := range request.Messages[len(cached.messages):] {
		if err := cached.conversation.Add(message); err != nil {
			return nil, err
		}
		// The caller may change its slices later.
		message.Calls = slices.Clone(message.Calls)
		message.Results = slices.Clone(message.Results)
		message.Images = slices.Clone(message.Images)
		cached.messages = append(cached.messages, message)
	}
	body := wrap(cached.conversation)
	m.bySession.Put(request.SessionID, cached, 2*len(body)+messageOverhead*len(cached.messages))
	return body, nil
}

func hasPrefix(messages, prefix []plugin.Message) bool {
	return len(messages) >= len(prefix) && slices.EqualFunc(messages[:len(prefix)], prefix, sameMessage)
}

// sameMessage is quick for a message that the engine has cached, because its strings then share their memory.
func sameMessage(a, b plugin.Message) bool {
	return a.Role == b.Role && a.Text == b.Text && bytes.Equal(a.Native, b.Native) &&
		slices.Equal(a.Results, b.Results) && slices.EqualFunc(a.Calls, b.Calls, sameCall) &&
		slices.EqualFunc(a.Images, b.Images, sameImage)
}

func sameImage(a, b plugin.Image) bool { return a.CallID == b.CallID && bytes.Equal(a.Data, b.Data) }

func sameCall(a, b plugin.ToolCall) bool {
	return a.ID == b.ID && a.Name == b.Name && bytes.Equal(a.Input, b.Input)
}
