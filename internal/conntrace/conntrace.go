// Package conntrace tells a request that never left from one whose outcome is unknown.
package conntrace

import (
	"context"
	"net/http/httptrace"
	"sync/atomic"
)

// Watch returns a context for one request, and a function that reports whether it never got a connection.
func Watch(ctx context.Context) (context.Context, func() bool) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	return httptrace.WithClientTrace(ctx, trace), func() bool { return !connected.Load() }
}
