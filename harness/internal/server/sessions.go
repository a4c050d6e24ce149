package server

import (
	"cmp"
	"net/http"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/service"
)

func (s *server) listSessions(w http.ResponseWriter, r *http.Request) error {
	limit, err := limitOf(r)
	if err != nil {
		return err
	}
	asked := r.URL.Query()
	query := service.SessionQuery{
		Cursor: asked.Get("cursor"), Limit: limit, Owner: asked.Get("owner"),
		Order: asked.Get("order"), Search: asked.Get("q"),
	}
	list, err := s.service.Sessions(r.Context(), query)
	return reply(w, http.StatusOK, list, err)
}

func (s *server) createSession(w http.ResponseWriter, r *http.Request) error {
	settings, err := readBody[api.SessionSettings](w, r)
	if err != nil {
		return err
	}
	session, err := s.service.CreateSession(r.Context(), settings)
	return reply(w, http.StatusCreated, session, err)
}

func (s *server) ensureSession(w http.ResponseWriter, r *http.Request) error {
	settings, err := readBody[api.SessionSettings](w, r)
	if err != nil {
		return err
	}
	session, isNew, err := s.service.EnsureSession(r.Context(), r.PathValue("id"), settings)
	if isNew {
		return reply(w, http.StatusCreated, session, err)
	}
	return reply(w, http.StatusOK, session, err)
}

func (s *server) getSession(w http.ResponseWriter, r *http.Request) error {
	session, err := s.service.Session(r.Context(), r.PathValue("id"))
	return reply(w, http.StatusOK, session, err)
}

func (s *server) updateSession(w http.ResponseWriter, r *http.Request) error {
	settings, err := readBody[api.SessionSettings](w, r)
	if err != nil {
		return err
	}
	session, err := s.service.UpdateSession(r.Context(), r.PathValue("id"), settings)
	return reply(w, http.StatusOK, session, err)
}

func (s *server) deleteSession(w http.ResponseWriter, r *http.Request) error {
	return replyEmpty(w, s.service.DeleteSession(r.Context(), r.PathValue("id")))
}

func (s *server) events(w http.ResponseWriter, r *http.Request) error {
	// A browser that reconnects repeats its URL, so the header is the newer of the two.
	after := cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("cursor"))
	if accepts(r, "application/json") && !accepts(r, eventStream) {
		limit, err := limitOf(r)
		if err != nil {
			return err
		}
		page, more, err := s.service.Events(r.Context(), r.PathValue("id"), after, limit)
		if err != nil {
			return err
		}
		return s.writeEventPage(r.Context(), w, page, more)
	}
	batches, err := s.service.Follow(r.Context(), r.PathValue("id"), after)
	if err != nil {
		return err
	}
	return s.stream(r.Context(), w, batches)
}
