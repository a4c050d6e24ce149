package module

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/limit"
)

// maxFrame holds the request to a model with a window of a million tokens, several times over.
const maxFrame = 32 << 20

var errLongLine = fmt.Errorf("it sent a line over the limit of %d MiB", maxFrame>>20)

// frames carries one JSON value a line.
type frames struct {
	in  *bufio.Reader
	out io.WriteCloser
	// malformed says that the other side sent something else.
	malformed atomic.Bool
	// overlong says that this was a line over the limit.
	overlong atomic.Bool
}

func newFrames(in io.Reader, out io.WriteCloser) *frames {
	return &frames{in: bufio.NewReader(document.Reader(in)), out: out}
}

// ReadObject uses no Scanner, which searches a long line again from its start after every read.
func (f *frames) ReadObject(into any) error {
	buffer := limit.Buffer{Limit: maxFrame}
	defer buffer.Reset()
	var line []byte
	for len(line) == 0 {
		buffer.Reset()
		err := buffer.AddLine(f.in)
		if errors.Is(err, limit.ErrTooLarge) || buffer.Len() == maxFrame {
			f.overlong.Store(true)
			return f.failMalformed()
		}
		if err != nil {
			return err
		}
		line = bytes.TrimSpace(buffer.Bytes())
	}
	if line[0] != '{' {
		return f.failMalformed()
	}
	if err := json.Unmarshal(line, into); err != nil {
		return f.failMalformed() // The decoder's error would quote the line.
	}
	return nil
}

func (f *frames) failMalformed() error {
	f.malformed.Store(true)
	return io.ErrUnexpectedEOF
}

func (f *frames) WriteObject(value any) error {
	line, err := json.Marshal(value)
	if len(line) >= maxFrame {
		err = fmt.Errorf("a message to or from a module has at most %d bytes", maxFrame)
	}
	if err == nil {
		_, err = f.out.Write(append(line, '\n'))
	}
	return err
}

func (f *frames) Close() error { return f.out.Close() }
