package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/feed"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
	"github.com/oharness/oharness-operator/harness/internal/service"
	"github.com/oharness/oharness-operator/internal/lrucache"
)

const (
	// writeBytes is about the most of a reply that a client which has stopped reading keeps in memory.
	writeBytes = 32 << 10
	// largeEventBytes bounds the encoded events that all replies share. The newest is kept whatever its size.
	largeEventBytes = 16 << 20
)

// encodedEvent is an event as JSON.
type encodedEvent struct {
	kind api.EventType
	data []byte
}

func encodeEvent(event *api.Event) (encodedEvent, error) {
	data, err := json.Marshal(event)
	return encodedEvent{event.Type, data}, err
}

// largeEvents lends out the events that a batch holds by reference. A reply takes one piece at a time and holds nothing
// else while it writes, so clients that stall cost the same however large the events are.
type largeEvents struct {
	service *service.Service
	// mu also keeps two events from being encoded at once.
	mu    sync.Mutex
	cache *lrucache.Cache[encodedEvent]
}

func newLargeEvents(events *service.Service) *largeEvents {
	return &largeEvents{service: events, cache: lrucache.New[encodedEvent](largeEventBytes)}
}

func (l *largeEvents) get(ctx context.Context, session int64, item feed.Item) (encodedEvent, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := fmt.Sprintf("%d/%d", session, item.At.Seq)
	encoded, cached := l.cache.Take(key)
	if !cached {
		event, err := l.service.Load(ctx, session, item)
		if err != nil {
			return encoded, err
		}
		encoded, err = encodeEvent(&event)
		if err != nil {
			return encoded, err
		}
	}
	l.cache.Put(key, encoded, min(len(encoded.data), largeEventBytes))
	return encoded, nil
}

// eventWriter writes the events of one reply.
type eventWriter struct {
	w       http.ResponseWriter
	control *http.ResponseController
	large   *largeEvents
	pending []byte
	// started says that the status has been sent.
	started bool
}

func (s *server) newEventWriter(w http.ResponseWriter, mediaType string) *eventWriter {
	w.Header().Set("Content-Type", mediaType)
	return &eventWriter{w: w, control: http.NewResponseController(w), large: s.largeEvents}
}

// unreadableEvent is the error of an event of which nothing has been written, so that the reply can still end well.
type unreadableEvent struct{ error }

func (u unreadableEvent) Unwrap() error { return u.error }

// prefixFunc returns what is written ahead of an event of that type.
type prefixFunc func(api.EventType) string

// add writes an event, after the text that prefix gives for its type.
func (ew *eventWriter) add(ctx context.Context, session int64, item feed.Item, prefix prefixFunc) error {
	if item.Event == nil {
		return ew.addLarge(ctx, session, item, prefix)
	}
	encoded, err := encodeEvent(item.Event)
	if err != nil {
		return unreadableEvent{err}
	}
	ew.addText(prefix(encoded.kind))
	ew.pending = append(ew.pending, encoded.data...)
	return ew.writeIfFull()
}

func (ew *eventWriter) addLarge(ctx context.Context, session int64, item feed.Item, prefix prefixFunc) error {
	for sent := 0; ; {
		encoded, err := ew.large.get(ctx, session, item)
		if err != nil && sent == 0 {
			return unreadableEvent{err}
		}
		if err != nil {
			return err
		}
		if sent == 0 {
			ew.addText(prefix(encoded.kind))
		}
		end := min(sent+writeBytes, len(encoded.data))
		ew.pending = append(ew.pending, encoded.data[sent:end]...)
		whole := end == len(encoded.data)
		sent = end
		if err := ew.writeIfFull(); err != nil || whole {
			return err
		}
	}
}

func (ew *eventWriter) addText(text string) { ew.pending = append(ew.pending, text...) }

func (ew *eventWriter) writeIfFull() error {
	if len(ew.pending) < writeBytes {
		return nil
	}
	return ew.write()
}

func (ew *eventWriter) write() error {
	ew.started = true
	protocol.BoundWrite(ew.control)
	_, err := ew.w.Write(ew.pending)
	ew.pending = ew.pending[:0]
	return err
}

func (ew *eventWriter) flush() error {
	if err := ew.write(); err != nil {
		return err
	}
	return ew.control.Flush()
}

// writeEventPage replies with a batch as an [api.List]. An event that cannot be read ends the page early, and so fails
// the request for the next.
func (s *server) writeEventPage(ctx context.Context, w http.ResponseWriter, page service.Batch, more bool) error {
	return s.writeItems(ctx, w, page, func(lastID string, endedEarly bool) string {
		if more || endedEarly {
			return `,"next":"` + lastID + `"}`
		}
		return "}"
	})
}

// writeItems replies with an object that begins with a batch as its "items". The function gives the rest of it.
func (s *server) writeItems(
	ctx context.Context, w http.ResponseWriter, page service.Batch, rest func(lastID string, endedEarly bool) string,
) error {
	endedEarly := false
	ew := s.newEventWriter(w, "application/json")
	ew.addText(`{"items":[`)
	separator, lastID := "", ""
	for _, item := range page.Items {
		err := ew.add(ctx, page.Session, item, func(api.EventType) string { return separator })
		if err != nil && lastID == "" && !ew.started {
			return err
		}
		if _, unreadable := errors.AsType[unreadableEvent](err); unreadable {
			endedEarly = true
			break
		}
		if err != nil {
			return nil // The client has gone, or finds its reply cut short.
		}
		separator, lastID = ",", item.At.String()
	}
	ew.addText("]" + rest(lastID, endedEarly) + "\n")
	_ = ew.write() // The client has gone, and cannot be told.
	return nil
}
