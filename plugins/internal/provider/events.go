package provider

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"

	"github.com/oharness/oharness-operator/internal/limit"
)

// Events yields the data of each server-sent event in a body, and an error if the body breaks. Data must not be used
// after its step of the loop. The readers of the vendors' SDKs would hold a long line five times over.
func Events(body io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		events := eventReader{lines: bufio.NewReader(body), data: limit.Buffer{Limit: maxReply}}
		defer events.data.Reset()
		for {
			err := events.next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(events.data.Bytes(), nil) {
				return
			}
		}
	}
}

type eventReader struct {
	lines *bufio.Reader
	data  limit.Buffer
}

// next reads up to the blank line that ends an event with data.
func (r *eventReader) next() error {
	r.data.Reset()
	for {
		start, more, err := r.lines.ReadLine()
		if err != nil {
			return err
		}
		if len(start) == 0 && r.data.Len() > 0 {
			return nil
		}
		into := io.Discard
		name, value, _ := bytes.Cut(start, []byte(":"))
		if string(name) == "data" {
			into = &r.data
		}
		if err := r.copyLine(into, bytes.TrimPrefix(value, []byte(" ")), more); err != nil {
			return err
		}
	}
}

// copyLine writes the part of a line that has been read, its rest if there is more, and its end.
func (r *eventReader) copyLine(into io.Writer, part []byte, more bool) (err error) {
	for length := len(part); length <= maxLine; length += len(part) {
		if _, err := into.Write(part); err != nil {
			return err
		}
		if !more {
			_, err = into.Write(lineEnd)
			return err
		}
		part, more, err = r.lines.ReadLine()
		if err != nil {
			return err
		}
	}
	return bufio.ErrTooLong
}

var lineEnd = []byte("\n")
