package server

import (
	"net/http"

	"github.com/oharness/oharness-operator/harness/api"
)

func (s *server) usage(w http.ResponseWriter, r *http.Request) error {
	asked := r.URL.Query()
	query := api.UsageQuery{From: asked.Get("from"), To: asked.Get("to"), Caller: asked.Get("caller")}
	usage, err := s.service.Usage(r.Context(), query, asked.Get("cursor"))
	return reply(w, http.StatusOK, usage, err)
}
