package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"github.com/oharness/oharness-operator/internal/lazy"
)

// DeleteSession kills the commands of a session, and removes its folder if it has one.
func (c *Client) DeleteSession(ctx context.Context, session string) error {
	response, err := c.do(ctx, http.MethodDelete, sessionPath(session), nil, nil)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (s *Server) serveDeleteSession(w http.ResponseWriter, r *http.Request) {
	session := r.PathValue("session")
	dir, err := s.sessionDir(session)
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	s.commands.endSession(session)
	if err := removeFolder(dir); err != nil {
		refuse(w, http.StatusInternalServerError, err.Error())
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

// removeFolder also removes folders that may not be written, such as those of Go's module cache.
func removeFolder(dir string) error {
	err := os.RemoveAll(dir)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	// What stays locked fails the removal.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) //nolint:gosec // It is a folder.
		}
		return nil
	})
	return os.RemoveAll(dir)
}

var folderName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9._:-]{0,199}$`)

// sessionDir returns the folder of a session, which may not exist yet.
func (s *Server) sessionDir(session string) (string, error) {
	if !folderName().MatchString(session) {
		return "", fmt.Errorf("%q is not a session's id", session)
	}
	return filepath.Join(s.Dir, "sessions", session), nil
}
