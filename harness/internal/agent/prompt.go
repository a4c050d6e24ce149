package agent

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const planInstructions = "You are in plan mode: tools that change anything are refused. " +
	"Investigate, then propose a plan."

const clientInstructions = "# From the user's client\n" +
	"These instructions add to those above. Where they conflict, those above hold.\n\n"

// dateLayout has no time of day, so that the prompt stays the same, and cached, for a whole day.
const dateLayout = "Today is Monday, 2006-01-02 (UTC)."

// buildPrompt evaluates the system prompt.
func (t *Turn) buildPrompt(ctx context.Context) error {
	added, err := t.runner.Registry.PromptParts(ctx, plugin.PromptRequest{SessionID: t.session.ID, TurnID: t.ID})
	if err != nil {
		return err
	}
	if t.Instructions != "" {
		added = append(added, host.PromptPart{Source: "client", Text: clientInstructions + t.Instructions})
	}
	var texts []string
	for _, part := range t.runner.promptAround(added, t.inPlanMode()) {
		texts = append(texts, part.Text)
	}
	t.system = strings.Join(texts, "\n\n")
	return nil
}

// PreviewPrompt returns what buildPrompt would give the caller's turn in a new session, part by part.
func (r *Runner) PreviewPrompt(ctx context.Context) []host.PromptPart {
	return r.promptAround(r.Registry.PreviewPrompt(ctx), r.Gate.Mode() == config.ModePlan)
}

// promptAround puts the harness's own parts around those that plugins and the client add. What changes least comes
// first, for the provider's cache.
func (r *Runner) promptAround(added []host.PromptPart, planMode bool) []host.PromptPart {
	var parts []host.PromptPart
	source := "settings" // They come first, and then the files of the project and of bundles.
	for _, text := range r.Instructions {
		parts = append(parts, host.PromptPart{Source: source, Text: text})
		source = "files"
	}
	parts = append(parts, host.PromptPart{Source: "skills", Text: r.skillIndex()})
	parts = append(parts, added...)
	if planMode {
		parts = append(parts, host.PromptPart{Source: "plan", Text: planInstructions})
	}
	parts = append(parts, host.PromptPart{Source: "date", Text: time.Now().UTC().Format(dateLayout)})
	for i := range parts {
		parts[i].Text = strings.TrimSpace(parts[i].Text)
	}
	return slices.DeleteFunc(parts, func(part host.PromptPart) bool { return part.Text == "" && !part.Failed })
}

// systemPrompt adds what the agent is to answer with. There it outlasts a compaction, and binds no later turn.
func (a *agent) systemPrompt() string {
	switch {
	case a.depth > 0:
		return a.system + "\n\n" + subagentInstructions
	case a.owesOutput():
		return a.system + "\n\n" + outputInstructions + string(a.OutputSchema)
	default:
		return a.system
	}
}

func (r *Runner) skillIndex() string {
	skills := r.Registry.Skills()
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
