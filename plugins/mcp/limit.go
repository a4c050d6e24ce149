package mcp

import (
	"bufio"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"

	"github.com/oharness/oharness-operator/internal/lazy"
	"github.com/oharness/oharness-operator/internal/limit"
)

// maxMessage bounds one message of a server: a line, an event or a body.
const maxMessage = 16 << 20

// overlongLine stands in for a line past the limit. It is no field of an event, so the SDK fails and quotes it. After
// an error of the body it would ask for the same event again.
const overlongLine = "overlong line of an event"

// overLimit matches the error for each of the three, of which the SDK passes on only the text.
var overLimit = lazy.Regexp(`token too long|maximum line length|SSE event exceeded|` +
	`failed to read body: http: request body too large|` + overlongLine)

// boundBody bounds a reply that the SDK would read whole, and the lines of a stream.
func boundBody(response *http.Response) {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // What is unreadable is no stream.
	if kind == "text/event-stream" {
		response.Body = &boundedLines{Closer: response.Body, lines: bufio.NewReader(response.Body)}
	} else {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessage)
	}
}

// boundedLines passes a line on once all of it is there. The SDK would take four times the limit to refuse one.
type boundedLines struct {
	io.Closer
	lines   *bufio.Reader
	unread  []byte
	refused bool
}

func (b *boundedLines) Read(into []byte) (n int, err error) {
	if len(b.unread) == 0 {
		b.unread, err = b.nextLine()
	}
	n = copy(into, b.unread)
	b.unread = b.unread[n:]
	return n, err
}

func (b *boundedLines) nextLine() ([]byte, error) {
	if b.refused {
		return nil, io.EOF
	}
	line := limit.Buffer{Limit: maxMessage}
	defer line.Reset()
	err := line.AddLine(b.lines)
	if errors.Is(err, limit.ErrTooLarge) {
		b.refused = true
		return []byte(overlongLine + "\n"), nil
	}
	if err != nil {
		return nil, err
	}
	return slices.Concat(line.Bytes(), []byte("\n")), nil
}
