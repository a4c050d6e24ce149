package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// maxLoggedLine is the length of the longest stray line that is logged. A cut line could end in part
// of a secret, which would not be masked.
const maxLoggedLine = 4096

// messageReader passes on the JSON-RPC messages in a command's standard output, and logs its other lines.
type messageReader struct {
	io.Closer
	lines *bufio.Scanner
	log   func(line string)
	// unread is the rest of the current message.
	unread bytes.Buffer
	// indented gathers an object that is printed on several lines.
	indented []byte
}

func newMessageReader(stdout io.ReadCloser, log func(string)) *messageReader {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxMessage)
	return &messageReader{Closer: stdout, lines: lines, log: log}
}

func (r *messageReader) Read(buffer []byte) (int, error) {
	for r.unread.Len() == 0 {
		if !r.lines.Scan() {
			return 0, cmp.Or(r.lines.Err(), io.EOF)
		}
		if message := r.takeLine(r.lines.Bytes()); message != nil {
			r.unread = *bytes.NewBuffer(slices.Concat(bytes.TrimSpace(message), []byte("\n")))
		}
	}
	return r.unread.Read(buffer)
}

// takeLine returns the message that a line is or completes, or nil.
func (r *messageReader) takeLine(line []byte) []byte {
	if isMessage(line) {
		r.indented = nil
		return line
	}
	if string(line) == "{" || r.indented != nil && len(r.indented) < maxMessage {
		r.indented = append(r.indented, line...)
		if string(line) != "}" {
			return nil
		}
		line = r.indented
		r.indented = nil
	}
	// A greeting without a line break, or a byte order mark, stands in front of a response.
	if start := bytes.IndexByte(line, '{'); start >= 0 && isResponse(line[start:]) {
		return line[start:]
	}
	if text := bytes.TrimSpace(line); len(text) > 0 && len(text) <= maxLoggedLine {
		r.log(string(text))
	}
	return nil
}

func isMessage(line []byte) bool {
	var batch []json.RawMessage
	if bytes.HasPrefix(line, []byte("[")) {
		if err := json.Unmarshal(line, &batch); err == nil && len(batch) > 0 {
			line = batch[0]
		}
	}
	_, err := jsonrpc.DecodeMessage(line)
	return err == nil && json.Valid(line)
}

func isResponse(text []byte) bool {
	message, _ := jsonrpc.DecodeMessage(text) // What is no message is no response.
	_, ok := message.(*jsonrpc.Response)
	return ok && json.Valid(text)
}
