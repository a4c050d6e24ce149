package server

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/service"
)

// maxWait is the longest that a reply is held for a turn.
const maxWait = 10 * time.Minute

func (s *server) cancel(w http.ResponseWriter, r *http.Request) error {
	return replyEmpty(w, s.service.Cancel(r.Context(), r.PathValue("id")))
}

func (s *server) startTurn(w http.ResponseWriter, r *http.Request) error {
	var run *service.Run
	err := s.acceptTurn(w, r, func(request api.TurnRequest) (err error) {
		run, err = s.service.StartTurn(r.Context(), r.PathValue("id"), request)
		return err
	})
	if err != nil {
		return err
	}
	if accepts(r, eventStream) {
		return s.stream(r.Context(), w, run.Batches(r.Context()))
	}
	outcome, err := run.Wait(r.Context())
	return reply(w, http.StatusOK, outcome, err)
}

func (s *server) submitTurn(w http.ResponseWriter, r *http.Request) error {
	wait, err := waitOf(r)
	if err != nil {
		return err
	}
	var turn api.Turn
	var isNew bool
	err = s.acceptTurn(w, r, func(request api.TurnRequest) (err error) {
		turn, isNew, err = s.service.Submit(r.Context(), r.PathValue("id"), r.PathValue("turnId"), request)
		return err
	})
	if err == nil && wait > 0 {
		turn, err = s.awaitTurn(r, turn.ID, wait)
	}
	if isNew {
		return reply(w, http.StatusAccepted, turn, err)
	}
	return reply(w, http.StatusOK, turn, err)
}

func (s *server) getTurn(w http.ResponseWriter, r *http.Request) error {
	wait, err := waitOf(r)
	if err != nil {
		return err
	}
	turn, err := s.awaitTurn(r, r.PathValue("turnId"), wait)
	return reply(w, http.StatusOK, turn, err)
}

func (s *server) awaitTurn(r *http.Request, turnID string, wait time.Duration) (api.Turn, error) {
	if wait == 0 {
		return s.service.Turn(r.Context(), r.PathValue("id"), turnID)
	}
	patience, stop := context.WithTimeout(r.Context(), wait)
	defer stop()
	return s.service.WaitTurn(r.Context(), r.PathValue("id"), turnID, patience.Done())
}

func (s *server) listTurns(w http.ResponseWriter, r *http.Request) error {
	query, err := turnQueryOf(r)
	if err != nil {
		return err
	}
	wait, err := waitOf(r)
	if err != nil {
		return err
	}
	if wait > 0 {
		patience, stop := context.WithTimeout(r.Context(), wait)
		defer stop()
		if err := s.service.WaitSession(r.Context(), r.PathValue("id"), patience.Done()); err != nil {
			return err
		}
	}
	list, err := s.service.Turns(r.Context(), r.PathValue("id"), query)
	return reply(w, http.StatusOK, list, err)
}

func (s *server) cancelTurn(w http.ResponseWriter, r *http.Request) error {
	turn, err := s.service.CancelTurn(r.Context(), r.PathValue("id"), r.PathValue("turnId"))
	return reply(w, http.StatusOK, turn, err)
}

func turnQueryOf(r *http.Request) (query service.TurnQuery, err error) {
	query.Cursor = r.URL.Query().Get("cursor")
	if text := r.URL.Query().Get("unfinished"); text != "" {
		query.Unfinished, err = strconv.ParseBool(text)
		if err != nil {
			return query, api.CodeInvalidRequest.Errorf("unfinished must be true or false")
		}
	}
	query.Limit, err = limitOf(r)
	return query, err
}

func waitOf(r *http.Request) (time.Duration, error) {
	text := r.URL.Query().Get("wait")
	if text == "" {
		return 0, nil
	}
	wait, err := time.ParseDuration(text)
	if err != nil || wait < 0 || wait > maxWait {
		return 0, api.CodeInvalidRequest.Errorf("wait must be a duration, such as 30s, of at most %s", maxWait)
	}
	return wait, nil
}
