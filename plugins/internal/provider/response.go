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
	// maxReply bounds a reply as it is sent. The longest that models write, with a chunk for each token, take half of it.
	maxReply = 64 << 20
	// maxLine is the bound that both SDKs put on a line of a stream.
	maxLine = 32 << 20
)

// Errors of a stream that began well.
var (
	ErrCut          = errors.New("the model's stream ended before the reply did")
	ErrGarbled      = errors.New("the model's server sent something that is not its API's format; check baseURL")
	ErrTooManyCalls = fmt.Errorf("the model's reply has more than %d calls", limit.ReplyCalls)
)

// Check is a middleware for the SDKs. It makes a [Fault] of any reply but a success, and bounds the size of that.
func Check(request *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	response, err := next(request)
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
	fault.StatusCode, fault.header = response.StatusCode, response.Header
	return nil, fault
}

// Finish reads the little that follows a stream's last event, so that its connection can be used again.
func Finish(response *http.Response) {
	patience := time.AfterFunc(50*time.Millisecond, func() { _ = response.Body.Close() })
	defer patience.Stop()
	_, _ = io.CopyN(io.Discard, response.Body, maxErrorBody)
	_ = response.Body.Close()
}
