package service

import (
	"context"
	"io"

	"github.com/oharness/oharness-operator/harness/api"
)

// Download is a stored attachment that the caller may read.
type Download struct {
	api.AttachmentInfo
	// CopyTo writes its bytes.
	CopyTo func(io.Writer) error
}

// Attachment finds an attachment of a session by the id that its event gives.
func (s *Service) Attachment(ctx context.Context, sessionID, id string) (Download, error) {
	session, err := s.sessionFor(ctx, sessionID, toRead)
	if err != nil {
		return Download{}, err
	}
	info, err := s.Store.Attachment(ctx, session.Number, id)
	copyTo := func(to io.Writer) error { return s.Store.CopyAttachment(ctx, to, session.Number, info) }
	return Download{AttachmentInfo: info, CopyTo: copyTo}, err
}
