package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/internal/lazy"
)

const (
	// maxCauses bounds how many gateways' errors are unwrapped.
	maxCauses = 3
	// maxFault bounds an error inside a stream, which is copied and searched several times.
	maxFault = 1 << 20
)

// Fault is an error that a server reported, as a status or inside a stream.
type Fault struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	// Code and Status are each a string, a number or null.
	Code       json.RawMessage `json:"code"`
	Status     json.RawMessage `json:"status"`
	StatusCode int             `json:"status_code"`
	Details    json.RawMessage `json:"details"`

	header http.Header
	// flagged says that OpenRouter named reasons of moderation.
	flagged bool
}

func (*Fault) Error() string { return "the model's server reported an error" }

// FaultIn finds the error in a body or an event, or in the first of a list of them: under "error" as an object or a
// string, or else at the top. Fields that do not decode stay empty, and the HTTP status decides the kind.
func FaultIn(data []byte) *Fault {
	if len(data) > maxFault {
		return &Fault{Type: "invalid_reply", Message: fmt.Sprintf("its error is larger than %d MiB", maxFault>>20)}
	}
	return faultIn(data, maxCauses)
}

func faultIn(data []byte, causes int) *Fault {
	var list []json.RawMessage
	if err := json.Unmarshal(data, &list); err == nil && len(list) > 0 {
		data = list[0]
	}
	var body struct {
		Error json.RawMessage `json:"error"`
	}
	_ = json.Unmarshal(data, &body)
	if body.Error != nil && string(body.Error) != "null" {
		data = body.Error
	}
	fault := &Fault{}
	if err := json.Unmarshal(data, &fault.Message); err == nil {
		return fault
	}
	var more struct {
		Detail   string `json:"detail"`
		Metadata struct {
			Raw     json.RawMessage `json:"raw"`
			Reasons []string        `json:"reasons"`
		} `json:"metadata"`
	}
	_ = json.Unmarshal(data, fault)
	_ = json.Unmarshal(data, &more)
	fault.Message = cmp.Or(fault.Message, more.Detail)
	fault.flagged = len(more.Metadata.Reasons) > 0
	if more.Metadata.Raw != nil && causes > 0 {
		fault.addCause(faultIn(unquoteJSON(more.Metadata.Raw), causes-1))
	}
	return fault
}

// unquoteJSON returns the JSON that a JSON string holds, and any other value as it is.
func unquoteJSON(value []byte) []byte {
	var text string
	if err := json.Unmarshal(value, &text); err == nil && json.Valid([]byte(text)) {
		return []byte(text)
	}
	return value
}

// addCause adds the error of the provider behind a gateway. A message that is a page of HTML is left out.
func (f *Fault) addCause(cause *Fault) {
	f.Type += " " + cause.labels()
	if cause.Message != "" && !strings.HasPrefix(strings.TrimSpace(cause.Message), "<") {
		f.Message = strings.TrimPrefix(f.Message+": "+cause.Message, ": ")
	}
}

// labels joins the error's machine-readable fields.
func (f *Fault) labels() string {
	return strings.Join([]string{f.Type, string(f.Code), string(f.Status), string(f.Details)}, " ")
}

// httpStatus returns the status of the response, or the one that an error in a stream names, or zero.
func (f *Fault) httpStatus() int {
	if f.StatusCode != 0 {
		return f.StatusCode
	}
	for _, field := range []json.RawMessage{f.Code, f.Status} {
		if number, _ := strconv.Atoi(strings.Trim(string(field), `"`)); number >= 400 && number < 600 {
			return number
		}
	}
	return 0
}

// delayWords finds "try again in 1m2.5s", "retry after 20 seconds" and Google's "retryDelay": "23s".
var delayWords = lazy.Regexp(`(?i)(?:(?:try again|retry) (?:in|after) |"retryDelay": *")` +
	`((?:[\d.]+ ?(?:milliseconds?|seconds?|minutes?|hours?|ms|s|m|h))+)\b`)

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
	return delayIn(f.Message + " " + f.labels())
}

func delayIn(text string) time.Duration {
	match := delayWords().FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	units := strings.NewReplacer(" ", "", "milliseconds", "ms", "millisecond", "ms", "seconds", "s", "second", "s",
		"minutes", "m", "minute", "m", "hours", "h", "hour", "h")
	wait, _ := time.ParseDuration(units.Replace(strings.ToLower(match[1]))) // What is no duration asks for no wait.
	return wait
}
