package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/hops"
)

// connectTimeout leaves a command such as npx time to fetch its package.
const connectTimeout = 45 * time.Second

// server is one MCP server, with the connection to it.
type server struct {
	*entry
	log     *slog.Logger
	redact  func(string) string
	dialer  *dialer
	catalog *catalog
	// life is the plugin's.
	life context.Context //nolint:containedctx // It is the plugin's lifetime, not a call's.

	// wake asks the supervisor to look at the server again.
	wake        chan struct{}
	activeCalls atomic.Int32

	// connectLock is held while the connection is probed or replaced. It is a channel so that a wait can be cancelled.
	connectLock chan struct{}
	current     atomic.Pointer[connection]
	closing     sync.WaitGroup
}

func newServer(life context.Context, e *entry, target *endpoint, tools *catalog, log *slog.Logger) *server {
	s := &server{
		entry: e, log: log, redact: newRedactor(target.secrets()), catalog: tools, life: life,
		wake: make(chan struct{}, 1), connectLock: make(chan struct{}, 1),
	}
	s.dialer = &dialer{
		endpoint: target, changed: s.wakeSupervisor,
		logLine: func(line string) { log.Info("server", "line", s.loggable(line)) },
	}
	return s
}

func (s *server) wakeSupervisor() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// connect returns a connection that is fit for a call, which is the current one if that passes a probe.
func (s *server) connect(ctx context.Context, timeout time.Duration) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	select {
	case s.connectLock <- struct{}{}:
		defer func() { <-s.connectLock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if current := s.current.Load(); current != nil {
		cause := current.probe(ctx, s.callTimeout())
		if cause == nil || ctx.Err() != nil {
			return current, ctx.Err()
		}
		s.log.InfoContext(ctx, "reconnecting", "cause", s.describeError(cause))
		s.disconnect()
	}
	opened, err := s.dialer.dial(ctx)
	if err != nil {
		return nil, err
	}
	s.current.Store(opened)
	s.log.InfoContext(ctx, "connected", "protocol", opened.session.InitializeResult().ProtocolVersion)
	return opened, nil
}

// disconnect needs connectLock. A command has exited when it returns, so two never run at once.
func (s *server) disconnect() {
	old := s.current.Swap(nil)
	switch {
	case old == nil:
	case old.process != nil:
		old.close()
	default:
		s.closing.Go(func() {
			detach := context.AfterFunc(s.life, func() { time.AfterFunc(closeGrace, old.abort) })
			defer detach()
			old.close()
		})
	}
}

// close is called once the plugin's context has ended.
func (s *server) close() {
	s.connectLock <- struct{}{} // It is never released.
	s.disconnect()
	s.closing.Wait()
}

// call sends a call once, even if its answer is lost.
func (s *server) call(ctx context.Context, tool string, input json.RawMessage) (plugin.Result, error) {
	s.activeCalls.Add(1)
	defer s.activeCalls.Add(-1)
	before := s.current.Load()
	conn, err := s.connect(ctx, connectTimeout)
	if err != nil {
		if ctx.Err() == nil {
			s.markUnavailable(err)
		}
		const format = "server %s cannot be reached, and nothing was sent: %s"
		return plugin.Result{}, fmt.Errorf(format, s.name, s.describeError(err))
	}
	if conn != before {
		s.wakeSupervisor()
	}
	ctx, cancel := context.WithTimeout(ctx, s.callTimeout())
	defer cancel()
	result, err := conn.session.CallTool(ctx, &sdk.CallToolParams{Meta: hopCount(ctx), Name: tool, Arguments: input})
	if err == nil || errors.Is(err, context.DeadlineExceeded) {
		conn.callTimedOut.Store(err != nil)
	}
	switch {
	case isRefusal(err):
		return plugin.Result{}, errors.New(s.describeError(err))
	case err != nil:
		const format = "outcome unknown: %s. The call was not repeated; check before you do"
		return plugin.Result{}, fmt.Errorf(format, s.describeError(err))
	case result.IsError:
		return plugin.Result{}, errors.New(s.redact(resultText(result)))
	}
	return plugin.Result{Text: s.redact(resultText(result)), Images: resultImages(result)}, nil
}

// hopCount passes on the count of a turn that came by MCP, since the server may be an agent too.
func hopCount(ctx context.Context) sdk.Meta {
	count := hops.From(ctx)
	if count == 0 {
		return nil
	}
	return sdk.Meta{hops.MetaKey: count}
}
