package server

import (
	"errors"
	"net/http"

	"github.com/oharness/oharness-operator/harness/api"
)

// logged logs the cause of an error for which the client gets only "internal". Whoever makes an [api.Error] has logged
// its cause already.
func (s *server) logged(serve endpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		err := serve(w, r)
		_, explained := errors.AsType[*api.Error](err)
		if err != nil && !explained && r.Context().Err() == nil {
			s.engine.Log.Error("request failed", "route", r.Pattern, "error", err)
		}
		return err
	}
}
