package modelopenai

import (
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/platform"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

type config struct {
	server
	Providers map[string]server `json:"providers"`

	byID map[string]server
}

func (c *config) Validate() (err error) {
	c.byID, err = provider.ByID("openai", c.server, c.Providers, (*server).validate)
	return err
}

// server is the config of one provider.
type server struct {
	provider.Config
	API string `json:"api"`
}

func (s *server) validate() error {
	switch {
	case s.API == "" && strings.TrimSpace(string(s.BaseURL)+s.Platform) == "":
		s.API = apiResponses
	case s.API == "":
		s.API = apiChat
	case s.API != apiChat && s.API != apiResponses:
		return &plugin.FieldError{Field: "api", Problem: `must be "chat" or "responses"`}
	}
	if s.API == apiResponses && strings.TrimSpace(s.Platform) == platform.Vertex {
		return &plugin.FieldError{Field: "api", Problem: `must be "chat" for platform vertex`}
	}
	return s.Validate(s.fieldsOf)
}

func (s *server) fieldsOf(model provider.Model) (provider.Fields, error) {
	if model.ThinkingBudget != 0 {
		return nil, &plugin.FieldError{Field: "thinkingBudget", Problem: "is not in this API; set reasoningEffort"}
	}
	fields := provider.Fields{}
	switch {
	case model.ReasoningEffort != "" && s.API == apiChat:
		fields["reasoning_effort"] = model.ReasoningEffort
	case model.ReasoningEffort != "":
		fields["reasoning"] = provider.Fields{"effort": model.ReasoningEffort}
	}
	switch {
	case model.MaxOutputTokens != 0 && s.API == apiChat:
		fields["max_completion_tokens"] = model.MaxOutputTokens
	case model.MaxOutputTokens != 0:
		fields["max_output_tokens"] = model.MaxOutputTokens
	}
	return fields, nil
}
