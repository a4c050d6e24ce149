package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// preamble holds the shell back until its process is marked, and then runs the line with no input or arguments.
	preamble = `read -r _ || exit; exec </dev/null; oharness_line=$1; shift; eval "$oharness_line"`
	// drainTimeout bounds the wait for the end of the output, which a process that lingers may hold open.
	drainTimeout   = 100 * time.Millisecond
	lingerInterval = 250 * time.Millisecond
)

var errNoShell = errors.New("the sandbox's image has no shell: neither bash nor sh is on its PATH")

func findShell() (string, error) {
	for _, name := range []string{"bash", "sh"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errNoShell
}

// shellProcess is a shell that has started.
type shellProcess struct {
	tree   tree
	output *os.File
	// exited gets the exit code.
	exited chan int
	// oomKills is the container's count from before the start.
	oomKills int64
}

func (s *Server) startShell(c Command) (*shellProcess, error) {
	shell, err := findShell()
	if err != nil {
		return nil, err
	}
	dir, err := s.sessionDir(c.Session)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, fmt.Errorf("the session's folder cannot be made: %w", nameFullDisk(err))
	}
	env, err := s.git.environment(s.environment(), c.GitOrigins)
	if err != nil {
		return nil, err
	}
	// A command may have removed it. Most run without, as they must to clear a full disk.
	_ = os.Mkdir(s.home(), 0o750)

	cmd := exec.Command(shell, "-c", preamble, shell, c.Line) //nolint:gosec,noctx // To run it is the server's job.
	cmd.Dir = dir
	cmd.Env = append(env, "PWD="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	output, sink, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("the shell cannot be started: %w", err)
	}
	defer sink.Close()
	cmd.Stdout, cmd.Stderr = sink, sink
	p := &shellProcess{output: output, exited: make(chan int, 1)}
	if err := s.launch(p, cmd); err != nil {
		_ = output.Close()
		return nil, fmt.Errorf("the shell cannot be started: %w", err)
	}
	return p, nil
}

// launch starts the shell, and opens its gate. A shell whose gate closes unopened exits.
func (s *Server) launch(p *shellProcess, cmd *exec.Cmd) error {
	stdin, gate, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	defer gate.Close()
	cmd.Stdin = stdin
	wait, err := s.startProcess(cmd)
	if err != nil {
		return err
	}
	p.tree = newTree(cmd.Process.Pid)
	p.oomKills = s.memory.oomKills()
	s.commands.work.Go(func() {
		_ = wait() // The state tells how it ended.
		p.exited <- exitCode(cmd.ProcessState)
	})
	if err := p.tree.applyMark(); err != nil {
		return fmt.Errorf("mark its processes: %w", err)
	}
	_, err = gate.WriteString("\n")
	return err
}

func exitCode(state *os.ProcessState) int {
	const signalled = 128
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalled + int(status.Signal())
	}
	return state.ExitCode()
}

// supervise sees a command through to the end of its last process. The cause of ctx is why it must be killed.
func (s *Server) supervise(ctx context.Context, c *command, p *shellProcess) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(c, p.output) // It ends when the last writer or we close the pipe.
	}()
	result := s.awaitShell(ctx, c, p)
	patience := killTimeout
	if result.Lingers {
		patience = drainTimeout
	}
	select {
	case <-drained:
	case <-time.After(patience):
	}
	result.Lingers = result.Lingers && len(p.tree.members()) > 0 // One that only passed output on has ended by now.
	c.setResult(result)
	if result.Lingers {
		close(c.ended)
		result = awaitLingering(ctx, p.tree, result)
		c.setResult(result)
	} else {
		defer close(c.ended)
	}
	_ = p.output.Close()
	<-drained
	s.commands.retire(c)
}

func (s *Server) awaitShell(ctx context.Context, c *command, p *shellProcess) Status {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, stopCause(TimedOut))
		defer cancel()
	}
	var result Status
	select {
	case code := <-p.exited:
		result = Status{State: Exited, ExitCode: code}
		// An orphan is the child of a server that reaps, so one with no children need not look.
		result.Lingers = (!s.reaps || hasChildren()) && len(p.tree.members()) > 0
	case <-ctx.Done():
		result = Status{State: stateOf(ctx), Lingers: !p.tree.kill()}
	}
	result.OutOfMemory = s.memory.oomKills() > p.oomKills
	result.DiskFull = isDiskFull(s.Dir)
	return result
}

func awaitLingering(ctx context.Context, t tree, result Status) Status {
	for members := t.members(); len(members) > 0; members = t.members() {
		for ok := true; ok; ok = isAlive(members[0]) {
			if !pause(ctx, lingerInterval) {
				result.Lingers = !t.kill()
				return result
			}
		}
	}
	result.Lingers = false
	return result
}

func stateOf(ctx context.Context) State {
	cause, _ := errors.AsType[stopCause](context.Cause(ctx))
	return State(cause)
}
