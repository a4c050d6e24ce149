// Package fakemodel is a model server that speaks the wire formats of Chat Completions and of Anthropic's Messages, and
// is as strict as the real ones about the shape of a conversation.
//
// A prompt is a script. A line "/call TOOL JSON" makes that call, one after another, and the reply is then the results.
// "/sleep DURATION" delays the first answer, and "/key" replies with the last four characters of the API key.
package fakemodel

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Server serves any path that ends in /chat/completions or /messages.
type Server struct {
	mu       sync.Mutex
	requests []string
	refusals []string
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

// message is a message of either format.
type message struct {
	role, text     string
	calls, answers []string
	results        []string
}

// answer has a text or a call.
type answer struct {
	text, callID, tool, input string
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // Half a body does not parse.
	read, write := readChat, writeChat
	if strings.HasSuffix(r.URL.Path, "/messages") {
		read, write = readMessages, writeMessages
	}
	messages, err := read(body)
	if err == nil {
		err = check(messages)
	}
	s.mu.Lock()
	if s.requests = append(s.requests, string(body)); err != nil && json.Valid(body) {
		s.refusals = append(s.refusals, err.Error())
	}
	s.mu.Unlock()
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprintf(w, `{"error": {"type": "invalid_request_error", "message": %s}}`, quote(err.Error()))
		return
	}
	reply, delay := follow(messages, cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("Authorization")))
	select {
	case <-time.After(delay):
		w.Header().Set("Content-Type", "text/event-stream")
		write(w, reply, len(body)/4)
	case <-r.Context().Done():
	}
}

func check(messages []message) error {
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
			seen[id], open = true, append(open, id)
		}
	}
	return nil
}

func follow(messages []message, key string) (reply answer, delay time.Duration) {
	var prompt string
	var results []string
	for _, m := range messages {
		if results = append(results, m.results...); m.role == "user" && m.text != "" {
			prompt, results = m.text, nil
		}
	}
	reply.text = cmp.Or(strings.Join(results, "\n"), "You said: "+prompt)
	done := len(results)
	for line := range strings.Lines(prompt) {
		switch word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case word == "/sleep" && results == nil:
			delay, _ = time.ParseDuration(rest)
		case word == "/key":
			reply.text = key[max(len(key)-4, 0):]
		case word == "/call" && done > 0:
			done--
		case word == "/call":
			tool, input, _ := strings.Cut(rest, " ")
			return answer{callID: "call_" + rand.Text(), tool: tool, input: input}, delay
		}
	}
	return reply, delay
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return quoted
}
