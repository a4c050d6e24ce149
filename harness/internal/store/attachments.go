package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/attachment"
)

// An attachment's bytes lie beside the log, once for each session, and events only name them. They are kept in parts,
// so that neither a slow reader nor a deletion has to hold a whole file.
const (
	partBytes = 128 << 10

	insertPart = `INSERT INTO attachments (session, id, part, media_type, size, data) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT DO NOTHING`
	selectPart  = `SELECT data FROM attachments WHERE session = ? AND id = ? AND part = ?`
	deleteParts = `DELETE FROM attachments WHERE rowid IN (SELECT rowid FROM attachments WHERE session = ? LIMIT ?)`
)

// storedAttachment is part of the format on disk.
type storedAttachment struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"mediaType"`
	Size      int    `json:"size"`
}

func storedAttachments(infos []api.AttachmentInfo) (stored []storedAttachment) {
	for _, info := range infos {
		stored = append(stored, storedAttachment(info))
	}
	return stored
}

func attachmentInfos(stored []storedAttachment) (infos []api.AttachmentInfo) {
	for _, one := range stored {
		infos = append(infos, api.AttachmentInfo(one))
	}
	return infos
}

// encodeAttachments is empty for none. It is part of a turn's digest, so it must never change.
func encodeAttachments(infos []api.AttachmentInfo) string {
	if len(infos) == 0 {
		return ""
	}
	text, _ := json.Marshal(storedAttachments(infos)) // Strings and numbers always encode.
	return string(text)
}

func insertFiles(ctx context.Context, tx *sql.Tx, session int64, files []attachment.File) error {
	for _, file := range files {
		for i, part := range slices.Collect(slices.Chunk(file.Data, partBytes)) {
			_, err := tx.ExecContext(ctx, insertPart, session, file.ID, i, file.MediaType, file.Size, part)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func noAttachment() error { return api.CodeNotFound.Errorf("the session has no such attachment") }

// Attachment looks one up. It has no Name, since only events give names.
func (s *Store) Attachment(ctx context.Context, session int64, id string) (api.AttachmentInfo, error) {
	info := api.AttachmentInfo{ID: id}
	err := s.reader.QueryRowContext(context.WithoutCancel(ctx),
		`SELECT media_type, size FROM attachments WHERE session = ? AND id = ? AND part = 0`, session, id).
		Scan(&info.MediaType, &info.Size)
	if errors.Is(err, sql.ErrNoRows) {
		return info, noAttachment()
	}
	return info, s.classify(err)
}

// CopyAttachment writes an attachment's bytes, and holds no connection while it waits for the writer.
func (s *Store) CopyAttachment(ctx context.Context, to io.Writer, session int64, info api.AttachmentInfo) error {
	for part := 0; part*partBytes < info.Size; part++ {
		var data []byte
		err := s.reader.QueryRowContext(context.WithoutCancel(ctx), selectPart, session, info.ID, part).Scan(&data)
		if errors.Is(err, sql.ErrNoRows) {
			return noAttachment()
		}
		if err != nil {
			return s.classify(err)
		}
		if _, err := to.Write(data); err != nil {
			return err
		}
	}
	return nil
}

// AttachmentData returns an attachment's bytes.
func (s *Store) AttachmentData(ctx context.Context, session int64, info api.AttachmentInfo) ([]byte, error) {
	data := bytes.NewBuffer(make([]byte, 0, info.Size))
	err := s.CopyAttachment(ctx, data, session, info)
	return data.Bytes(), err
}

// QueuedFiles returns the attachments of a queued turn. Only text files have their Data.
func (s *Store) QueuedFiles(ctx context.Context, session int64, turn Turn) ([]attachment.File, error) {
	var text []byte
	err := s.reader.QueryRowContext(ctx, `SELECT attachments FROM turns WHERE number = ?`, turn.Number).Scan(&text)
	if err != nil || len(text) == 0 {
		return nil, s.classify(err)
	}
	var stored []storedAttachment
	if err := json.Unmarshal(text, &stored); err != nil {
		return nil, s.classify(err)
	}
	files := make([]attachment.File, len(stored))
	for i, info := range attachmentInfos(stored) {
		files[i].AttachmentInfo = info
		if attachment.IsImage(info.MediaType) {
			continue
		}
		files[i].Data, err = s.AttachmentData(ctx, session, info)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Attach has the record name the files, and store them with it.
func (r *Record) Attach(files []attachment.File) {
	r.Attachments = attachment.Infos(files)
	r.files = files
	if r.Type == api.EventTurnStarted {
		r.AttachedText = attachment.Prompt(files)
	}
}
