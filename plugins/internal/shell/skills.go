package shell

import (
	"context"
	"fmt"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/sandbox"
)

// copyTimeout is within the time that a hook has, so that the model learns of a copy that hangs.
const copyTimeout = 25 * time.Second

// copySkill returns the hook that puts a skill's files where commands can use them. Without them, it still loads.
func copySkill(client *sandbox.Client) func(context.Context, plugin.SkillLoad) (string, error) {
	return func(ctx context.Context, skill plugin.SkillLoad) (string, error) {
		if skill.Dir == "" {
			return "", nil
		}
		ctx, cancel := context.WithTimeout(ctx, copyTimeout)
		defer cancel()
		place, err := client.CopySkill(ctx, skill.SessionKey, skill.Name, skill.Dir)
		if err != nil {
			const format = "This skill's files were not copied into the sandbox: %v. Loading it again tries again."
			return fmt.Sprintf(format, err), nil
		}
		const format = "This skill's files are in the sandbox at %s/, below the folder in which commands start. " +
			"The paths in its instructions are relative to that."
		return fmt.Sprintf(format, place), nil
	}
}
