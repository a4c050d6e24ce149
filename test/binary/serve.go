package binary

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"sync"
)

// Server is a program that has logged, as "serving", where it listens.
type Server struct {
	*exec.Cmd
	// API and Status are URLs.
	API, Status string

	exited chan struct{}
	mu     sync.Mutex
	log    strings.Builder
}

// Serve starts a program with exactly this environment, and returns once it serves. It is killed when ctx ends.
func Serve(ctx context.Context, env []string, program string, args ...string) (*Server, error) {
	s := &Server{Cmd: exec.CommandContext(ctx, program, args...), exited: make(chan struct{})}
	s.Env = append([]string{}, env...)
	output, err := s.StderrPipe()
	if err == nil {
		err = s.Start()
	}
	if err != nil {
		return nil, err
	}
	serving := make(chan struct{})
	go func() {
		defer close(s.exited)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			s.mu.Lock()
			s.log.WriteString(lines.Text() + "\n")
			s.mu.Unlock()
			var line struct{ Msg, API, Status string }
			err := json.Unmarshal(lines.Bytes(), &line)
			if err == nil && line.Msg == "serving" && s.API == "" {
				s.API, s.Status = "http://"+line.API, "http://"+line.Status
				close(serving)
			}
		}
		_ = s.Wait() // ExitCode reports the outcome.
	}()
	select {
	case <-serving:
		return s, nil
	case <-s.exited:
		return s, fmt.Errorf("%s exited with code %d:\n%s", program, s.ExitCode(), s.Log())
	}
}

// Harness serves the harness of a home directory on free loopback ports.
func Harness(ctx context.Context, program, home string, args ...string) (*Server, error) {
	args = append([]string{"serve", "--listen=127.0.0.1:0", "--status-listen=127.0.0.1:0"}, args...)
	return Serve(ctx, []string{"OHARNESS_HOME=" + home}, program, args...)
}

// Log returns what the program has logged so far.
func (s *Server) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// Exited is closed once the program has exited.
func (s *Server) Exited() <-chan struct{} { return s.exited }

// ExitCode waits for the program to exit.
func (s *Server) ExitCode() int {
	<-s.exited
	return s.ProcessState.ExitCode()
}

// Kill sends SIGKILL, and waits.
func (s *Server) Kill() {
	_ = s.Process.Kill() // It may have exited already.
	<-s.exited
}
