package sandbox

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/oharness/oharness-operator/internal/lazy"
)

// HealthPath answers anyone, with no body. All other routes begin with /v1.
const HealthPath = "/healthz"

// ErrUnreachable is a request that never got to the server, and so had no effect.
var ErrUnreachable = errors.New("the sandbox cannot be reached")

// Refusal is the body of any reply but a success. Its message is written for the model.
type Refusal struct {
	Status  int    `json:"-"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string { return r.Message }

var folderName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9._:-]{0,199}$`)

// sessionDir returns the folder of a session, which may not exist yet.
func (s *Server) sessionDir(session string) (string, error) {
	if !folderName().MatchString(session) {
		return "", fmt.Errorf("%q is not a session's id", session)
	}
	return filepath.Join(s.Dir, "sessions", session), nil
}
