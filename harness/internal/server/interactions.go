package server

import (
	"net/http"

	"github.com/oharness/oharness-operator/harness/api"
)

func (s *server) listInteractions(w http.ResponseWriter, r *http.Request) error {
	open := s.engine.Interactions(r.URL.Query().Get("session"))
	return reply(w, http.StatusOK, api.List[api.Interaction]{Items: open}, nil)
}

func (s *server) answer(w http.ResponseWriter, r *http.Request) error {
	answer, err := readBody[api.Answer](w, r)
	if err != nil {
		return err
	}
	answer.Principal = principalOf(r)
	interaction, err := s.engine.Answer(r.Context(), r.PathValue("id"), answer)
	return reply(w, http.StatusOK, interaction, err)
}
