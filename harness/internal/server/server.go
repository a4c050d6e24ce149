// Package server is the HTTP API of a harness. docs/openapi.yaml describes it, and a test holds the two together.
package server

import (
	"net/http"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
	"github.com/oharness/oharness-operator/harness/internal/service"
	"github.com/oharness/oharness-operator/harness/internal/traceparent"
	"github.com/oharness/oharness-operator/harness/internal/web"
)

type server struct {
	service     *service.Service
	describe    func() api.Context
	guard       *guard
	largeEvents *largeEvents
}

// endpoint serves a request, or returns the error to answer it with.
type endpoint func(http.ResponseWriter, *http.Request) error

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := e(w, r); err != nil {
		writeError(w, err)
	}
}

type route struct {
	method, path string
	serve        endpoint
}

func (s *server) routes() []route {
	return []route{
		{http.MethodGet, "/v1/sessions", s.listSessions},
		{http.MethodPost, "/v1/sessions", s.createSession},
		{http.MethodGet, "/v1/sessions/{id}", s.getSession},
		{http.MethodPut, "/v1/sessions/{id}", s.ensureSession},
		{http.MethodPatch, "/v1/sessions/{id}", s.updateSession},
		{http.MethodDelete, "/v1/sessions/{id}", s.deleteSession},
		{http.MethodPost, "/v1/sessions/{id}/turns", s.startTurn},
		{http.MethodGet, "/v1/sessions/{id}/turns", s.listTurns},
		{http.MethodPut, "/v1/sessions/{id}/turns/{turnId}", s.submitTurn},
		{http.MethodGet, "/v1/sessions/{id}/turns/{turnId}", s.getTurn},
		{http.MethodPost, "/v1/sessions/{id}/turns/{turnId}/cancel", s.cancelTurn},
		{http.MethodGet, "/v1/sessions/{id}/attachments/{attachmentId}", s.getAttachment},
		{http.MethodGet, "/v1/sessions/{id}/events", s.events},
		{http.MethodGet, "/v1/sessions/{id}/history", s.history},
		{http.MethodPost, "/v1/sessions/{id}/cancel", s.cancel},
		{http.MethodGet, "/v1/interactions", s.listInteractions},
		{http.MethodPost, "/v1/interactions/{id}", s.answer},
		{http.MethodGet, "/v1/me", describeCaller},
		{http.MethodGet, "/v1/context", s.context},
		{http.MethodGet, "/v1/models", s.listModels},
		{http.MethodGet, "/v1/usage", s.usage},
		{http.MethodGet, "/v1/pages", s.listPages},
		{http.MethodGet, "/v1/pages/{id}", s.readPage},
		{http.MethodPost, "/v1/pages/{id}", s.actOnPage},
		{http.MethodPost, "/v1/tickets", s.guard.issueTicket},
	}
}

// New returns the API, the web chat and the routes of the adapters.
func New(turns *service.Service, describe func() api.Context, access Access, adapted []protocol.Route) http.Handler {
	s := &server{service: turns, describe: describe, guard: newGuard(access), largeEvents: newLargeEvents(turns)}
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, route := range s.routes() {
		mux.Handle(route.method+" "+route.path, s.logInternalErrors(route.serve))
		methods[route.path] = append(methods[route.path], route.method)
	}
	// The mux would refuse these by itself, but not in JSON.
	for path, allowed := range methods {
		mux.Handle(path, endpoint(func(w http.ResponseWriter, _ *http.Request) error {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			return api.CodeMethodNotAllowed.Errorf("this route takes %s", strings.Join(allowed, ", "))
		}))
	}
	mux.Handle("/", endpoint(func(http.ResponseWriter, *http.Request) error {
		return api.CodeNotFound.Errorf("there is no such route")
	}))
	// The routes under /web/ belong to the page, and are no part of the API.
	mux.Handle("POST /web/markdown", endpoint(renderMarkdown))
	mux.Handle("GET /web/prompt", endpoint(s.previewPrompt))
	if access.Team != nil { // Unlike /v1/me, this tells the page of the token's holder that there is a team.
		mux.Handle("GET /web/caller", endpoint(describeCaller))
	}
	open := http.NewServeMux()
	open.Handle("/", s.guard.authenticated(mux))
	open.Handle("POST /web/login", endpoint(s.guard.login))
	s.guard.mountSignOn(open)
	for _, route := range adapted {
		open.Handle(route.Pattern, s.guard.adapted(route))
	}
	web.Mount(open, access.publicURL())
	return traceparent.Handler(s.guard.refuseForeignPages(open))
}

func (s *server) logInternalErrors(serve endpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		err := serve(w, r)
		protocol.LogInternalError(r.Context(), s.service.Log, r.Pattern, err)
		return err
	}
}

func (g *guard) adapted(route protocol.Route) http.Handler {
	if route.Public {
		return route.Handler
	}
	serve := g.authenticated(route.Handler)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := serve(w, r); err != nil {
			route.Refuse(w, err)
		}
	})
}
