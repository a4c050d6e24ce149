package provider

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	maxErrorBody = 64 << 10
	maxQuote     = 400
	// echoLength is how much of a secret a server's message must repeat to be withheld.
	echoLength = 8
)

// Errors of a stream that began well.
var (
	ErrCut     = errors.New("the model's stream ended before the reply did")
	ErrGarbled = errors.New("the model's server sent something that is not its API's format; check baseURL")
)

// Fault is an error that a server reported, as a status or inside a stream.
type Fault struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	// Code is a string, a number or null.
	Code       json.RawMessage `json:"code"`
	StatusCode int             `json:"status_code"`
	Details    json.RawMessage `json:"details"`

	header http.Header
}

func (*Fault) Error() string { return "the model's server reported an error" }

// FaultIn finds the error in a body or an event: under "error" as an object or a string, or else at the top.
func FaultIn(data []byte) *Fault {
	var body struct {
		Error json.RawMessage `json:"error"`
	}
	fault := &Fault{}
	// What does not decode stays empty, and the status speaks for it.
	if _ = json.Unmarshal(data, &body); body.Error == nil {
		body.Error = data
	}
	if json.Unmarshal(body.Error, &fault.Message) != nil {
		_ = json.Unmarshal(body.Error, fault)
	}
	return fault
}

// Check is a middleware for the SDKs. It makes a [Fault] of any reply but a success.
func Check(request *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	response, err := next(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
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

var (
	overflowWords = regexp.MustCompile(`(?i)context_length_exceeded|exceed_context_size|request_too_large|prompt (is )?too long|` +
		`exceeds the context window|maximum (context|prompt) length is|reduce the length of the messages`)
	quotaWords = regexp.MustCompile(`insufficient_quota|billing_error|enforced_spend_limit_reached|credit balance is too low`)
)

func (f *Fault) kind() plugin.ModelErrorKind {
	words := strings.Join([]string{f.Type, string(f.Code), f.Message, string(f.Details)}, " ")
	number, _ := strconv.Atoi(string(f.Code))
	switch status := cmp.Or(f.StatusCode, number); {
	case overflowWords.MatchString(words):
		return plugin.ModelContextOverflow
	case status == http.StatusPaymentRequired || quotaWords.MatchString(words):
		return plugin.ModelOutOfQuota
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return plugin.ModelUnauthorized
	case f.header.Get("X-Should-Retry") == "false":
		return plugin.ModelRejected
	case status == http.StatusTooManyRequests || status == 0 && strings.Contains(words, "rate_limit"):
		return plugin.ModelRateLimited
	case status >= 500 || status == http.StatusRequestTimeout || status == http.StatusConflict,
		status == 0 && !strings.Contains(words, "invalid_"), f.header.Get("X-Should-Retry") == "true":
		return plugin.ModelUnavailable
	default:
		return plugin.ModelRejected
	}
}

func (f *Fault) retryAfter() time.Duration {
	if wait, err := time.ParseDuration(f.header.Get("Retry-After-Ms") + "ms"); err == nil {
		return wait
	}
	if wait, err := time.ParseDuration(f.header.Get("Retry-After") + "s"); err == nil {
		return wait
	}
	if at, err := http.ParseTime(f.header.Get("Retry-After")); err == nil {
		return time.Until(at)
	}
	return 0
}

func (f *Fault) explain(secrets []string) *plugin.ModelError {
	kind := f.kind()
	message := map[plugin.ModelErrorKind]string{
		plugin.ModelContextOverflow: "the conversation is too long for the model",
		plugin.ModelOutOfQuota:      "the model provider's quota or credit is used up",
		plugin.ModelUnauthorized:    "the model provider refused the key; check apiKey",
		plugin.ModelRateLimited:     "the model provider is limiting the rate of requests",
		plugin.ModelUnavailable:     "the model provider failed",
		plugin.ModelRejected:        "the model provider rejected the request",
	}[kind]
	if f.StatusCode != 0 {
		message += fmt.Sprintf(" (HTTP %d)", f.StatusCode)
	}
	// A refusal of a key often quotes both its ends.
	if f.Message != "" && kind != plugin.ModelUnauthorized && !echoes(f.Message, secrets) {
		message += fmt.Sprintf(": %.*s", maxQuote, f.Message)
	}
	return &plugin.ModelError{Kind: kind, Message: message, RetryAfter: f.retryAfter()}
}

// explain words an error without its text, which may hold the URL.
func explain(err error, secrets []string) error {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.explain(secrets)
	}
	explained := &plugin.ModelError{Kind: plugin.ModelUnavailable, Message: "the connection to the model's server failed"}
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, ErrCut), errors.Is(err, io.ErrUnexpectedEOF):
		explained.Message = ErrCut.Error()
	case errors.Is(err, ErrGarbled):
		explained.Message = ErrGarbled.Error()
	case unknownHost:
		explained.Message = "the name of the model's server does not resolve"
	case errors.Is(err, syscall.ECONNREFUSED):
		explained.Message = "the model's server refused the connection"
	case untrusted:
		explained.Kind, explained.Message = plugin.ModelRejected, "the certificate of the model's server is not trusted; add its CA"
	}
	return explained
}

func secretsOf(baseURL string, key plugin.Secret) []string {
	secrets := []string{string(key), url.QueryEscape(string(key))}
	if base, err := url.Parse(baseURL); err == nil {
		password, _ := base.User.Password()
		secrets = append(secrets, base.User.Username(), password, base.RawQuery)
		if len(base.Path) >= echoLength {
			secrets = append(secrets, base.Path)
		}
	}
	return secrets
}

func echoes(text string, secrets []string) bool {
	for _, secret := range secrets {
		length := min(len(secret), echoLength)
		for i := 0; length > 0 && i+length <= len(secret); i++ {
			if strings.Contains(text, secret[i:i+length]) {
				return true
			}
		}
	}
	return false
}
