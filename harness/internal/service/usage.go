package service

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// Usage returns a page of the caller's spend, or for an admin of everybody's, with the state of the budgets.
func (s *Service) Usage(ctx context.Context, query api.UsageQuery, cursor string) (api.UsageReport, error) {
	caller, err := ownerToList(ctx, query.Caller)
	if err != nil {
		return api.UsageReport{}, api.CodeForbidden.Errorf("only an admin may see the usage of others")
	}
	filter, err := daysOf(query)
	if err != nil {
		return api.UsageReport{}, err
	}
	filter.Caller = caller
	after, err := parseCursor(cursor, 0)
	if err != nil {
		return api.UsageReport{}, err
	}
	budgets, err := s.runner.Ledger.States(ctx, caller)
	if err != nil {
		return api.UsageReport{}, err
	}
	for i := range budgets {
		budgets[i].Caller = s.runner.ShownName(budgets[i].Caller)
	}
	usage := api.UsageReport{From: filter.From, To: filter.To, Items: []api.UsageRow{}, Budgets: budgets}
	rows, err := s.Store.Spend(ctx, filter, after, maxPage+1)
	if len(rows) > maxPage {
		rows = rows[:maxPage]
		usage.Next = strconv.FormatInt(rows[maxPage-1].Number, 10)
	}
	for _, row := range rows {
		row.Caller = s.runner.ShownName(row.Caller)
		usage.Items = append(usage.Items, row.UsageRow)
	}
	return usage, err
}

func daysOf(query api.UsageQuery) (store.SpendFilter, error) {
	const format = `%q must be a day such as "2026-03-01"`
	to, err := time.Parse(time.DateOnly, cmp.Or(query.To, store.DayOf(time.Now())))
	if err != nil {
		return store.SpendFilter{}, api.CodeInvalidRequest.Errorf(format, "to")
	}
	firstOfMonth := to.AddDate(0, 0, 1-to.Day())
	from, err := time.Parse(time.DateOnly, cmp.Or(query.From, store.DayOf(firstOfMonth)))
	if err != nil {
		return store.SpendFilter{}, api.CodeInvalidRequest.Errorf(format, "from")
	}
	if from.After(to) {
		return store.SpendFilter{}, api.CodeInvalidRequest.Errorf(`"from" must not be after "to"`)
	}
	return store.SpendFilter{From: store.DayOf(from), To: store.DayOf(to)}, nil
}
