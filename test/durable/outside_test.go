package durable_test

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/oharness/oharness-operator/test/fakemodel"
)

// point is a moment in a turn that can be seen from outside the harness.
type point struct {
	kind pointKind
	// key is that of the call, at a tool.
	key string
}

type pointKind string

const (
	modelAsked     pointKind = "model asked"
	summaryAsked   pointKind = "summary asked"
	midStream      pointKind = "mid-stream"
	toolEntered    pointKind = "tool entered"
	toolLeft       pointKind = "tool left"
	turnSent       pointKind = "turn sent"
	turnAccepted   pointKind = "turn accepted"
	answerSent     pointKind = "answer sent"
	answerAccepted pointKind = "answer accepted"
)

// pointFunc is told of each point, and holds the step up until it returns. ctx ends when the harness has gone.
type pointFunc func(ctx context.Context, at point)

// outside is the model, and the service behind the tools. It outlives the harness's processes.
type outside struct {
	model fakemodel.Server
	reach pointFunc

	mu   sync.Mutex
	runs map[string]int
}

// toolRuns returns how often a tool was entered with each key.
func (o *outside) toolRuns() map[string]int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return maps.Clone(o.runs)
}

func (o *outside) serveTool(w http.ResponseWriter, r *http.Request) {
	key := r.URL.Query().Get("key")
	size, _ := strconv.Atoi(r.URL.Query().Get("size")) // The module sends a number.
	o.mu.Lock()
	o.runs[key]++
	o.mu.Unlock()
	o.reach(r.Context(), point{toolEntered, key})

	result := "done " + key + strings.Repeat(".", size)
	w.Header().Set("Content-Type", "text/plain")
	w.Header().Set("Content-Length", strconv.Itoa(len(result)))
	_, _ = io.WriteString(w, result)
	_ = http.NewResponseController(w).Flush()
	o.reach(r.Context(), point{toolLeft, key})
}

func (o *outside) serveModel(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // The model passes over half a body.
	r.Body = io.NopCloser(bytes.NewReader(body))
	kind := modelAsked
	if bytes.Contains(body, []byte("Summary so far:")) {
		kind = summaryAsked
	}
	o.reach(r.Context(), point{kind: kind})
	o.model.ServeHTTP(&splitStream{ResponseWriter: w, between: func() {
		_ = http.NewResponseController(w).Flush()
		o.reach(r.Context(), point{kind: midStream})
	}}, r)
}

// splitStream calls a function between the first event of a stream and the second.
type splitStream struct {
	http.ResponseWriter
	between func()
	writes  int
}

func (s *splitStream) Write(event []byte) (int, error) {
	s.writes++
	if s.writes == 2 {
		s.between()
	}
	return s.ResponseWriter.Write(event)
}
