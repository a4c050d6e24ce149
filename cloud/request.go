package cloud

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"golang.org/x/time/rate"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/internal/document"
)

const (
	// maxBody leaves room for the largest memory with every byte escaped.
	maxBody = 8 << 20
	// peopleRateFactor is how many users' worth of requests all the people of one login may send. Without it, a login
	// could lift its limit by making up names.
	peopleRateFactor = 100
)

// handle adds a route for logins, and its counterpart for their people.
func handle[Request, Reply any](
	g *Gateway,
	mux *http.ServeMux,
	path string,
	serve func(context.Context, caller, Request) (Reply, error),
) {
	handleFor(g, mux, path, identifyLogin, serve)
	handleFor(g, mux, wire.PersonPath(path), g.identifyPerson, serve)
}

// handleFor adds a route, behind the token check and the rate limit.
func handleFor[Request, Reply any](
	g *Gateway,
	mux *http.ServeMux,
	path string,
	identify identifyFunc,
	serve func(context.Context, caller, Request) (Reply, error),
) {
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		var request Request
		var reply Reply
		who, err := g.admit(r, identify)
		if err == nil {
			err = decode(w, r, &request)
		}
		if err == nil {
			reply, err = serve(r.Context(), who, request)
		}
		if err == nil {
			g.requests.WithLabelValues(path, "ok").Inc()
			writeJSON(w, http.StatusOK, reply)
			return
		}
		failure := classifyError(err)
		g.requests.WithLabelValues(path, string(failure.Code)).Inc()
		if statusByCode[failure.Code] >= http.StatusInternalServerError {
			g.log.Warn("request failed", "route", path, "user", who.user, "code", failure.Code, "cause", err.Error())
		}
		writeError(w, failure)
	})
}

func (g *Gateway) admit(r *http.Request, identify identifyFunc) (caller, error) {
	login, err := g.verifier.verify(r)
	if err != nil {
		return login, err
	}
	who, err := identify(r, login)
	if err != nil {
		return who, err
	}
	allowed := g.limiter(who.user, g.options.RequestsPerMinute).Allow()
	if allowed && who.person != "" { // No user id has a space.
		allowed = g.limiter("people of "+login.user, peopleRateFactor*g.options.RequestsPerMinute).Allow()
	}
	if !allowed {
		return who, refusal(wire.CodeRateLimited, "too many requests; try again shortly")
	}
	return who, nil
}

func (g *Gateway) limiter(key string, perMinute int) *rate.Limiter {
	if known, ok := g.limits.Get(key); ok {
		return known
	}
	limit := rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
	if other, raced, _ := g.limits.PeekOrAdd(key, limit); raced {
		return other
	}
	return limit
}

// decode is strict, so a user id in a body is an error and never an instruction.
func decode[T any](w http.ResponseWriter, r *http.Request, into *T) error {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refusal(wire.CodeTooLarge, "a request has at most %d bytes", maxBody)
	}
	data = bytes.TrimSpace(document.Text(data))
	if err != nil || !json.Valid(data) || data[0] != '{' {
		return refusal(wire.CodeInvalidRequest, "the body must be one JSON object")
	}
	if fault := document.Decode(data, into); fault != nil {
		return refusal(wire.CodeInvalidRequest, "in the body, %v", fault)
	}
	return nil
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client has gone.
}
