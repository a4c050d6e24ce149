package store

import (
	"context"
	"database/sql"
	"math"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// NanosPerUSD is how many of the units in which spend is kept make a dollar.
const NanosPerUSD = 1e9

// MaxNanos is where a sum of spend stops growing, well before it would overflow.
const MaxNanos = 4e18

// The table spend has the sums of the charges in the log, and outlives the sessions.
const addSpend = `INSERT INTO spend (day, caller, model, calls, estimated_calls, unpriced_calls,
		input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens, nano_usd)
	SELECT ?, owner, ?, 1, ?, ?, ?, ?, ?, ?, ?, ? FROM sessions WHERE number = ?
	ON CONFLICT (day, caller, model) DO UPDATE SET calls = calls + 1,
		estimated_calls = estimated_calls + excluded.estimated_calls,
		unpriced_calls = unpriced_calls + excluded.unpriced_calls,
		input_tokens = input_tokens + excluded.input_tokens,
		cache_read_tokens = cache_read_tokens + excluded.cache_read_tokens,
		cache_write_tokens = cache_write_tokens + excluded.cache_write_tokens,
		output_tokens = output_tokens + excluded.output_tokens,
		reasoning_tokens = reasoning_tokens + excluded.reasoning_tokens,
		nano_usd = min(nano_usd + excluded.nano_usd, 4000000000000000000)`

// Charge is the spend of one model call. It is a part of the format on disk.
type Charge struct {
	// Day is the one in UTC on which the call ended, as [DayOf] writes it.
	Day       string      `json:"day"`
	Model     string      `json:"model"`
	Tokens    storedUsage `json:"tokens"`
	NanoUSD   int64       `json:"nanoUsd,omitempty"`
	Estimated bool        `json:"estimated,omitempty"`
	Unpriced  bool        `json:"unpriced,omitempty"`
}

// NewCharge returns a charge that has no cost yet.
func NewCharge(ended time.Time, model string, usage plugin.Usage) Charge {
	return Charge{Day: DayOf(ended), Model: model, Tokens: storedUsage(usage)}
}

// DayOf returns the day of a time in UTC. Days sort as text.
func DayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// Cost is the sum of some charges. It is a part of the format on disk.
type Cost struct {
	NanoUSD   int64 `json:"nanoUsd,omitempty"`
	Estimated bool  `json:"estimated,omitempty"`
	Unpriced  bool  `json:"unpriced,omitempty"`
}

// Plus returns the sum with these charges added.
func (c Cost) Plus(charges ...Charge) Cost {
	for _, charge := range charges {
		c.NanoUSD = min(c.NanoUSD+charge.NanoUSD, MaxNanos)
		c.Estimated = c.Estimated || charge.Estimated
		c.Unpriced = c.Unpriced || charge.Unpriced
	}
	return c
}

// Shown returns the sum as clients get it.
func (c Cost) Shown() api.Cost {
	return api.Cost{CostUSD: float64(c.NanoUSD) / NanosPerUSD, CostEstimated: c.Estimated, CostUnpriced: c.Unpriced}
}

func storedCost(shown api.Cost) Cost {
	nanos := int64(math.Round(shown.CostUSD * NanosPerUSD))
	return Cost{NanoUSD: nanos, Estimated: shown.CostEstimated, Unpriced: shown.CostUnpriced}
}

// ShownCost returns the cost that a record's event has. Only messages and compactions have one.
func (r Record) ShownCost() api.Cost {
	if r.Usage == nil {
		return api.Cost{}
	}
	return Cost{}.Plus(r.Charges...).Shown()
}

// addCharges adds to the spend of the session's owner.
func (s *Store) addCharges(ctx context.Context, tx *sql.Tx, session int64, charges []Charge) error {
	for _, c := range charges {
		_, err := tx.StmtContext(ctx, s.prepared.addSpend).ExecContext(ctx, c.Day, c.Model, c.Estimated, c.Unpriced,
			c.Tokens.InputTokens, c.Tokens.CacheReadTokens, c.Tokens.CacheWriteTokens,
			c.Tokens.OutputTokens, c.Tokens.ReasoningTokens, c.NanoUSD, session)
		if err != nil {
			return err
		}
	}
	return nil
}

// Spend is a row of the table spend.
type Spend struct {
	api.UsageRow
	Number  int64
	NanoUSD int64
}

// SpendFilter selects rows of spend. Both days are included, and an empty caller stands for all.
type SpendFilter struct {
	From, To, Caller string
}

// Spend returns at most limit rows whose number is above after, in the order of their numbers.
func (s *Store) Spend(ctx context.Context, filter SpendFilter, after int64, limit int) ([]Spend, error) {
	scanSpend := func(scan scanFunc) (r Spend, err error) {
		err = scan(&r.Number, &r.Day, &r.Caller, &r.Model, &r.Calls, &r.EstimatedCalls, &r.UnpricedCalls,
			&r.Usage.InputTokens, &r.Usage.CacheReadTokens, &r.Usage.CacheWriteTokens,
			&r.Usage.OutputTokens, &r.Usage.ReasoningTokens, &r.NanoUSD)
		r.CostUSD = float64(r.NanoUSD) / NanosPerUSD
		return r, err
	}
	return query(ctx, s, scanSpend, `SELECT number, day, caller, model, calls, estimated_calls, unpriced_calls,
			input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens, nano_usd
		FROM spend WHERE day BETWEEN ?1 AND ?2 AND ?3 IN ('', caller) AND number > ?4 ORDER BY number LIMIT ?5`,
		filter.From, filter.To, filter.Caller, after, limit)
}
