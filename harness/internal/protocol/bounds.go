package protocol

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/internal/limit"
)

const (
	maxBody      = 1 << 20
	maxOverhead  = 6 << 20
	bodyTimeout  = time.Minute
	writeTimeout = time.Minute
)

// ReadBody returns a request's body, unless that is too large or too slow.
func ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, api.CodeTooLarge.Errorf("a request body has at most %d bytes", maxBody)
	}
	if err != nil {
		return nil, api.CodeInvalidRequest.Errorf("the request body could not be read")
	}
	_ = control.SetReadDeadline(time.Time{}) // Otherwise it would end a long turn's request.
	return body, nil
}

// CheckValues refuses JSON that has so many small values that it would take far more memory as a T than as text. No
// request within the other limits has that many.
func CheckValues[T any](data []byte) error {
	if limit.DecodesPast[T](data, len(data)+maxOverhead) {
		return api.CodeTooLarge.Errorf("a list in the request body has too many items")
	}
	return nil
}

// BoundWrite drops a client that does not take the next write in time, so that it cannot hold a reply in memory.
func BoundWrite(control *http.ResponseController) {
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // A writer without deadlines cannot stall.
}
