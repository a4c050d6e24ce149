package host

import (
	"context"
	"iter"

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

// PromptPart is a part of the system prompt, with where it comes from.
type PromptPart struct {
	Source string `json:"source"`
	Plugin string `json:"plugin,omitempty"`
	Text   string `json:"text"`
	// Failed says that the plugin gave an error in place of a text.
	Failed bool `json:"failed,omitempty"`
}

// PromptParts evaluates the prompt sources in order, and stops at one that fails.
func (r *Registry) PromptParts(ctx context.Context, request plugin.PromptRequest) ([]PromptPart, error) {
	var parts []PromptPart
	for in, part := range r.evaluatePrompt(ctx, request) {
		if part.Failed {
			return nil, in.redactedError(ctx, "prompt source")
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// PreviewPrompt evaluates the prompt sources outside a turn, and goes on past one that fails.
func (r *Registry) PreviewPrompt(ctx context.Context) []PromptPart {
	var parts []PromptPart
	for _, part := range r.evaluatePrompt(ctx, plugin.PromptRequest{}) {
		parts = append(parts, part)
	}
	return parts
}

func (r *Registry) evaluatePrompt(ctx context.Context, request plugin.PromptRequest) iter.Seq2[*instance, PromptPart] {
	return func(yield func(*instance, PromptPart) bool) {
		for _, in := range r.table.Load().owners {
			for _, source := range in.contributions.PromptSources {
				text, err := invoke(ctx, in, func(ctx context.Context) (string, error) { return source(ctx, request) })
				part := PromptPart{Source: "plugin", Plugin: in.id, Failed: err != nil}
				if err == nil {
					part.Text = text
				}
				if !yield(in, part) {
					return
				}
			}
		}
	}
}
