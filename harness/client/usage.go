package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/oharness/oharness-operator/harness/api"
)

// Usage returns a page of what the caller has spent, or for an admin of what all have, with the state of the budgets.
// The cursor of the first page is empty.
func (c *Client) Usage(ctx context.Context, query api.UsageQuery, cursor string) (api.UsageReport, error) {
	asked := url.Values{"from": {query.From}, "to": {query.To}, "caller": {query.Caller}, "cursor": {cursor}}
	return repeatable[api.UsageReport](ctx, c, http.MethodGet, "/v1/usage?"+asked.Encode(), nil)
}
