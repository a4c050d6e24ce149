package server

import (
	"net/http"

	"github.com/oharness/oharness-operator/harness/api"
)

func (s *server) listInteractions(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	open, err := s.service.Interactions(r.Context(), query.Get("session"), query.Get("cursor"))
	return reply(w, http.StatusOK, open, err)
}

func (s *server) answer(w http.ResponseWriter, r *http.Request) error {
	answer, err := readBody[api.Answer](w, r)
	if err != nil {
		return err
	}
	answer.Principal = principalOf(r)
	interaction, err := s.service.Answer(r.Context(), r.PathValue("id"), answer)
	return reply(w, http.StatusOK, interaction, err)
}
