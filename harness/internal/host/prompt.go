package host

import (
	"context"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// Skill is a stored skill or a plugin's.
type Skill struct {
	plugin.Skill
	Source string
	Plugin string
}

// Skills returns the skills, sorted by name.
func (r *Registry) Skills() []Skill { return sortedValues(r.table.Load().skills) }

// PromptSections evaluates the prompt sources in order.
func (r *Registry) PromptSections(ctx context.Context, request plugin.PromptRequest) ([]string, error) {
	var sections []string
	for _, in := range r.table.Load().owners {
		for _, source := range in.contributions.PromptSources {
			section, err := invoke(ctx, in, func(ctx context.Context) (string, error) { return source(ctx, request) })
			if err != nil {
				return nil, in.redactedError(ctx, "prompt source")
			}
			sections = append(sections, section)
		}
	}
	return sections, nil
}

// PromptPart is a part of the system prompt, with where it comes from.
type PromptPart struct {
	Source string `json:"source"`
	Plugin string `json:"plugin,omitempty"`
	Text   string `json:"text"`
	// Failed says that the plugin gave an error in place of a text.
	Failed bool `json:"failed,omitempty"`
}

// PreviewPrompt evaluates the prompt sources outside a turn, and goes on past one that fails.
func (r *Registry) PreviewPrompt(ctx context.Context) []PromptPart {
	var parts []PromptPart
	for _, in := range r.table.Load().owners {
		for _, source := range in.contributions.PromptSources {
			text, err := invoke(ctx, in,
				func(ctx context.Context) (string, error) { return source(ctx, plugin.PromptRequest{}) })
			part := PromptPart{Source: "plugin", Plugin: in.id, Failed: err != nil}
			if err == nil {
				part.Text = text
			}
			parts = append(parts, part)
		}
	}
	return parts
}
