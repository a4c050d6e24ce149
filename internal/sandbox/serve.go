package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/internal/document"
)

const (
	headerTimeout = 10 * time.Second
	// idleTimeout is longer than the client's, so that the server closes no connection under a request.
	idleTimeout     = 5 * time.Minute
	shutdownTimeout = 2 * time.Second

	// aliveFile is in the directory while a server runs, and so tells the next one that this one was killed.
	aliveFile = "alive"
)

// Serve makes this process a command server at an address, which is host:port or "unix:PATH", until ctx ends. It reaps
// all children of the process. Its error is one sentence for a person.
func Serve(ctx context.Context, address string, options Options) error {
	socket, isSocket := strings.CutPrefix(address, "unix:")
	if err := checkOptions(&options, isSocket); err != nil {
		return err
	}
	if err := takeCharge(); err != nil {
		return fmt.Errorf("the sandbox cannot take charge of its processes: %w", err)
	}
	s := NewServer(options)
	network := "tcp"
	if isSocket {
		network, address = "unix", socket
	}
	listener, err := listen(ctx, network, address)
	if err != nil {
		return fmt.Errorf("the sandbox cannot listen: %w", err)
	}
	defer listener.Close()
	if err := s.prepareDir(); err != nil && !isSocket {
		return err
	}
	defer os.Remove(filepath.Join(s.Dir, aliveFile))
	return s.serveUntil(ctx, listener)
}

func checkOptions(options *Options, isSocket bool) (err error) {
	options.Dir, err = filepath.Abs(options.Dir)
	if err != nil || isSocket {
		return err
	}
	if options.TokenFile == "" {
		return errors.New("a sandbox on a TCP address needs --token-file")
	}
	if _, err := document.ReadToken(options.TokenFile); err != nil {
		return fmt.Errorf("the sandbox's token cannot be read: %w", err)
	}
	return tryShell()
}

// tryShell also finds an image for another processor, in which this program runs and no other.
func tryShell() error {
	shell, err := findShell()
	if err != nil {
		return err
	}
	if err := exec.Command(shell, "-c", ":").Run(); err != nil { //nolint:gosec,noctx // It does nothing.
		return fmt.Errorf("the sandbox's shell cannot be run: %w", err)
	}
	return nil
}

func listen(ctx context.Context, network, address string) (net.Listener, error) {
	if network != "unix" {
		return (&net.ListenConfig{}).Listen(ctx, network, address)
	}
	if info, err := os.Lstat(address); err == nil && info.Mode().Type() == fs.ModeSocket {
		_ = os.Remove(address) // A server that was killed has left it. If it stays, Listen says so.
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, network, address)
	if err != nil {
		return nil, err
	}
	// The harness may run as another user of the pod's group.
	if err := os.Chmod(address, 0o660); err != nil { //nolint:gosec // See above.
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// prepareDir lets a full disk pass, since it takes a command to clear it.
func (s *Server) prepareDir() error {
	alive := filepath.Join(s.Dir, aliveFile)
	if os.Remove(alive) == nil {
		s.lastStop = "It was killed without warning, which most often means that it ran out of memory."
	}
	err := os.MkdirAll(s.home(), 0o750)
	if err == nil {
		err = os.WriteFile(alive, nil, 0o600)
	}
	if errors.Is(nameFullDisk(err), errDiskFull) {
		s.Log.Warn(errDiskFull.Error())
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("the sandbox's directory %s cannot be written: %w", s.Dir, cause.Err)
	}
	return err
}

func (s *Server) serveUntil(ctx context.Context, listener net.Listener) error {
	s.reaps = true
	var chores sync.WaitGroup
	defer chores.Wait()
	defer s.programs.Wait()
	// The chores and the requests outlast ctx, until the commands have been killed and their clients told.
	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	chores.Go(func() { s.children.reap(lifetime) })
	if s.memory.killsAll() {
		chores.Go(func() { s.guardMemory(lifetime) })
	}
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return lifetime },
		ErrorLog:    slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	defer s.git.close()
	failed := make(chan error, 1)
	chores.Go(func() { failed <- server.Serve(listener) })
	s.Log.Info("serving", "api", listener.Addr().String())
	var err error
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	s.commands.close()
	grace, cancel := context.WithTimeout(lifetime, shutdownTimeout)
	defer cancel()
	_ = server.Shutdown(grace) // Close ends what is left.
	return err
}
