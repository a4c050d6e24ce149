package a2aserver

import (
	"net/http"
	"slices"

	"github.com/oharness/oharness-operator/harness/internal/protocol"
)

// writeBytes is how much a client must take within the time of one write.
const writeBytes = 32 << 10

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
		protocol.BoundWrite(w.control)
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
