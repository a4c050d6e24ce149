package provider

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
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
