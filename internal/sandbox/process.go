package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// environment returns the variables of a command: the container's own, and then ours. Of two with one name, the later
// one counts.
func (s *Server) environment() []string { return append(os.Environ(), "HOME="+s.home()) }

func (s *Server) home() string { return filepath.Join(s.Dir, "home") }

// children are the processes that somebody waits for, and that the reaper therefore leaves alone.
type children struct {
	// starting is held for reading from before a fork until the child is listed.
	starting sync.RWMutex
	pids     sync.Map
}

// startProcess is the one way to start a child, since the reaper takes the exit status of any other. The caller calls
// wait in place of cmd.Wait.
func (s *Server) startProcess(cmd *exec.Cmd) (wait func() error, err error) {
	s.children.starting.RLock()
	defer s.children.starting.RUnlock()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	pid := cmd.Process.Pid
	s.children.pids.Store(pid, cmd)
	offerToOOMKiller(pid)
	return func() error {
		defer s.children.pids.CompareAndDelete(pid, cmd)
		return cmd.Wait()
	}, nil
}
