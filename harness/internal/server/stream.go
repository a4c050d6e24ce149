package server

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
	"github.com/oharness/oharness-operator/harness/internal/service"
)

const eventStream = "text/event-stream"

// stream is one reply of server-sent events.
type stream struct {
	// mu keeps a heartbeat out of the middle of an event.
	mu sync.Mutex
	*eventWriter
}

// stream sends the batches as server-sent events. It returns an error that came before anything was sent.
func (s *server) stream(ctx context.Context, w http.ResponseWriter, batches iter.Seq2[service.Batch, error]) error {
	w.Header().Set("X-Accel-Buffering", "no")
	out := &stream{eventWriter: s.newEventWriter(w, eventStream)}
	defer out.control.SetWriteDeadline(time.Time{}) //nolint:errcheck // A writer without deadlines has none to lift.
	stopBeating := protocol.Repeat(protocol.KeepAliveInterval, out.beat)
	defer stopBeating()
	for batch, err := range batches {
		if err != nil {
			return out.fail(err)
		}
		err = out.send(ctx, batch)
		if _, unreadable := errors.AsType[unreadableEvent](err); unreadable {
			return out.fail(err)
		}
		if err != nil {
			break // The client has gone.
		}
	}
	return nil
}

func (s *stream) send(ctx context.Context, batch service.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, item := range batch.Items {
		prefix := func(kind api.EventType) string {
			return "id: " + item.At.String() + "\nevent: " + string(kind) + "\ndata: "
		}
		if err := s.add(ctx, batch.Session, item, prefix); err != nil {
			return err
		}
		s.addText("\n\n")
	}
	return s.flush()
}

// fail ends a stream that has begun with the event "error". Its data has no space after the colon, which means the
// same, but keeps clients that know only events of the session from taking it for one.
func (s *stream) fail(cause error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.started && len(s.pending) == 0 {
		return cause
	}
	if refusal, ok := errors.AsType[*api.Error](cause); ok {
		data, _ := json.Marshal(api.ErrorReply{Error: refusal}) // Strings always encode.
		s.addText("event: error\ndata:" + string(data) + "\n\n")
	}
	_ = s.flush() // The client has gone, and cannot be told.
	return nil
}

// beat writes a comment. If that fails, the request's context ends, and with it the batches.
func (s *stream) beat() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addText(": heartbeat\n\n")
	_ = s.flush()
}
