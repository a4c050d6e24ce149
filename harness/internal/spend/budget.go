package spend

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	maxBudgets = 8
	minUSD     = 0.000001
	maxUSD     = 1e9
)

// Validate checks the budgets of a config.
func Validate(budgets []config.Budget) error {
	if len(budgets) > maxBudgets {
		return fmt.Errorf("there may be at most %d budgets", maxBudgets)
	}
	for i, b := range budgets {
		if err := validateBudget(b); err != nil {
			return fmt.Errorf("budgets[%d]: %w", i, err)
		}
		if slices.Contains(budgets[:i], b) {
			return fmt.Errorf("budgets[%d] repeats an earlier budget", i)
		}
	}
	return nil
}

func validateBudget(b config.Budget) error {
	usdInRange := b.USD >= minUSD && b.USD <= maxUSD
	switch {
	case b.Period != config.PeriodDay && b.Period != config.PeriodWeek && b.Period != config.PeriodMonth:
		return errors.New(`period must be "day", "week" or "month"`)
	case b.Per != "" && b.Per != config.PerCaller:
		return errors.New(`per must be "caller", or be left out`)
	case b.USD == 0 && b.Tokens == 0:
		return errors.New("usd or tokens must be above zero")
	case b.USD != 0 && !usdInRange:
		return errors.New("usd must be from 0.000001 to 1000000000")
	case b.Tokens < 0:
		return errors.New("tokens must not be negative")
	default:
		return nil
	}
}

// NeedPrices reports whether a budget is in dollars.
func NeedPrices(budgets []config.Budget) bool {
	return slices.ContainsFunc(budgets, func(b config.Budget) bool { return b.USD > 0 })
}

// CheckPrice refuses a model whose calls a budget could not count.
func CheckPrice(budgets []config.Budget, model string, price *plugin.Price) error {
	if price != nil || !NeedPrices(budgets) {
		return nil
	}
	return api.CodeUnknownModel.Errorf("the model %q has no price, which a budget in USD needs; "+
		`choose another, or give it a "price" in the "models" of its provider`, model)
}

// amount is what has been used of a budget.
type amount struct {
	nanoUSD, tokens int64
}

// budget is a [config.Budget] with what has been used of it in one period.
type budget struct {
	config.Budget
	start, end time.Time
	// used is by caller. A budget that all share has the one key "".
	used map[string]amount
}

// name returns the budget in words.
func (b *budget) name() string {
	var limits []string
	if b.USD > 0 {
		limits = append(limits, strconv.FormatFloat(b.USD, 'f', -1, 64)+" USD")
	}
	if b.Tokens > 0 {
		limits = append(limits, strconv.FormatInt(b.Tokens, 10)+" tokens")
	}
	name := strings.Join(limits, " or ") + " a " + string(b.Period)
	if b.Per == config.PerCaller {
		name += " for each caller"
	}
	return name
}

// begin starts the period that holds this time, with nothing used.
func (b *budget) begin(now time.Time) {
	const daysInWeek = 7
	year, month, day := now.UTC().Date()
	today := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	switch b.Period {
	case config.PeriodMonth:
		b.start = today.AddDate(0, 0, 1-day)
		b.end = b.start.AddDate(0, 1, 0)
	case config.PeriodWeek:
		sinceMonday := int(today.Weekday()-time.Monday+daysInWeek) % daysInWeek
		b.start = today.AddDate(0, 0, -sinceMonday)
		b.end = b.start.AddDate(0, 0, daysInWeek)
	default:
		b.start = today
		b.end = today.AddDate(0, 0, 1)
	}
	b.used = map[string]amount{}
}

func (b *budget) keyOf(caller string) string {
	if b.Per == config.PerCaller {
		return caller
	}
	return ""
}

func (b *budget) add(caller string, more amount) {
	used := b.used[b.keyOf(caller)]
	used.nanoUSD = min(used.nanoUSD+more.nanoUSD, store.MaxNanos)
	used.tokens += more.tokens
	b.used[b.keyOf(caller)] = used
}

func (b *budget) nanoLimit() int64 { return int64(math.Round(b.USD * store.NanosPerUSD)) }

func (b *budget) isSpentFor(caller string) bool {
	used := b.used[b.keyOf(caller)]
	return b.USD > 0 && used.nanoUSD >= b.nanoLimit() || b.Tokens > 0 && used.tokens >= b.Tokens
}

// usedShare returns how much of the budget the caller who has used most has used. One is all of it.
func (b *budget) usedShare() (share float64) {
	for _, used := range b.used {
		if b.USD > 0 {
			share = max(share, float64(used.nanoUSD)/float64(b.nanoLimit()))
		}
		if b.Tokens > 0 {
			share = max(share, float64(used.tokens)/float64(b.Tokens))
		}
	}
	return share
}

func (b *budget) stateFor(caller string) api.BudgetState {
	used := b.used[b.keyOf(caller)]
	return api.BudgetState{
		Name: b.name(), Period: string(b.Period), Caller: b.keyOf(caller), USD: b.USD, Tokens: b.Tokens,
		UsedUSD: float64(used.nanoUSD) / store.NanosPerUSD, UsedTokens: used.tokens,
		Spent: b.isSpentFor(caller), ResetsAt: b.end,
	}
}
