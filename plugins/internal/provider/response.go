package provider

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/oharness/oharness-operator/internal/limit"
)

const (
	maxErrorBody = 64 << 10
	// maxReply bounds a reply on the wire. The longest that models write, with a chunk for each token, is half of it.
	maxReply = 64 << 20
	// maxLine bounds a line of a stream, as the vendors' SDKs do.
	maxLine = 32 << 20
	// drainTimeout bounds the wait for the end of a body after its last event.
	drainTimeout = 50 * time.Millisecond
)

// Errors of a stream that began well.
var (
	ErrCut          = errors.New("the model's stream ended before the reply did")
	ErrGarbled      = errors.New("the model's server sent something that is not its API's format; check baseURL")
	ErrTooManyCalls = fmt.Errorf("the model's reply has more than %d calls", limit.ReplyCalls)
)

// check makes a [Fault] of any reply but a success, and bounds a success's size.
func check(response *http.Response, err error) (*http.Response, error) {
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		response.Body = http.MaxBytesReader(nil, response.Body, maxReply)
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	fault := FaultIn(body)
	fault.StatusCode = response.StatusCode
	fault.header = response.Header
	return nil, fault
}

// ReadWhole hands use the body of a reply that is not streamed, which it must not keep.
func ReadWhole(body io.Reader, use func([]byte) error) error {
	whole := limit.Buffer{Limit: maxReply}
	defer whole.Reset()
	if _, err := io.Copy(&whole, body); err != nil {
		return err
	}
	return use(whole.Bytes())
}

// Finish reads the little that follows a stream's last event, so that its connection can be used again.
func Finish(response *http.Response) {
	timeout := time.AfterFunc(drainTimeout, func() { _ = response.Body.Close() })
	defer timeout.Stop()
	_, _ = io.CopyN(io.Discard, response.Body, maxErrorBody)
	_ = response.Body.Close()
}
