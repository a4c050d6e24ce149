package oharness

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/internal/document"
)

// shutdownGrace is how long the replies of finished turns have to reach their clients at shutdown.
const shutdownGrace = 2 * time.Second

// ports owns the two listeners and their servers.
type ports struct {
	api, status net.Listener
	// token is nil when the API has none.
	token  func() string
	failed chan error

	log     *slog.Logger
	servers []*http.Server
	running sync.WaitGroup
}

func openPorts(ctx context.Context, f serveFlags, log *slog.Logger) (_ *ports, err error) {
	p := &ports{failed: make(chan error, 2), log: log}
	defer func() {
		if err != nil {
			p.close(ctx)
		}
	}()
	if f.tokenFile != "" {
		if _, err := document.ReadToken(f.tokenFile); err != nil {
			return nil, fmt.Errorf("--token-file: %w", err)
		}
		p.token = func() string {
			// An unreadable file gives the empty token, which admits nobody.
			token, _ := document.ReadToken(f.tokenFile)
			return token
		}
	}
	var config net.ListenConfig
	p.api, err = config.Listen(ctx, "tcp", f.listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if address, ok := p.api.Addr().(*net.TCPAddr); p.token == nil && (!ok || !address.IP.IsLoopback()) {
		return nil, fmt.Errorf("--listen %s is not a loopback address, and so needs --token-file", f.listen)
	}
	p.status, err = config.Listen(ctx, "tcp", f.statusListen)
	if err != nil {
		return nil, fmt.Errorf("--status-listen: %w", err)
	}
	return p, nil
}

func (p *ports) serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(p.log.Handler(), slog.LevelWarn),
	}
	p.servers = append(p.servers, server)
	p.running.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			p.failed <- fmt.Errorf("serve %s: %w", listener.Addr(), err)
		}
	})
}

func (p *ports) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	for _, server := range p.servers {
		if err := server.Shutdown(ctx); err != nil {
			_ = server.Close()
		}
	}
	p.running.Wait()
	for _, listener := range []net.Listener{p.api, p.status} {
		if listener != nil {
			_ = listener.Close() // Its server, if it got one, has done so already.
		}
	}
}
