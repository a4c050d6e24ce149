package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/oharness/oharness-operator/internal/limit"
)

// Attachment returns the bytes of an attachment that one of the session's events names.
func (c *Client) Attachment(ctx context.Context, sessionID, id string) ([]byte, error) {
	path := sessionPath(sessionID) + "/attachments/" + url.PathEscape(id)
	return repeat(ctx, c, func() ([]byte, error) {
		response, err := c.send(ctx, http.MethodGet, path, nil, "*/*")
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		return limit.Read(response.Body, limit.AttachmentBytes)
	})
}
