package prober

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"syscall"

	"github.com/oharness/oharness-operator/controllers/internal/status"
	"github.com/oharness/oharness-operator/harness/report"
)

// Answer is what came of asking a pod.
type Answer struct {
	// Report is nil if the pod gave none.
	Report *report.Report
	// Failure then says why, in words that are fit for status: none of them are the pod's.
	Failure string
}

// probe always returns an answer. The error that goes with a failure is for the log.
func (p *Prober) probe(ctx context.Context, url string, number int64) (*Answer, error) {
	code, body, err := p.get(ctx, url)
	if err != nil { // The error may quote a malformed reply, so it is cut.
		return &Answer{Failure: connectionFailure(err)}, fmt.Errorf("%.300s", err.Error())
	}
	parsed, err := parseReply(code, body, number)
	if err != nil {
		return &Answer{Failure: err.Error()}, err
	}
	return &Answer{Report: parsed}, nil
}

func (p *Prober) get(ctx context.Context, url string) (code int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, nil, err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxReport+1))
	return response.StatusCode, body, err
}

func parseReply(code int, body []byte, number int64) (*report.Report, error) {
	switch {
	case code != http.StatusOK:
		return nil, fmt.Errorf("the reply has HTTP status %d", code)
	case len(body) > maxReport:
		return nil, fmt.Errorf("the reply is larger than %d KiB", maxReport>>10)
	default:
		return status.ParseReport(body, number)
	}
}

func connectionFailure(err error) string {
	switch {
	case os.IsTimeout(err):
		return fmt.Sprintf("no reply came within %s", timeout)
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	default:
		return "the connection failed, and the operator's log has the error"
	}
}
