package fakemodel

import (
	"fmt"
	"net/http"
	"strings"
)

// serveAccount answers what depends on the key and the model alone, and reports whether it did. Every key and model
// exists, but for these:
//
//	a key with "wrong"        is refused
//	a key with "restricted"   may call models, and may not read them
//	a model with "absent"     cannot be read, because it does not exist
func serveAccount(w http.ResponseWriter, r *http.Request, key string) bool {
	fail := func(status int, code, message string) {
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"error": {"code": %q, "message": %s}}`, code, quote(message))
	}
	_, model, byID := strings.Cut(r.URL.Path, "/models/")
	switch {
	case strings.Contains(key, "wrong"):
		fail(http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided: "+key)
	case r.Method != http.MethodGet:
		return false
	case strings.Contains(key, "restricted"):
		fail(http.StatusUnauthorized, "", "You have insufficient permissions. Missing scopes: api.model.read.")
	case strings.Contains(model, "absent"):
		fail(http.StatusNotFound, "model_not_found", "The model '"+model+"' does not exist")
	case byID:
		_, _ = fmt.Fprintf(w, `{"id": %s, "object": "model"}`, quote(model))
	default:
		_, _ = fmt.Fprint(w, `{"object": "list", "data": [{"id": "fake", "object": "model"}]}`)
	}
	return true
}

// CallsOnly gives model calls to a handler, and answers as a server that has no route for its models.
func CallsOnly(calls http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			http.NotFound(w, r)
			return
		}
		calls(w, r)
	})
}
