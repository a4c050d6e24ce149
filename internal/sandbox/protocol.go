package sandbox

import (
	"errors"
	"net/url"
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

// sessionPath is how the routes of a session begin.
func sessionPath(session string) string { return "/v1/sessions/" + url.PathEscape(session) }
