package a2aserver

import (
	"net/http"
	"slices"
	"time"
)

const (
	// A client is dropped if it does not take writeBytes within writeTimeout.
	writeBytes   = 32 << 10
	writeTimeout = time.Minute
)

// replyWriter drops a client that has stopped reading, and is the [http.Flusher] that the SDK needs for a stream.
type replyWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func newReplyWriter(w http.ResponseWriter) replyWriter {
	return replyWriter{ResponseWriter: w, control: http.NewResponseController(w)}
}

func (w replyWriter) Write(data []byte) (int, error) {
	written := 0
	for piece := range slices.Chunk(data, writeBytes) {
		_ = w.control.SetWriteDeadline(time.Now().Add(writeTimeout)) // A writer without deadlines cannot stall.
		n, err := w.ResponseWriter.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (w replyWriter) Flush() {
	_ = w.control.Flush() // If the client has gone, the next write says so.
}
