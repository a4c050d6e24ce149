package openai

import (
	"bytes"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/oharness/oharness-operator/harness/internal/protocol"
)

// stream is one streamed reply. It sends nothing before it has to, so that a turn which fails at once gets a status.
type stream struct {
	w         http.ResponseWriter
	control   *http.ResponseController
	head      completion
	withUsage bool

	// mu keeps a keep-alive out of the middle of a chunk.
	mu      sync.Mutex
	begun   bool
	pending bytes.Buffer
}

func newStream(w http.ResponseWriter, head completion, withUsage bool) *stream {
	return &stream{w: w, control: http.NewResponseController(w), head: head, withUsage: withUsage}
}

func (s *stream) send(text string) error {
	if text == "" {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.begin()
	s.addText(text)
	return s.flush()
}

// finish ends the reply, after the keep-alives have stopped.
func (s *stream) finish(rest string, ended answer) {
	s.begin()
	if rest != "" {
		s.addText(rest)
	}
	addData(&s.pending, s.head.chunk(choice{Delta: &message{}, FinishReason: &ended.finishReason}))
	if s.withUsage {
		last := s.head.chunk()
		last.Usage = ended.usage
		addData(&s.pending, last)
	}
	s.pending.WriteString("data: [DONE]\n\n")
	_ = s.write() // The client has gone, and cannot be told.
}

// fail is the other end. It returns the cause if the reply has not begun.
func (s *stream) fail(cause error) error {
	if !s.begun {
		return cause
	}
	body, _ := describeError(http.Header{}, cause)
	addData(&s.pending, body)
	_ = s.write() // The client has gone, and cannot be told.
	return nil
}

// keepAlive writes a comment. If that fails, the request's context ends, and with it the turn.
func (s *stream) keepAlive() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.begin()
	s.pending.WriteString(": keep-alive\n\n")
	_ = s.flush()
}

func (s *stream) begin() {
	if s.begun {
		return
	}
	s.begun = true
	s.w.Header().Set("Content-Type", "text/event-stream")
	s.w.Header().Set("X-Accel-Buffering", "no")
	addData(&s.pending, s.head.chunk(choice{Delta: &message{Role: assistant}}))
}

func (s *stream) addText(text string) {
	addData(&s.pending, s.head.chunk(choice{Delta: &message{Content: text}}))
}

func addData[T completion | errorReply](to *bytes.Buffer, value T) {
	to.WriteString("data: ")
	_ = json.NewEncoder(to).Encode(value) // Strings and numbers always encode.
	to.WriteByte('\n')
}

func (s *stream) write() error {
	protocol.BoundWrite(s.control)
	_, err := s.pending.WriteTo(s.w)
	s.pending.Reset()
	return err
}

func (s *stream) flush() error {
	if err := s.write(); err != nil {
		return err
	}
	return s.control.Flush()
}
