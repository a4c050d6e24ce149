package notifywebhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"
)

const (
	attemptTimeout = 10 * time.Second
	// maxDrained is how much of a response is read, so that its connection can be used again.
	maxDrained = 64 << 10
)

// sender makes single attempts.
type sender struct {
	config config
	client *http.Client
}

// failure is why an attempt failed. It has nothing of the URL, the headers or the response, any of which may be secret.
type failure struct {
	cause      string
	mayPass    bool
	retryAfter time.Duration
}

func newSender(c config) sender {
	return sender{config: c, client: &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute},
		Timeout:       attemptTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// send returns nil when the receiver has taken the message.
func (s sender) send(ctx context.Context, m message) *failure {
	body, _ := json.Marshal(m) // It has only strings, numbers and the present time.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(s.config.URL), bytes.NewReader(body))
	if err != nil {
		return &failure{cause: "the URL cannot be used"}
	}
	request.Header.Set("Content-Type", "application/json")
	for name, value := range s.config.Headers {
		request.Header.Set(name, string(value))
	}
	response, err := s.client.Do(request)
	if err != nil {
		return &failure{cause: describeError(err), mayPass: true}
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxDrained) // The status is all that counts.
	return failureOf(response)
}

func failureOf(response *http.Response) *failure {
	status := response.StatusCode
	cause := "the receiver answered " + strconv.Itoa(status)
	switch {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		return &failure{cause: cause + ", and a redirect is not followed"}
	case status/100 == 5 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests:
		return &failure{cause: cause, mayPass: true, retryAfter: parseRetryAfter(response.Header.Get("Retry-After"))}
	default:
		return &failure{cause: cause}
	}
}

func parseRetryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseInt(header, 10, 32) // What is no number asks for no wait.
	return time.Duration(seconds) * time.Second
}

// describeError stands in for the error's own text, which quotes the URL.
func describeError(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host's name cannot be resolved"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the receiver's certificate is not trusted"
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return "the receiver did not answer in time"
	}
	return "the connection failed"
}
