package server

import (
	"net/http"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/access"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/web"
)

func (s *server) context(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, http.StatusOK, s.describe(), nil)
}

func (s *server) previewPrompt(w http.ResponseWriter, r *http.Request) error {
	return reply(w, http.StatusOK, api.List[host.PromptPart]{Items: s.service.PreviewPrompt(r.Context())}, nil)
}

func describeCaller(w http.ResponseWriter, r *http.Request) error {
	return reply(w, http.StatusOK, access.CallerFrom(r.Context()), nil)
}

func (s *server) listModels(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, http.StatusOK, api.List[api.Model]{Items: s.service.Models()}, nil)
}

func (s *server) listPages(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, http.StatusOK, api.List[api.Page]{Items: s.service.Registry.Pages()}, nil)
}

func (s *server) readPage(w http.ResponseWriter, r *http.Request) error {
	page, err := s.service.Registry.ReadPage(r.Context(), r.PathValue("id"))
	return reply(w, http.StatusOK, page, err)
}

func (s *server) actOnPage(w http.ResponseWriter, r *http.Request) error {
	action, err := readBody[api.PageAction](w, r)
	if err != nil {
		return err
	}
	page, err := s.service.Registry.ActOnPage(r.Context(), r.PathValue("id"), action)
	return reply(w, http.StatusOK, page, err)
}

func renderMarkdown(w http.ResponseWriter, r *http.Request) error {
	texts, err := readBody[api.List[string]](w, r)
	for i, text := range texts.Items {
		texts.Items[i] = web.Markdown(text)
	}
	return reply(w, http.StatusOK, texts, err)
}
