package agent

import (
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// budget holds a turn to its limits. A turn makes one model call at a time, so it needs no lock.
type budget struct {
	limits config.Limits
	steps  int
	used   plugin.Usage
}

func (b *budget) takeStep() error {
	if b.steps >= b.limits.MaxSteps {
		const format = "the turn reached limits.maxSteps, %d model calls; send another turn to go on"
		return api.CodeMaxSteps.Errorf(format, b.limits.MaxSteps)
	}
	b.steps++
	return b.checkTokens(0)
}

// checkTokens fails when the limit is reached, counting tokens that are still being streamed.
func (b *budget) checkTokens(streaming int64) error {
	if b.used.InputTokens+b.used.OutputTokens+streaming < b.limits.MaxTokensPerTurn {
		return nil
	}
	const format = "the turn reached limits.maxTokensPerTurn, %d; send another turn to go on"
	return api.CodeMaxTokens.Errorf(format, b.limits.MaxTokensPerTurn)
}

func addUsage(total *plugin.Usage, more plugin.Usage) {
	total.InputTokens += more.InputTokens
	total.CacheReadTokens += more.CacheReadTokens
	total.CacheWriteTokens += more.CacheWriteTokens
	total.OutputTokens += more.OutputTokens
	total.ReasoningTokens += more.ReasoningTokens
}
