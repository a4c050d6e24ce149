package server

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// history replies with an [api.History], whose items it writes one by one.
func (s *server) history(w http.ResponseWriter, r *http.Request) error {
	turns, err := positiveParameter(r, "turns", `"turns"`)
	if err != nil {
		return err
	}
	history, page, err := s.service.History(r.Context(), r.PathValue("id"), r.URL.Query().Get("before"), turns)
	if err != nil {
		return err
	}
	return s.writeItems(r.Context(), w, page, func(lastID string, _ bool) string {
		history.Cursor = cmp.Or(lastID, "0")
		whole, _ := json.Marshal(history) // Strings and finite numbers always encode.
		return strings.TrimPrefix(string(whole), `{"items":null`)
	})
}
