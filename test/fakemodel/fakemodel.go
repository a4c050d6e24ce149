// Package fakemodel is a model server that speaks the wire formats of Chat Completions, of Responses and of Anthropic's
// Messages, and is as strict as the real ones about a conversation's shape, tools' schemas and replayed reasoning.
//
// A prompt is a script:
//
//	/call TOOL JSON   makes that call, one after another, and the reply is then the results; TOOL may be in quotes
//	/find PATTERN     puts the prompt's first match of that regular expression in place of $FOUND in later calls
//	/sleep DURATION   delays the first answer
//	/say TEXT         replies with that text, in place of the results
//	/key              replies with the last four characters of the API key
//	/think            precedes each answer with reasoning that is valid under this API key alone
//	/remember         has a summary of the conversation keep the calls that are yet to be made, and nothing else
//	/refuse           has the model refuse, for as long as the prompt is anywhere in the conversation
package fakemodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// Server serves any path that ends in /chat/completions, /responses or /messages, and the routes of /models.
type Server struct {
	// DiscardRequests is for a server that runs too long to keep every body.
	DiscardRequests bool

	mu       sync.Mutex
	requests []string
	refusals []string
	// phased holds the texts that were given with a phase.
	phased map[string]bool
}

// Requests returns the bodies so far.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Refusals returns why requests were malformed.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

// format is one API. Its reader refuses what only that API refuses.
type format struct {
	read  func(body []byte, key string) ([]message, error)
	write func(w io.Writer, reply answer, promptTokens int)
}

// message is a message of any format.
type message struct {
	role, text string
	// calls and answers are the ids of the calls that it makes and answers, and results has the text of each answer.
	calls, answers, results []string
	// refused marks a prompt that the model refuses.
	refused bool
}

func (s *Server) formatOf(path string) format {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return format{readMessages, writeMessages}
	case strings.HasSuffix(path, "/responses"):
		return format{s.readResponses, s.writeResponses}
	default:
		return format{readChat, writeChat}
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // Half a body does not parse.
	api := s.formatOf(r.URL.Path)
	key := cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("Authorization"))
	if serveAccount(w, r, key) {
		return
	}
	messages, err := api.read(body, key)
	if err == nil {
		err = checkConversation(messages)
	}
	s.mu.Lock()
	if !s.DiscardRequests {
		s.requests = append(s.requests, string(body))
	}
	if err != nil && json.Valid(body) {
		s.refusals = append(s.refusals, err.Error())
	}
	s.mu.Unlock()
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprintf(w, `{"error": {"type": "invalid_request_error", "message": %s}}`, quote(err.Error()))
		return
	}
	reply, delay := runScript(messages, key)
	select {
	case <-time.After(delay):
		w.Header().Set("Content-Type", "text/event-stream")
		api.write(w, reply, len(body)/4)
	case <-r.Context().Done():
	}
}

func checkConversation(messages []message) error {
	if len(messages) == 0 || messages[0].role != "user" || messages[len(messages)-1].role == "assistant" {
		return errors.New("the conversation must begin with the user and not end with the assistant")
	}
	var open []string
	seen := map[string]bool{}
	for i, m := range messages {
		for _, id := range m.answers {
			if !slices.Contains(open, id) {
				return fmt.Errorf("message %d has a result without a call", i)
			}
			open = slices.DeleteFunc(open, func(other string) bool { return other == id })
		}
		if len(open) > 0 && (m.role != "tool" || i == len(messages)-1) {
			return fmt.Errorf("a call before message %d has no result", i)
		}
		if strings.TrimSpace(m.text) == "" && len(m.calls)+len(m.answers) == 0 || slices.Contains(m.results, "") {
			return fmt.Errorf("message %d is empty", i)
		}
		for _, id := range m.calls {
			if seen[id] || id == "" {
				return fmt.Errorf("message %d has a call without an id of its own", i)
			}
			seen[id] = true
			open = append(open, id)
		}
	}
	return nil
}

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

func checkToolName(name string, maxLength int) error {
	if !toolName.MatchString(name) || len(name) > maxLength {
		return fmt.Errorf("the tool name %q does not match the pattern %s, or is too long", name, toolName)
	}
	return nil
}

// eventWriter returns a function that writes a named event, whose other fields each follow a comma.
func eventWriter(w io.Writer) func(kind, fields string, args ...any) {
	return func(kind, fields string, args ...any) {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fmt.Sprintf(fields, args...))
	}
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return quoted
}
