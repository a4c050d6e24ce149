// Package sandbox is the command server and its client. The server runs in a container that holds nothing of the
// harness's, and does there what the harness asks. The client trusts no reply, since a command can replace the server.
package sandbox

import (
	"crypto/subtle"
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/oharness/oharness-operator/internal/document"
)

// Options configure a [Server].
type Options struct {
	// Dir holds a folder for each session, and the commands' home.
	Dir string
	// TokenFile holds the token that each request must bear. It is read each time, so that it can be rotated. It is
	// empty for a server on a Unix socket, which only the harness can open.
	TokenFile string
	Log       *slog.Logger
}

// Server answers one harness.
type Server struct {
	Options

	routes *http.ServeMux

	commands *commands
	programs sync.WaitGroup
	children children
	memory   *memory
	git      *gitRelay
	// reaps says that orphans become children of this process.
	reaps bool
	// lastStop is a sentence on how the server before this one ended, if that was unusual.
	lastStop string

	replacingSkill sync.Mutex
}

// NewServer returns a server that is ready to answer.
func NewServer(options Options) *Server {
	s := &Server{Options: options, routes: http.NewServeMux(), commands: newCommands(), memory: ownMemory()}
	s.routeCommands()
	s.routes.HandleFunc("DELETE /v1/sessions/{session}", s.serveDeleteSession)
	s.routes.HandleFunc("PUT /v1/sessions/{session}/skills/{name}", s.servePutSkill)
	s.routeFiles()
	s.routePrograms()
	s.routeGit()
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == HealthPath {
		return
	}
	if !s.admits(r) {
		refuse(w, http.StatusUnauthorized, "the sandbox does not take this token")
		return
	}
	s.routes.ServeHTTP(w, r)
}

func (s *Server) admits(r *http.Request) bool {
	if s.TokenFile == "" {
		return true
	}
	wanted, err := document.ReadToken(s.TokenFile)
	if err != nil {
		s.Log.Error("cannot read the token", "error", err.Error())
		return false
	}
	given, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return subtle.ConstantTimeCompare([]byte(given), []byte(wanted)) == 1
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // A client that has gone needs no reply.
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, Refusal{Message: message})
}
