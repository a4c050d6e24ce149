package harness

import (
	"context"

	"github.com/oharness/oharness-operator/harness/api"
)

// Usage returns a page of what has been spent, with the state of the budgets. The cursor of the first page is empty.
func (h *Harness) Usage(ctx context.Context, query api.UsageQuery, cursor string) (api.UsageReport, error) {
	return h.service.Usage(asToken(ctx), query, cursor)
}
