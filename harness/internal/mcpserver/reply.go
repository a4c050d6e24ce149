package mcpserver

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/internal/protocol"
)

// reply is the response to one request. The SDK and the tool both write to it, and it drops a client that has stopped
// reading.
type reply struct {
	http.ResponseWriter
	control *http.ResponseController
	// abandoned is closed when the client has gone, or its credential has ended. The SDK hides that from a tool.
	abandoned <-chan struct{}
	// mu keeps a heartbeat out of the middle of an event, which the SDK writes in one piece.
	mu sync.Mutex
}

func newReply(w http.ResponseWriter, r *http.Request) *reply {
	w.Header().Set("X-Accel-Buffering", "no")
	return &reply{ResponseWriter: w, control: http.NewResponseController(w), abandoned: r.Context().Done()}
}

func (r *reply) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	protocol.BoundWrite(r.control)
	return r.ResponseWriter.Write(data)
}

// FlushError serves an [http.ResponseController].
func (r *reply) FlushError() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.control.Flush()
}

// beat writes a comment. If that fails, the request is abandoned.
func (r *reply) beat() {
	if _, err := io.WriteString(r, ": heartbeat\n\n"); err == nil {
		_ = r.FlushError()
	}
}

func (r *reply) liftDeadline() { _ = r.control.SetWriteDeadline(time.Time{}) }

type replyKey struct{}

func withReply(ctx context.Context, out *reply) context.Context {
	return context.WithValue(ctx, replyKey{}, out)
}

// replyFrom works in a tool because a stateless server's calls have the values of their request's context.
func replyFrom(ctx context.Context) *reply {
	out, _ := ctx.Value(replyKey{}).(*reply)
	return out
}
