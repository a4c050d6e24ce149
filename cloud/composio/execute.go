package composio

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// statusAbandoned is what some proxies answer when a request that they have passed on is given up.
const statusAbandoned = 499

// Result is the outcome of an execution. A failure of the app itself, its rate limit included, is a result.
type Result struct {
	Successful bool            `json:"successful"`
	Data       json.RawMessage `json:"data"`
	Error      string          `json:"error"`
}

// Execute runs a tool once, at the version of its schema. Composio has no idempotency key, so nothing may repeat it.
// An error after which the tool may have run matches [ErrNoReply].
func (c *Client) Execute(
	ctx context.Context, user, accountID string, tool Tool, arguments json.RawMessage,
) (Result, error) {
	body, err := json.Marshal(struct {
		Arguments json.RawMessage `json:"arguments"`
		Account   string          `json:"connected_account_id"`
		User      string          `json:"user_id"`
		Version   string          `json:"version"`
	}{arguments, accountID, user, tool.Version})
	if err != nil {
		return Result{}, err
	}
	reply, err := send[struct {
		Result
		Successful *bool `json:"successful"`
	}](ctx, c, ExecuteTimeout, http.MethodPost, "/tools/execute/"+url.PathEscape(tool.Slug), body)
	upstream, _ := errors.AsType[*Error](err)
	switch {
	case upstream != nil && !isRefusal(upstream.Status):
		return Result{}, fmt.Errorf("%w: %w", ErrNoReply, err)
	case err != nil:
		return Result{}, err
	case reply.Successful == nil:
		return Result{}, ErrNoReply
	}
	return Result{Successful: *reply.Successful, Data: reply.Data, Error: reply.Error}, nil
}

// isRefusal reports whether a status says that the request was not carried out.
func isRefusal(status int) bool {
	return status >= http.StatusBadRequest && status < statusAbandoned && status != http.StatusRequestTimeout
}
