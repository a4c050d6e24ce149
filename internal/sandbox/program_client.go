package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/internal/child"
)

// maxInputBacklog bounds what a server that asks without reading the answers can make the harness hold.
const maxInputBacklog = 16 << 20

// ErrNoProgram is a program that the server's container does not have.
var ErrNoProgram = errors.New("command not found")

// Program is run without a shell, and talks over its standard input and output.
type Program struct {
	Args []string `json:"args"`
	// Env is added to the container's own variables.
	Env []string `json:"env,omitempty"`
	// Dir is by default the container's working directory.
	Dir string `json:"dir,omitempty"`
}

// Stream is the connection to a running program, whose processes end when it does.
type Stream struct {
	// Stdin never blocks.
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	conn halfCloser
	// ended is closed when the server has sent its last frame.
	ended   chan struct{}
	workers sync.WaitGroup
}

// writeSide closes only the direction to the server.
type writeSide struct{ halfCloser }

func (w writeSide) Close() error { return w.CloseWrite() }

// StartProgram starts a program, and gives log each line of its standard error. The caller calls Stop.
func (c *Client) StartProgram(ctx context.Context, program Program, log func(line string)) (*Stream, error) {
	body, err := json.Marshal(program)
	if err != nil {
		return nil, err
	}
	conn, err := c.upgrade(ctx, http.MethodPost, programsPath, programProtocol, bytes.NewReader(body))
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Status == http.StatusFailedDependency {
		return nil, ErrNoProgram
	}
	if err != nil {
		return nil, err
	}
	input := child.NewQueue(writeSide{conn})
	input.Backlog = maxInputBacklog
	stdout, toStdout := io.Pipe()
	stderr, toStderr := io.Pipe()
	s := &Stream{Stdin: input, Stdout: stdout, conn: conn, ended: make(chan struct{})}
	s.workers.Go(func() { _ = input.Feed() }) // A broken connection also ends the output.
	s.workers.Go(func() { child.LogLines(stderr, log) })
	s.workers.Go(func() {
		defer close(s.ended)
		defer closeAll(toStdout, toStderr)
		splitFrames(bufio.NewReader(conn), toStdout, toStderr)
	})
	return s, nil
}

// splitFrames reads until the connection ends. What nobody takes any more is dropped.
func splitFrames(conn io.Reader, stdout, stderr io.Writer) {
	var header [frameHeader]byte
	buffer := make([]byte, maxProgramFrame)
	for {
		_, err := io.ReadFull(conn, header[:])
		size := binary.BigEndian.Uint16(header[1:])
		if err != nil || size > maxProgramFrame {
			return
		}
		if _, err := io.ReadFull(conn, buffer[:size]); err != nil {
			return
		}
		stream := stderr
		if header[0] == stdoutFrame {
			stream = stdout
		}
		_, _ = stream.Write(buffer[:size])
	}
}

// Stop ends the program's input, and waits until the server has ended its processes, but no more than that much longer
// than the server itself waits.
func (s *Stream) Stop(grace time.Duration) {
	closeAll(s.Stdin, s.Stdout)
	select {
	case <-s.ended:
	case <-time.After(programGrace + grace):
	}
	closeAll(s.conn)
	s.workers.Wait()
}
