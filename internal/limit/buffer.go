package limit

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// heapBytes is the most that a [Buffer] keeps on the heap.
const heapBytes = 256 << 10

// Buffer gathers an input that may be huge, and costs no more memory than that input's size. A slice that grew would
// cost several times as much: it leaves its earlier copies behind, and lets as much garbage pile up as it is large. So
// a large input moves once, to memory that is mapped for it and of which only the written pages are resident.
//
// The owner calls [Buffer.Reset] in the end.
type Buffer struct {
	// Limit is a number of bytes that makes whole MiB.
	Limit int

	data   []byte
	mapped bool
}

// Bytes returns the content. Using it after the next write or reset may crash the process.
func (b *Buffer) Bytes() []byte { return b.data }

// Len returns the size of the content.
func (b *Buffer) Len() int { return len(b.data) }

// Write adds all of data, or else nothing and returns an error that matches [ErrTooLarge].
func (b *Buffer) Write(data []byte) (int, error) {
	size := len(b.data) + len(data)
	if size > b.Limit {
		return 0, tooLarge(b.Limit)
	}
	if size > heapBytes && !b.mapped {
		b.moveOffHeap()
	}
	b.data = append(b.data, data...)
	return len(data), nil
}

// moveOffHeap leaves the content to grow on the heap if the system maps nothing.
func (b *Buffer) moveOffHeap() {
	if region, err := mapMemory(b.Limit); err == nil {
		b.data = append(region[:0], b.data...)
		b.mapped = true
	}
}

// AddLine adds the next line without its end. A last line need not have one. After that the error is [io.EOF].
func (b *Buffer) AddLine(from *bufio.Reader) error {
	for begun := false; ; begun = true {
		part, more, err := from.ReadLine()
		if begun && errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if _, err := b.Write(part); err != nil || !more {
			return err
		}
	}
}

// Reset empties the buffer, and gives the memory of a large input back to the system.
func (b *Buffer) Reset() {
	if !b.mapped {
		b.data = b.data[:0]
		return
	}
	unmapMemory(b.data[:cap(b.data)])
	b.data = nil
	b.mapped = false
}

func tooLarge(limit int) error { return fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20) }
