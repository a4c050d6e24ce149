package kubectlharness

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/limit"
)

// readAttachments leaves it to the harness to tell each file's type from its content.
func readAttachments(paths []string) (api.Attachments, error) {
	var files api.Attachments
	size := 0
	for _, path := range paths {
		data, err := readFile(path, limit.AttachmentBytes)
		if err != nil {
			return nil, fmt.Errorf("attach %s: %w", path, err)
		}
		size += len(data)
		if size > limit.AttachmentBytes {
			return nil, fmt.Errorf("the attachments have more than %d MiB together", limit.AttachmentBytes>>20)
		}
		files = append(files, api.Attachment{Name: filepath.Base(path), Data: data})
	}
	return files, nil
}

// readFile reads a file that the user names, which may be a pipe.
func readFile(path string, maxBytes int) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // The user names it.
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return limit.Read(file, maxBytes)
}

// fetchAttachments returns the bytes of all that the events name, by id.
func (a *app) fetchAttachments(
	ctx context.Context, c *client.Client, sessionID string, events []api.Event,
) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, event := range events {
		for _, info := range event.Attachments {
			if files[info.ID] != nil {
				continue
			}
			err := a.withRetry(ctx, func() (err error) {
				files[info.ID], err = c.Attachment(ctx, sessionID, info.ID)
				return err
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// attachment embeds an image as a data URL, so that reading the transcript fetches nothing.
func (m *markdown) attachment(info api.AttachmentInfo, data []byte) {
	m.paragraph("Attached: %s", codeSpan(info.Name))
	switch info.MediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		m.paragraph("![](data:%s;base64,%s)", info.MediaType, base64.StdEncoding.EncodeToString(data))
	default:
		m.codeBlock(document.UnixText(data))
	}
}
