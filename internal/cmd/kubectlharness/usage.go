package kubectlharness

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/oharness/oharness-operator/harness/api"
)

func (a *app) usageCommand() *cobra.Command {
	const short = "Show what an agent has spent by day, model and caller, and how its budgets stand"
	var query api.UsageQuery
	var output string
	cmd := a.commandWithName("usage NAME", short, func(ctx context.Context, name string) error {
		if err := checkJSONOutput(output); err != nil {
			return err
		}
		usage, err := a.readUsage(ctx, name, query)
		if err != nil {
			return err
		}
		if output != "" {
			return a.printJSON(usage)
		}
		a.printSpend(usage)
		a.printBudgets(usage.Budgets)
		return nil
	})
	cmd.Flags().StringVar(&query.From, "from", "", "first day in UTC, such as 2026-03-01 (default: the month's first)")
	cmd.Flags().StringVar(&query.To, "to", "", "last day in UTC (default: today)")
	cmd.Flags().StringVar(&query.Caller, "caller", "", "show one caller alone, such as user:ann@example.com")
	cmd.Flags().StringVarP(&output, "output", "o", "", `"json" prints the report as JSON`)
	return cmd
}

// readUsage returns all pages as one, in order.
func (a *app) readUsage(ctx context.Context, name string, query api.UsageQuery) (usage api.UsageReport, err error) {
	c, err := a.connect(ctx, name)
	if err != nil {
		return usage, err
	}
	rows, err := allPages(ctx, a, "", func(cursor string) (api.List[api.UsageRow], error) {
		page, err := c.Usage(ctx, query, cursor)
		if err == nil {
			usage = page
			query.From, query.To = page.From, page.To // Midnight may pass between two pages.
		}
		return api.List[api.UsageRow]{Items: page.Items, Next: page.Next}, err
	})
	slices.SortFunc(rows, func(a, b api.UsageRow) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Caller, b.Caller))
	})
	usage.Items = rows
	return usage, err
}

func (a *app) printSpend(usage api.UsageReport) {
	if len(usage.Items) == 0 {
		a.print("No model calls from %s to %s.\n", usage.From, usage.To)
		return
	}
	rows := [][]string{{"DAY", "MODEL", "CALLER", "CALLS", "INPUT", "CACHED", "OUTPUT", "USD", "NOTE"}}
	total := api.UsageRow{Day: "TOTAL"}
	for _, row := range usage.Items {
		rows = append(rows, spendCells(row))
		total.Calls += row.Calls
		total.EstimatedCalls += row.EstimatedCalls
		total.UnpricedCalls += row.UnpricedCalls
		total.Usage.InputTokens += row.Usage.InputTokens
		total.Usage.CacheReadTokens += row.Usage.CacheReadTokens
		total.Usage.OutputTokens += row.Usage.OutputTokens
		total.CostUSD += row.CostUSD
	}
	a.table(append(rows, spendCells(total)))
}

func spendCells(row api.UsageRow) []string {
	const longestName = 256
	var note string
	switch {
	case row.EstimatedCalls > 0 && row.UnpricedCalls > 0:
		note = fmt.Sprintf("%d estimated, %d unpriced", row.EstimatedCalls, row.UnpricedCalls)
	case row.EstimatedCalls > 0:
		note = fmt.Sprintf("%d estimated", row.EstimatedCalls)
	case row.UnpricedCalls > 0:
		note = fmt.Sprintf("%d unpriced", row.UnpricedCalls)
	}
	return []string{
		row.Day, abbreviate(row.Model, longestName), abbreviate(row.Caller, longestName), decimal(row.Calls),
		decimal(row.Usage.InputTokens), decimal(row.Usage.CacheReadTokens), decimal(row.Usage.OutputTokens),
		dollars(row.CostUSD), note,
	}
}

func (a *app) printBudgets(budgets []api.BudgetState) {
	if len(budgets) == 0 {
		return
	}
	rows := [][]string{{"BUDGET", "CALLER", "USD", "TOKENS", "STATE", "RESETS"}}
	for _, b := range budgets {
		state := "open"
		if b.Spent {
			state = "spent"
		}
		rows = append(rows, []string{
			b.Name, escapeInvisible(b.Caller), dollars(b.UsedUSD), decimal(b.UsedTokens), state,
			b.ResetsAt.Format(time.DateOnly),
		})
	}
	a.print("\n")
	a.table(rows)
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

func dollars(usd float64) string { return strconv.FormatFloat(usd, 'f', 4, 64) }
