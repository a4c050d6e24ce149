package modelanthropic

import (
	"cmp"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

const minThinkingBudget = 1024

type config struct {
	server
	Providers map[string]server `json:"providers"`

	byID map[string]server
}

func (c *config) Validate() (err error) {
	c.byID, err = provider.ByID("anthropic", c.server, c.Providers, (*server).validate)
	return err
}

// server is the config of one provider.
type server struct {
	provider.Config
	MaxOutputTokens int `json:"maxOutputTokens"`
}

func (s *server) validate() error {
	if s.MaxOutputTokens < 0 {
		return &plugin.FieldError{Field: "maxOutputTokens", Problem: "must not be negative"}
	}
	s.MaxOutputTokens = cmp.Or(s.MaxOutputTokens, defaultMaxOutputTokens)
	return s.Validate(s.fieldsOf)
}

func (s *server) fieldsOf(model provider.Model) (provider.Fields, error) {
	if _, ok := model.Body["max_tokens"]; ok {
		return nil, &plugin.FieldError{Field: "body", Problem: "cannot set max_tokens; set maxOutputTokens"}
	}
	fields := provider.Fields{}
	if budget := model.ThinkingBudget; budget != 0 {
		if budget < minThinkingBudget || budget >= cmp.Or(model.MaxOutputTokens, s.MaxOutputTokens) {
			const problem = "must be at least 1024, and less than maxOutputTokens"
			return nil, &plugin.FieldError{Field: "thinkingBudget", Problem: problem}
		}
		fields["thinking"] = provider.Fields{"type": "enabled", "budget_tokens": budget}
	}
	if model.ReasoningEffort == "none" || model.ReasoningEffort == "minimal" {
		return nil, &plugin.FieldError{Field: "reasoningEffort", Problem: "must be low or more in this API"}
	}
	if model.ReasoningEffort != "" {
		fields["output_config"] = provider.Fields{"effort": model.ReasoningEffort}
	}
	return fields, nil
}
