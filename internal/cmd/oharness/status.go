package oharness

import (
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/oharness/oharness-operator/harness"
)

// maxStartWait is how long a request waits for a harness that is starting. It is below the kubelet's probe timeout of a
// second: a first probe that just misses the start would otherwise cost a whole period.
const maxStartWait = 900 * time.Millisecond

// status serves the status port, which needs no token. It answers from before the harness starts until after it has
// closed, and holds no secret.
type status struct {
	revision int64
	started  chan struct{}
	harness  *harness.Harness
}

func newStatus(revision int64) *status {
	return &status{revision: revision, started: make(chan struct{})}
}

func (s *status) setHarness(h *harness.Harness) {
	s.harness = h
	close(s.started)
}

func (s *status) handler() http.Handler {
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", ok)
	mux.HandleFunc("GET /readyz", s.afterStart(ok))
	mux.HandleFunc("GET /status", s.afterStart(func(w http.ResponseWriter, _ *http.Request) {
		current := s.harness.Report()
		current.Revision = s.revision
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(current) // The client has gone.
	}))
	mux.HandleFunc("GET /metrics", s.afterStart(func(w http.ResponseWriter, r *http.Request) {
		s.harness.MetricsHandler().ServeHTTP(w, r)
	}))
	return mux
}

func (s *status) afterStart(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-s.started:
			next(w, r)
		case <-time.After(maxStartWait):
			http.Error(w, "starting", http.StatusServiceUnavailable)
		}
	}
}
