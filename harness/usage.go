package harness

import (
	"context"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/spend"
)

// Usage returns a page of what has been spent, with the state of the budgets. The cursor of the first page is empty.
func (h *Harness) Usage(ctx context.Context, query api.UsageQuery, cursor string) (api.UsageReport, error) {
	return h.service.Usage(asToken(ctx), query, cursor)
}

// checkPrices refuses a config whose budgets could not count the calls of its model or of a fallback.
func (l *loaded) checkPrices(registry *host.Registry) error {
	for _, id := range l.modelIDs() {
		model, err := registry.Model(id)
		if err != nil { // In a check, its plugin may not be set up; the start then looks again.
			continue
		}
		if err := spend.CheckPrice(l.settings.Budgets, id, model.Price); err != nil {
			return err
		}
	}
	return nil
}
