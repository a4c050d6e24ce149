package mcp

import (
	"mime"
	"net/http"

	"github.com/oharness/oharness-operator/internal/lazy"
)

// maxMessage bounds one message of a server: a line, an event or a body.
const maxMessage = 16 << 20

// overLimit matches the error for each of the three, of which the SDK passes on only the text.
var overLimit = lazy.Regexp(`token too long|maximum line length|SSE event exceeded|` +
	`failed to read body: http: request body too large`)

// boundBody bounds a reply that the SDK would read whole.
func boundBody(response *http.Response) {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // What is unreadable is no stream.
	if kind != "text/event-stream" {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessage)
	}
}
