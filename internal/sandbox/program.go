package sandbox

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/oharness/oharness-operator/internal/child"
)

// A program is started by a request that upgrades its connection. After that, the client sends the program's input as
// it is, and the server sends its output in frames: a byte for the stream, two for the length, and the data.
const (
	programsPath    = "/v1/programs"
	programProtocol = "oharness-program"
	maxProgramSpec  = 1 << 20

	frameHeader          = 3
	maxProgramFrame      = 32 << 10
	stdoutFrame     byte = 1
	stderrFrame     byte = 2

	// programGrace is how long a program has to exit once its input has ended.
	programGrace = time.Second
)

func (s *Server) routePrograms() { s.routes.HandleFunc("POST "+programsPath, s.runProgram) }

// runProgram runs a program for as long as the connection lasts, and then ends all that it has started.
func (s *Server) runProgram(w http.ResponseWriter, r *http.Request) {
	s.programs.Add(1)
	defer s.programs.Done()
	var spec Program
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxProgramSpec))
	if err != nil || json.Unmarshal(body, &spec) != nil || len(spec.Args) == 0 {
		refuse(w, http.StatusBadRequest, "the request names no program, or is too large")
		return
	}
	if info, err := os.Stat(spec.Dir); spec.Dir != "" && (err != nil || !info.IsDir()) {
		refuse(w, http.StatusUnprocessableEntity, "the working directory does not exist")
		return
	}
	p, err := s.startProgram(spec)
	if err != nil {
		refuseStart(w, err)
		return
	}
	defer p.close()
	conn, buffered, err := switchProtocol(w, programProtocol)
	if err != nil {
		return
	}
	defer conn.Close()

	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, end := context.WithCancel(r.Context())
	defer end()
	// The queue lets the end of the connection be seen while the program does not read.
	input := child.NewQueue(p.Stdin)
	workers.Go(func() { _ = input.Feed() }) // A program that has closed its input fails the client's next probe.
	workers.Go(func() {
		_, _ = io.Copy(input, buffered) // However the input ends, the program does too.
		_ = input.Close()
		pause(ctx, programGrace)
		end()
	})
	drained := p.sendOutput(conn)
	select {
	case <-p.exited:
	case <-ctx.Done():
	}
	p.tree.kill()
	// A client may have stopped reading, and a process that is not of the tree may hold the pipes.
	timeout := time.AfterFunc(programGrace, func() { closeAll(conn, p.Stdout, p.Stderr) })
	defer timeout.Stop()
	drained.Wait()
	closeAll(conn, p.Stdin)
}

// refuseStart names no part of the command line, which may hold a secret.
func refuseStart(w http.ResponseWriter, err error) {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		refuse(w, http.StatusFailedDependency, ErrNoProgram.Error())
		return
	}
	message := "the command cannot be started"
	if cause, ok := errors.AsType[syscall.Errno](err); ok {
		message += " (" + cause.Error() + ")"
	} else if errors.Is(err, fs.ErrPermission) {
		message += " (permission denied)"
	}
	refuse(w, http.StatusUnprocessableEntity, message)
}

type runningProgram struct {
	child.Pipes
	tree   tree
	exited chan struct{}
}

func (s *Server) startProgram(spec Program) (*runningProgram, error) {
	_ = os.MkdirAll(s.home(), 0o750)                    // Not every program needs a home.
	cmd := exec.Command(spec.Args[0], spec.Args[1:]...) //nolint:gosec,noctx // To run it is the server's job.
	cmd.Dir = spec.Dir
	cmd.Env = append(s.environment(), spec.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var wait func() error
	pipes, err := child.StartPiped(cmd, func() (err error) {
		wait, err = s.startProcess(cmd)
		return err
	})
	if err != nil {
		return nil, err
	}
	p := &runningProgram{Pipes: pipes, tree: newTree(cmd.Process.Pid), exited: make(chan struct{})}
	_ = p.tree.applyMark() // Without the mark, the tree is still its session with all that descend from it.
	go func() {
		defer close(p.exited)
		_ = wait() // That it has exited is all that counts.
	}()
	return p, nil
}

// sendOutput passes both streams on, until they end.
func (p *runningProgram) sendOutput(conn io.Writer) *sync.WaitGroup {
	var senders sync.WaitGroup
	var sending sync.Mutex
	for stream, pipe := range map[byte]io.Reader{stdoutFrame: p.Stdout, stderrFrame: p.Stderr} {
		senders.Go(func() {
			frame := make([]byte, frameHeader+maxProgramFrame)
			frame[0] = stream
			for {
				n, err := pipe.Read(frame[frameHeader:])
				if err != nil {
					return
				}
				binary.BigEndian.PutUint16(frame[1:], uint16(n)) //nolint:gosec // It is at most maxProgramFrame.
				sending.Lock()
				_, _ = conn.Write(frame[:frameHeader+n]) // Reading goes on, so that the program can exit in peace.
				sending.Unlock()
			}
		})
	}
	return &senders
}

func (p *runningProgram) close() {
	select {
	case <-p.exited:
	default:
		p.tree.kill()
		<-p.exited
	}
	closeAll(p.Stdin, p.Stdout, p.Stderr)
}

func closeAll(streams ...io.Closer) {
	for _, stream := range streams {
		_ = stream.Close() // A pipe or a connection has nothing to flush, and may be closed already.
	}
}
