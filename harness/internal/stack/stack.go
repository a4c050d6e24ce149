// Package stack describes where something went wrong, for a log that must hold no secret.
package stack

import (
	"fmt"
	"log/slog"
	"runtime"
	"strings"
)

const maxFrames = 32

// Attr lists the calls that led to its caller. Unlike the runtime's own trace, it shows no arguments.
func Attr() slog.Attr {
	const skipped = 2 // runtime.Callers and Attr
	counters := make([]uintptr, maxFrames)
	frames := runtime.CallersFrames(counters[:runtime.Callers(skipped, counters)])
	var text strings.Builder
	for {
		frame, more := frames.Next()
		fmt.Fprintf(&text, "%s\n\t%s:%d\n", frame.Function, frame.File, frame.Line)
		if !more {
			return slog.String("stack", text.String())
		}
	}
}

// LogPanic logs a value that was just recovered, with the stack of its panic. Only the runtime's own errors are quoted:
// any other value may hold a secret, and is given by its type.
func LogPanic(log *slog.Logger, recovered any) {
	cause := fmt.Sprintf("a value of type %T", recovered)
	if fault, ok := recovered.(runtime.Error); ok {
		cause = fault.Error()
	}
	log.Error("recovered from a panic", "cause", cause, Attr())
}
