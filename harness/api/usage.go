package api

import (
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// Cost is what model calls have cost, at the prices that their models had then.
type Cost struct {
	CostUSD float64 `json:"costUsd,omitempty"`
	// CostEstimated says that the tokens of a call were estimated: it was stopped, broke off, or reported no usage.
	CostEstimated bool `json:"costEstimated,omitempty"`
	// CostUnpriced says that a call is missing from CostUSD, because its model had no price.
	CostUnpriced bool `json:"costUnpriced,omitempty"`
}

// UsageQuery selects spend.
type UsageQuery struct {
	// From and To are days in UTC, such as "2026-03-01", and both are included. From defaults to the first of the month
	// of To, and To to today.
	From, To string
	// Caller narrows an admin's report to one caller.
	Caller string
}

// UsageReport is what was spent in some days, and how the budgets stand now.
type UsageReport struct {
	From  string     `json:"from"`
	To    string     `json:"to"`
	Items []UsageRow `json:"items"`
	// Next is the cursor of the following page of Items. It is empty on the last one.
	Next    string        `json:"next,omitempty"`
	Budgets []BudgetState `json:"budgets"`
}

// UsageRow is what one caller has spent on one model in one day.
type UsageRow struct {
	Day   string `json:"day"`
	Model string `json:"model"`
	// Caller is empty in a harness without "access".
	Caller string `json:"caller,omitempty"`
	Calls  int64  `json:"calls"`
	// EstimatedCalls and UnpricedCalls are parts of Calls.
	EstimatedCalls int64        `json:"estimatedCalls,omitempty"`
	UnpricedCalls  int64        `json:"unpricedCalls,omitempty"`
	Usage          plugin.Usage `json:"usage"`
	CostUSD        float64      `json:"costUsd"`
}

// BudgetState is how a budget stands in its current period. One that is per caller has a state for each caller.
type BudgetState struct {
	// Name is the budget in words, such as "200 USD a month".
	Name   string `json:"name"`
	Period string `json:"period"`
	Caller string `json:"caller,omitempty"`
	// USD and Tokens are the limits. Zero is none.
	USD        float64 `json:"usd,omitempty"`
	Tokens     int64   `json:"tokens,omitempty"`
	UsedUSD    float64 `json:"usedUsd"`
	UsedTokens int64   `json:"usedTokens"`
	// Spent says that model calls are refused until ResetsAt, when the period ends.
	Spent    bool      `json:"spent"`
	ResetsAt time.Time `json:"resetsAt"`
}
