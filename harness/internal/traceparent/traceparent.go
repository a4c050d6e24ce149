// Package traceparent takes a caller's W3C trace context from a request to the turn that it starts.
package traceparent

import (
	"context"
	"net/http"
	"strings"
)

// Parent is the span of a caller, with its ids in hex. The zero value means that there is none.
type Parent struct {
	TraceID string `json:"traceId"`
	SpanID  string `json:"spanId"`
	// Unsampled says that the caller does not record this trace.
	Unsampled bool `json:"unsampled,omitempty"`
}

type key struct{}

// Of returns the parent that came with a request.
func Of(ctx context.Context) Parent {
	parent, _ := ctx.Value(key{}).(Parent)
	return parent
}

// Handler puts the header of a request into its context, unless it is invalid or repeated.
func Handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if values := r.Header["Traceparent"]; len(values) == 1 {
			r = r.WithContext(context.WithValue(r.Context(), key{}, parse(values[0])))
		}
		next.ServeHTTP(w, r)
	})
}

// parse reads "version-trace-span-flags". A later version than 00 may have further fields.
func parse(header string) Parent {
	fields := strings.SplitN(header, "-", 5)
	if len(fields) < 4 {
		return Parent{}
	}
	version, trace, span, flags := fields[0], fields[1], fields[2], fields[3]
	isKnown := isHex(version, 2) && version != "ff" && (version != "00" || len(fields) == 4)
	if !isKnown || !isID(trace, 32) || !isID(span, 16) || !isHex(flags, 2) {
		return Parent{}
	}
	return Parent{TraceID: trace, SpanID: span, Unsampled: strings.Contains("02468ace", flags[1:])}
}

func isHex(text string, length int) bool {
	return len(text) == length && strings.Trim(text, "0123456789abcdef") == ""
}

func isID(text string, length int) bool { return isHex(text, length) && strings.Trim(text, "0") != "" }
