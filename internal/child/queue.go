package child

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"
)

// ErrBacklog is a write to a [Queue] that is full.
var ErrBacklog = errors.New("the program does not read its input")

// Queue is a child's standard input. Writes are queued, so that a child that does not read holds up no writer.
type Queue struct {
	// Backlog, if it is set before the first write, fails a write while more bytes than that wait in the queue.
	Backlog int64

	pipe io.WriteCloser

	mu      sync.Mutex
	changed *sync.Cond
	queue   [][]byte
	closed  bool
	// queued counts the bytes of all writes, and dequeued those of the writes that have left the queue.
	queued, dequeued int64
}

// NewQueue returns a queue in front of a pipe. The caller runs Feed, which closes the pipe.
func NewQueue(pipe io.WriteCloser) *Queue {
	in := &Queue{pipe: pipe}
	in.changed = sync.NewCond(&in.mu)
	return in
}

func (in *Queue) Write(data []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed {
		return 0, os.ErrClosed
	}
	if in.Backlog > 0 && in.queued-in.dequeued > in.Backlog {
		return 0, ErrBacklog
	}
	in.queue = append(in.queue, slices.Clone(data))
	in.queued += int64(len(data))
	in.changed.Signal()
	return len(data), nil
}

// Close ends the input after what is queued.
func (in *Queue) Close() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closed = true
	in.changed.Signal()
	return nil
}

// Feed passes the queue to the pipe, until the input has ended or the pipe is broken.
func (in *Queue) Feed() error {
	defer closeAll(in, in.pipe)
	for {
		data, ok := in.next()
		if !ok {
			return nil
		}
		if _, err := in.pipe.Write(data); err != nil {
			return err
		}
	}
}

func (in *Queue) next() (data []byte, ok bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for len(in.queue) == 0 && !in.closed {
		in.changed.Wait()
	}
	if len(in.queue) == 0 {
		return nil, false
	}
	data = in.queue[0]
	in.queue[0] = nil
	in.queue = in.queue[1:]
	in.dequeued += int64(len(data))
	return data, true
}

// Mark notes how much has been written. The function that it returns reports whether the child has yet to read some
// of that, and false when it cannot tell.
func (p *Process) Mark() (unread func() bool) {
	in := p.input
	in.mu.Lock()
	defer in.mu.Unlock()
	mark := in.queued
	return func() bool {
		in.mu.Lock()
		defer in.mu.Unlock()
		return in.dequeued-bytesIn(p.pipes.Stdin) < mark
	}
}
