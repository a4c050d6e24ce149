// Package auditjsonl is the plugin audit-jsonl, which appends each audit event to a file as one line of JSON.
package auditjsonl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/oharness/oharness-operator/harness/plugin"
)

type config struct {
	Path string `json:"path"`
}

func (c *config) Validate() error {
	if c.Path != "" && !filepath.IsAbs(c.Path) {
		return &plugin.FieldError{Field: "path", Problem: "must be an absolute path"}
	}
	return nil
}

// Plugin returns audit-jsonl. It never rotates its file, and never changes the mode of one that exists.
func Plugin() plugin.Plugin {
	return plugin.Define("audit-jsonl", "1.0.0", func(r *plugin.Registrar, c config) error {
		file, err := open(cmp.Or(c.Path, filepath.Join(r.DataDir(), "audit", "events.jsonl")))
		if err != nil {
			errno, _ := errors.AsType[syscall.Errno](err) // The rest of the error is the configured path.
			r.Logger().Error("the audit file cannot be opened", "cause", errno.Error())
			return err
		}
		trail := &trail{file: file, torn: endsMidLine(file)}
		return errors.Join(r.OnDispose(trail.close), r.AuditSink(trail.append))
	})
}

//nolint:gosec // The path is the plugin's config.
func open(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_RDWR, 0o600)
}

func endsMidLine(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	var last [1]byte
	_, err = file.ReadAt(last[:], info.Size()-1)
	return err == nil && last[0] != '\n'
}

type trail struct {
	file *os.File
	// torn says that a crash or a full disk left half a line, which must not swallow the next one.
	torn bool
}

func (t *trail) append(_ context.Context, event plugin.AuditEvent) error {
	line, err := json.Marshal(event)
	if err != nil {
		return err
	}
	if t.torn {
		line = append([]byte{'\n'}, line...)
	}
	written, err := t.file.Write(append(line, '\n'))
	if written > 0 {
		t.torn = err != nil
	}
	return err
}

func (t *trail) close(context.Context) error {
	err := t.file.Sync()
	if errors.Is(err, syscall.EINVAL) { // A pipe, such as /dev/stdout, has nothing to sync.
		err = nil
	}
	return errors.Join(err, t.file.Close())
}
