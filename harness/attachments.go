package harness

import (
	"bytes"
	"context"
)

// Attachment returns the bytes of an attachment that one of the session's events names.
func (h *Harness) Attachment(ctx context.Context, sessionID, id string) ([]byte, error) {
	file, err := h.service.Attachment(asToken(ctx), sessionID, id)
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	if err := file.CopyTo(&data); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}
