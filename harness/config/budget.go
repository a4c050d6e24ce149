package config

// Budget caps what the agent's model calls take in each period. It has USD, Tokens or both, and is spent when one of
// them is reached.
type Budget struct {
	Period Period `json:"period"`
	// USD is in US dollars. It needs a price for every model that may be used.
	USD float64 `json:"usd,omitempty"`
	// Tokens is the sum of input and output tokens.
	Tokens int64 `json:"tokens,omitempty"`
	// Per is [PerCaller], or empty for one budget that all callers share.
	Per string `json:"per,omitempty"`
}

// PerCaller gives each caller the whole of a [Budget].
const PerCaller = "caller"

// Period is a part of the calendar, in UTC.
type Period string

// The periods. A week begins on Monday.
const (
	PeriodDay   Period = "day"
	PeriodWeek  Period = "week"
	PeriodMonth Period = "month"
)
