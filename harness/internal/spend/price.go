package spend

import (
	"cmp"
	"math"
	"time"

	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	// maxCallTokens and maxCallNanos are far beyond any real call. They keep what a server reports from overflowing.
	maxCallTokens = 1e9
	maxCallNanos  = 1e15
	// tokensPerPrice is how many tokens a price is for.
	tokensPerPrice = 1e6
)

// Call is a model call that has taken tokens.
type Call struct {
	Model string
	// Price is nil for a model that has none.
	Price     *plugin.Price
	Usage     plugin.Usage
	Estimated bool
}

// chargeAt prices the call. This is the only place that rounds; all sums are of integers.
func (c Call) chargeAt(ended time.Time) store.Charge {
	usage := withinBounds(c.Usage)
	charge := store.NewCharge(ended, c.Model, usage)
	charge.Estimated = c.Estimated
	charge.Unpriced = c.Price == nil
	if c.Price == nil {
		return charge
	}
	uncached := usage.InputTokens - usage.CacheReadTokens - usage.CacheWriteTokens
	cost := float64(uncached)*c.Price.Input +
		float64(usage.CacheReadTokens)**cmp.Or(c.Price.CacheRead, &c.Price.Input) +
		float64(usage.CacheWriteTokens)**cmp.Or(c.Price.CacheWrite, &c.Price.Input) +
		float64(usage.OutputTokens)*c.Price.Output
	charge.NanoUSD = int64(min(math.Round(cost*(store.NanosPerUSD/tokensPerPrice)), maxCallNanos))
	return charge
}

// withinBounds returns counts of which none is negative, and each whole holds its parts.
func withinBounds(usage plugin.Usage) plugin.Usage {
	bounded := func(count int64) int64 { return min(max(count, 0), maxCallTokens) }
	usage.CacheReadTokens = bounded(usage.CacheReadTokens)
	usage.CacheWriteTokens = bounded(usage.CacheWriteTokens)
	usage.ReasoningTokens = bounded(usage.ReasoningTokens)
	usage.InputTokens = max(bounded(usage.InputTokens), usage.CacheReadTokens+usage.CacheWriteTokens)
	usage.OutputTokens = max(bounded(usage.OutputTokens), usage.ReasoningTokens)
	return usage
}
