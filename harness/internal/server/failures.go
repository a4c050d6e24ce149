package server

import (
	"errors"
	"net/http"

	"github.com/oharness/oharness-operator/harness/api"
)

// logInternalErrors logs the cause of an error for which the client gets only "internal". Whoever makes an
// [api.Error] has logged its cause already.
func (s *server) logInternalErrors(serve endpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		err := serve(w, r)
		_, userFacing := errors.AsType[*api.Error](err)
		if err != nil && !userFacing && r.Context().Err() == nil {
			s.service.Log.Error("request failed", "route", r.Pattern, "error", err)
		}
		return err
	}
}
