package server

import (
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
)

const (
	eventStream = "text/event-stream"
	// heartbeat is well below the minute after which proxies commonly close a silent connection.
	heartbeat    = 15 * time.Second
	writeTimeout = time.Minute
)

// stream sends the batches as server-sent events. A failed write ends the request's context, and so the batches.
func stream(w http.ResponseWriter, batches iter.Seq[[]api.Event]) {
	w.Header().Set("Content-Type", eventStream)
	w.Header().Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(w)
	defer control.SetWriteDeadline(time.Time{}) //nolint:errcheck // A writer without deadlines has none to lift.
	var mu sync.Mutex
	send := func(text []byte) bool {
		mu.Lock()
		defer mu.Unlock()
		_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
		_, err := w.Write(text)
		return err == nil && control.Flush() == nil
	}
	send(nil)

	var beating sync.WaitGroup
	defer beating.Wait()
	done := make(chan struct{})
	defer close(done)
	beating.Go(func() {
		for tick := time.Tick(heartbeat); ; {
			select {
			case <-tick:
				send([]byte(": heartbeat\n\n"))
			case <-done:
				return
			}
		}
	})

	var text []byte
	for batch := range batches {
		text = text[:0]
		for _, event := range batch {
			data, err := json.Marshal(event)
			if err != nil {
				return
			}
			text = fmt.Appendf(text, "id: %s\nevent: %s\ndata: %s\n\n", event.ID, event.Type, data)
		}
		if !send(text) {
			return
		}
	}
}
