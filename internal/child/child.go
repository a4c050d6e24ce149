// Package child runs a program that talks over its standard input and output, in a process group of its own.
package child

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

// maxLogLine is where a line of the child's log is cut.
const maxLogLine = 4096

// exitGrace is how long a child that has closed its input has to say why, and to exit.
const exitGrace = time.Second

// logDrainTimeout bounds the wait for the rest of the log of a child that has exited.
const logDrainTimeout = 100 * time.Millisecond

// inherited is all that a child gets of our environment: what it needs to run and to reach the network.
var inherited = []string{
	"PATH", "HOME", "TMPDIR", "LANG", "TZ", "SSL_CERT_DIR", "SSL_CERT_FILE",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
}

// Command describes a child.
type Command struct {
	Program string
	Args    []string
	// Env is added to the few variables that are inherited.
	Env []string
	Dir string
	// Log gets each line of its standard error.
	Log func(line string)
}

// Process is a running child.
type Process struct {
	// Stdin never blocks. A child that has closed its end is killed, since nothing can reach it any more.
	Stdin  io.WriteCloser
	Stdout io.ReadCloser
	// Exited is closed when the child has exited, and its group has been killed.
	Exited chan struct{}

	input   *Queue
	pipes   Pipes
	feeding sync.WaitGroup
	logging sync.WaitGroup
	process *os.Process
}

// Start starts the child. The caller calls Stop.
func (c Command) Start() (*Process, error) {
	cmd := exec.Command(c.Program, c.Args...) //nolint:gosec,noctx // The program is trusted config, and Stop ends it.
	cmd.Dir = c.Dir
	cmd.SysProcAttr = attributes()
	cmd.Env = append(inheritedEnv(), c.Env...)
	p := &Process{Exited: make(chan struct{})}
	pipes, err := StartPiped(cmd, func() error {
		started := make(chan error)
		go p.run(cmd, started)
		return <-started
	})
	if err != nil {
		return nil, err
	}
	p.pipes = pipes
	p.input = NewQueue(pipes.Stdin)
	p.Stdin, p.Stdout = p.input, pipes.Stdout
	p.logging.Go(func() { LogLines(pipes.Stderr, c.Log) })
	p.feeding.Go(func() {
		if err := p.input.Feed(); errors.Is(err, syscall.EPIPE) {
			p.killAfter(exitGrace)
		}
	})
	return p, nil
}

func inheritedEnv() []string {
	env := []string{} // With nil, a child would inherit everything.
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (p *Process) run(cmd *exec.Cmd, started chan<- error) {
	// The signal that ends a child with its parent is tied to the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := cmd.Start()
	p.process = cmd.Process
	started <- err
	if err != nil {
		return
	}
	_ = cmd.Wait() // That it has exited is all that counts.
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	close(p.Exited)
}

// CutMark ends a line that [LogLines] has cut.
const CutMark = " [cut]"

// LogLines gives log each line that is not empty, cut to a length that suits a log.
func LogLines(from io.Reader, log func(string)) {
	lines := bufio.NewReaderSize(from, maxLogLine)
	continued := false
	for {
		line, more, err := lines.ReadLine()
		if err != nil {
			return
		}
		text := strings.TrimSpace(string(line))
		if more {
			text += CutMark
		}
		if !continued && text != "" {
			log(text)
		}
		continued = more
	}
}

// Stop closes the child's input, gives it that long to exit, and kills it with its group.
func (p *Process) Stop(grace time.Duration) {
	closeAll(p.Stdin)
	p.killAfter(grace)
	// A process that has left the group may still hold the pipes.
	closeAll(p.pipes.Stdin)
	p.feeding.Wait()
	timeout := time.AfterFunc(logDrainTimeout, func() { closeAll(p.pipes.Stderr) })
	defer timeout.Stop()
	p.logging.Wait()
	closeAll(p.Stdout, p.pipes.Stderr)
}

func (p *Process) killAfter(grace time.Duration) {
	select {
	case <-p.Exited:
	case <-time.After(grace):
		_ = p.process.Kill()
		<-p.Exited
	}
}

func closeAll(files ...io.Closer) {
	for _, file := range files {
		_ = file.Close() // A pipe has nothing to flush, and may be closed already.
	}
}
