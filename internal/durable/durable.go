// Package durable writes small files so that they survive a crash.
package durable

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// WriteJSON replaces a file, whole or not at all, and returns once that is on disk. Only the owner can read the file.
func WriteJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return SyncDir(dir)
}

// SyncDir returns once the names in a directory are on disk.
func SyncDir(dir string) error {
	parent, err := os.Open(dir) //nolint:gosec // The path is the caller's.
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}
