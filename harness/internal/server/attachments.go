package server

import (
	"net/http"
	"strconv"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/attachment"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
)

// acceptTurn reads a turn's request and hands it to accept. The room of its attachments is free again on return.
func (s *server) acceptTurn(w http.ResponseWriter, r *http.Request, accept func(api.TurnRequest) error) error {
	data, release, err := protocol.ReadUpload(w, r, &s.service.Uploads)
	if err != nil {
		return err
	}
	defer release()
	request, err := decodeBody[api.TurnRequest](data)
	if err != nil {
		return err
	}
	request.Principal = principalOf(r)
	return accept(request)
}

// getAttachment gives only an image its own type. Text may be HTML or SVG, which must never run in this origin.
func (s *server) getAttachment(w http.ResponseWriter, r *http.Request) error {
	file, err := s.service.Attachment(r.Context(), r.PathValue("id"), r.PathValue("attachmentId"))
	if err != nil {
		return err
	}
	mediaType := "application/octet-stream"
	if attachment.IsImage(file.MediaType) {
		mediaType = file.MediaType
	}
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(file.Size))
	w.Header().Set("Content-Disposition", "attachment")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	protocol.BoundWrite(http.NewResponseController(w))
	w.WriteHeader(http.StatusOK)
	_ = file.CopyTo(w) // The client has gone, or finds its reply shorter than the length.
	return nil
}
