package kubectlharness

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/oharness/oharness-operator/harness/api"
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
