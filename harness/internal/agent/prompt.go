package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
)

const planInstructions = "You are in plan mode: tools that change anything are refused. Investigate, then propose a plan."

// buildPrompt evaluates the system prompt. What changes least comes first, for the provider's cache.
func (t *turn) buildPrompt(ctx context.Context) error {
	sections, err := t.engine.Registry.PromptSections(ctx, plugin.PromptRequest{SessionID: t.session.ID, TurnID: t.id})
	if err != nil {
		return err
	}
	sections = slices.Concat(t.engine.Instructions, []string{t.engine.skillIndex()}, sections)
	if t.planning() {
		sections = append(sections, planInstructions)
	}
	for i := range sections {
		sections[i] = strings.TrimSpace(sections[i])
	}
	t.system = strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), "\n\n")
	return nil
}

func (e *Engine) skillIndex() string {
	skills := e.Registry.Skills()
	if len(skills) == 0 {
		return ""
	}
	var index strings.Builder
	index.WriteString("# Skills\nWhen one of these fits the task, load it with the skill tool before you start.\n")
	for _, skill := range skills {
		index.WriteString("- " + skill.Name + ": " + strings.Join(strings.Fields(skill.Description), " ") + "\n")
	}
	return index.String()
}
