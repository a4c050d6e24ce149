package platform

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"io"
	"net/http"

	"github.com/aws/smithy-go/eventstream"

	"github.com/oharness/oharness-operator/internal/limit"
)

const (
	eventStreamType = "application/vnd.amazon.eventstream"
	// maxFrame holds all of a reply as base64.
	maxFrame = limit.ReplyBytes * 3 / 2
)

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
		if r.nextIsTooLarge() {
			return 0, limit.ErrReplyTooLarge
		}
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

// nextIsTooLarge looks at the length with which a frame begins, since the decoder reads one of any size.
func (r *eventReader) nextIsTooLarge() bool {
	const prelude = 12 // The frame's length, that of its headers, and a checksum of both.
	start, err := r.frames.Peek(prelude)
	if err != nil || crc32.ChecksumIEEE(start[:8]) != binary.BigEndian.Uint32(start[8:]) {
		return false // The decoder names the fault.
	}
	return binary.BigEndian.Uint32(start) > maxFrame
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
