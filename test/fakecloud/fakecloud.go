// Package fakecloud is the token services and model gateways of Azure, AWS and Google Cloud, after their API
// references. It uses none of the clouds' libraries. The models behind it are those of package fakemodel.
package fakecloud

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/test/fakemodel"
)

// What the clouds know of their one customer.
const (
	// PodToken stands for the ServiceAccount token that a cluster projects into a pod.
	PodToken = "projected-pod-token"
	APIKey   = "cloud-api-key-0123"

	Region  = "north-1"
	Project = "acme"
)

// Server is all three clouds.
type Server struct {
	Models fakemodel.Server
	// Lifetime is what a token is said to have. It lasts until Expire is called, so that no test depends on a clock.
	Lifetime time.Duration
	// Exception, if set, ends each of Bedrock's streams after its first event.
	Exception Exception

	mux       http.ServeMux
	googleKey *rsa.PublicKey

	mu sync.Mutex
	// valid holds what each token is for.
	valid           map[string]string
	issued, refused int
	fault           http.Handler
}

// New returns clouds whose tokens last for an hour.
func New() *Server {
	s := &Server{Lifetime: time.Hour, valid: map[string]string{}}
	s.routeAzure()
	s.routeAWS()
	s.routeGoogle()
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Expire ends all tokens that have been issued.
func (s *Server) Expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.valid)
}

// Issued counts the tokens.
func (s *Server) Issued() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.issued
}

// Refused counts the model calls whose token was not valid.
func (s *Server) Refused() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refused
}

// BreakSignIn has a handler answer in the place of the token services. Nil mends them.
func (s *Server) BreakSignIn(fault http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

func (s *Server) handleSignIn(pattern string, handler http.HandlerFunc) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		fault := s.fault
		s.mu.Unlock()
		if fault != nil {
			fault.ServeHTTP(w, r)
		} else {
			handler(w, r)
		}
	})
}

func (s *Server) issue(purpose string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := rand.Text()
	s.valid[token] = purpose
	s.issued++
	return token
}

func (s *Server) accepts(token, purpose string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.valid[token] != purpose {
		s.refused++
	}
	return s.valid[token] == purpose
}

func (s *Server) acceptsBearer(r *http.Request, purpose string) bool {
	token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return isBearer && s.accepts(token, purpose)
}

func (s *Server) writeToken(w http.ResponseWriter, purpose string) {
	writeJSON(w, http.StatusOK, object{
		"access_token": s.issue(purpose), "token_type": "Bearer", "expires_in": int(s.Lifetime.Seconds()),
	})
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, value object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // The client may have gone.
}

// refuse quotes the request's credentials, as a careless server might.
func refuse(w http.ResponseWriter, r *http.Request, status int, reason string) {
	message := fmt.Sprint(reason, ": ", r.Header.Get("Authorization"), r.Header.Get("X-Amz-Security-Token"), r.PostForm)
	writeJSON(w, status, object{"message": message})
}

// readBody leaves the body to be read again.
func readBody(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body) // Half a body does not parse.
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

func fieldsOf(r *http.Request) (fields object) {
	_ = json.Unmarshal(readBody(r), &fields) // The model refuses what does not parse.
	return fields
}

// askModel passes a request on under the gateway's own key, so that reasoning outlasts a token.
func (s *Server) askModel(r *http.Request, path string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	s.Models.ServeHTTP(answer, httptest.NewRequestWithContext(r.Context(), http.MethodPost, path, r.Body))
	return answer
}

func (s *Server) relay(w http.ResponseWriter, r *http.Request, path string) {
	answer := s.askModel(r, path)
	w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}
