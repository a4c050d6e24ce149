package platform

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"

	"github.com/aws/smithy-go/eventstream"
)

const eventStreamType = "application/vnd.amazon.eventstream"

// eventReader reads Bedrock's binary event stream as the server-sent events of Anthropic's API.
type eventReader struct {
	io.Closer
	frames  *bufio.Reader
	decoder *eventstream.Decoder
	pending bytes.Buffer
}

func newEventReader(body io.ReadCloser) *eventReader {
	return &eventReader{Closer: body, frames: bufio.NewReader(body), decoder: eventstream.NewDecoder()}
}

func (r *eventReader) Read(into []byte) (int, error) {
	for r.pending.Len() == 0 {
		frame, err := r.decoder.Decode(r.frames, nil)
		if err != nil {
			return 0, err
		}
		event, err := eventIn(frame)
		if err != nil {
			return 0, err
		}
		if len(event) > 0 {
			r.pending.WriteString("data: ")
			r.pending.Write(bytes.ReplaceAll(event, []byte("\n"), []byte("\ndata: ")))
			r.pending.WriteString("\n\n")
		}
	}
	return r.pending.Read(into)
}

// eventIn returns nothing for a kind of event that it does not know.
func eventIn(frame eventstream.Message) ([]byte, error) {
	header := func(name string) string {
		if value := frame.Headers.Get(name); value != nil {
			return value.String()
		}
		return ""
	}
	var payload struct {
		Bytes   []byte `json:"bytes"`
		Message string `json:"message"`
	}
	err := json.Unmarshal(frame.Payload, &payload)
	switch {
	case header(":message-type") != "event":
		name := cmp.Or(header(":exception-type"), header(":error-code"))
		message := cmp.Or(payload.Message, header(":error-message"))
		fault := map[string]any{"type": name, "message": message, "code": statusOf(name)}
		return json.Marshal(map[string]any{"type": "error", "error": fault})
	case header(":event-type") == "chunk":
		return payload.Bytes, err
	default:
		return nil, nil
	}
}

// statusOf returns the status that says what to do about an exception. All but these are worth another try.
func statusOf(exception string) int {
	switch exception {
	case "validationException":
		return http.StatusBadRequest
	case "throttlingException":
		return http.StatusTooManyRequests
	default:
		return http.StatusServiceUnavailable
	}
}
