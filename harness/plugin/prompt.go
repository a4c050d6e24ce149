package plugin

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/oharness/oharness-operator/harness/internal/names"
)

// PromptSource returns a section of the system prompt. It is called anew for every turn, and may block until its
// context ends. An empty section is left out; an error fails the turn, which would otherwise run on half its
// instructions. Text that changes between turns, such as the time, defeats the provider's prompt cache.
type PromptSource func(context.Context, PromptRequest) (string, error)

// PromptRequest names the turn that a prompt is for. It is empty when a person views the prompt on the page Context.
type PromptRequest struct {
	SessionID string `json:"sessionId"`
	TurnID    string `json:"turnId"`
}

// Skill is a set of instructions that the model loads, through the "skill" tool, when the description fits its task.
type Skill struct {
	// Name has 1 to 64 characters from a-z, 0-9 and "-". No stored skill or other plugin may have it.
	Name string `json:"name"`
	// Description is listed in every prompt, so keep it short.
	Description string `json:"description"`
	Body        string `json:"body"`
	// Dir is optional: the absolute path of a directory with files that the body refers to.
	Dir string `json:"dir,omitempty"`
}

func (s Skill) validate() error {
	return errors.Join(
		require(names.Skill(s.Name), `a skill's name has 1 to 64 characters from a-z, 0-9 and "-"`),
		require(s.Description != "", "a skill needs a description"),
		require(s.Body != "", "a skill needs a body"),
		require(s.Dir == "" || filepath.IsAbs(s.Dir), "a skill's directory must be an absolute path"),
	)
}
