// Package problem is how the operator says why a Harness is not as its spec wants.
package problem

import "fmt"

// Problem becomes a condition. Its message names the cause and the next step, and holds no config value, clock or
// counter.
type Problem struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Stalled says that waiting is not expected to help.
	Stalled bool `json:"stalled,omitempty"`
	// LogPod or LogSecret has the log that the message points to. They are not stored with a revision's failure, which
	// outlives both.
	LogPod    string `json:"-"`
	LogSecret string `json:"-"`
}

// Waiting returns a problem that may pass by itself.
func Waiting(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Stalling returns a problem that somebody has to mend.
func Stalling(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...), Stalled: true}
}
