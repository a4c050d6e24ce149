package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/project"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	skillTool = "skill"
	taskTool  = "task"
	// maxDepth is how far subagents nest.
	maxDepth = 2

	subagentInstructions = "You are a subagent. Do the task that you are given, and reply with what the agent " +
		"that gave it needs to know: it sees your last reply and nothing else."
)

// callerKey is the context key under which the engine's own tools find who called them.
type callerKey struct{}

type caller struct {
	agent  *agent
	callID string
}

func callerOf(ctx context.Context) caller {
	c, _ := ctx.Value(callerKey{}).(caller)
	return c
}

// OwnTools returns the engine's tools, for the registry. A task is session-local because each of its subagent's calls
// passes the gate on its own.
func OwnTools() []plugin.Tool {
	const (
		skillDescription = "Load the instructions of a skill, or one of the files that they refer to."
		taskDescription  = "Hand a self-contained task to a subagent. It has your tools but none of this " +
			"conversation, and you get only its final reply. Use it to keep long investigations out of your context."
	)
	return []plugin.Tool{
		plugin.Func(skillTool, skillDescription, loadSkill, plugin.ReadOnly),
		plugin.Func(taskTool, taskDescription, runTask, plugin.SessionLocal),
	}
}

// Tools returns the tools that an agent is offered.
func (r *Runner) Tools() []*host.Tool {
	noSkills := len(r.Registry.Skills()) == 0
	return slices.DeleteFunc(r.Registry.Tools(),
		func(tool *host.Tool) bool { return noSkills && tool.Describe().Name == skillTool })
}

type skillInput struct {
	Name string `json:"name" jsonschema:"The skill's name, as listed in the system prompt"`
	File string `json:"file,omitempty" jsonschema:"A path within the skill's folder; leave out for the instructions"`
}

func (in skillInput) Subject() string { return in.Name }

func loadSkill(ctx context.Context, in skillInput) (string, error) {
	a := callerOf(ctx).agent
	skills := a.runner.Registry.Skills()
	i := slices.IndexFunc(skills, func(skill host.Skill) bool { return skill.Name == in.Name })
	switch {
	case i < 0:
		return "", fmt.Errorf("there is no skill %q", in.Name)
	case in.File == "":
		notes := a.runner.Registry.SkillLoad(ctx, plugin.SkillLoad{
			SessionID: a.session.ID, SessionKey: sessionKey(a.session), Name: in.Name, Dir: skills[i].Dir,
		})
		// The error has a hook that a pause cut short called again when the turn resumes.
		return strings.Join(append(notes, skills[i].Body), "\n\n"), context.Cause(ctx)
	case skills[i].Dir == "":
		return "", fmt.Errorf("skill %q has no files", in.Name)
	}
	return project.SkillFile(skills[i], in.File)
}

type taskInput struct {
	Prompt string `json:"prompt" jsonschema:"The whole task, with all that the subagent needs to know"`
}

func runTask(ctx context.Context, in taskInput) (string, error) {
	if strings.TrimSpace(in.Prompt) == "" {
		return "", errors.New("the prompt is empty")
	}
	parent := callerOf(ctx)
	history := &transcript{}
	history.apply(store.Record{Event: api.Event{Type: api.EventTurnStarted, Text: in.Prompt}})
	for _, record := range parent.agent.progress.ofSubagent[parent.callID] {
		history.apply(record)
	}
	return parent.agent.newAgent(history, parent.callID, parent.agent.depth+1).runLoop(ctx)
}
