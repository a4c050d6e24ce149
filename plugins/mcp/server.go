package mcp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oharness/oharness-operator/internal/child"
)

const (
	// connectTimeout leaves a command such as npx time to fetch its package.
	connectTimeout = 45 * time.Second
	pingTimeout    = 3 * time.Second
	// minSecret is the length from which a header or a variable is kept out of results and logs.
	minSecret = 8
)

// server is one MCP server, with the connection to it.
type server struct {
	*serverConfig
	name      string
	log       *slog.Logger
	redact    func(string) string
	transport *http.Transport

	// turn holds a token while the connection is tested or replaced.
	turn    chan struct{}
	session *sdk.ClientSession
	process *child.Process
	// timedOut is the session in which a call has timed out, until the server answers again.
	timedOut atomic.Pointer[sdk.ClientSession]
}

func newServer(name string, c *serverConfig, log *slog.Logger) *server {
	secrets := slices.Concat([]string{c.URL}, slices.Collect(maps.Values(c.Env)))
	for _, value := range c.Headers {
		secrets = append(secrets, strings.Fields(value)...) // "Bearer TOKEN" may be echoed as the token alone.
	}
	if address, err := url.Parse(c.URL); err == nil {
		password, _ := address.User.Password()
		secrets = slices.Concat(secrets, []string{password, address.Path}, slices.Concat(slices.Collect(maps.Values(address.Query()))...))
	}
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			pairs = append(pairs, secret, "[redacted]")
		}
	}
	return &server{
		serverConfig: c, name: name, log: log, redact: strings.NewReplacer(pairs...).Replace, turn: make(chan struct{}, 1),
		transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: 30 * time.Second},
	}
}

// live returns a session that is fit for a call.
func (s *server) live(ctx context.Context) (*sdk.ClientSession, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.session != nil {
		cause := s.probe(ctx)
		if cause == nil || ctx.Err() != nil {
			return s.session, ctx.Err()
		}
		s.log.InfoContext(ctx, "reconnecting", "cause", s.explain(cause))
	}
	s.disconnect()
	return s.connect(ctx)
}

// probe returns why the session has to be replaced, or nil. A ping is safe to lose, which a call is not, so it is the
// ping that finds out that a server has restarted. One that is slow to answer may only be busy, unless it has let its
// last call time out too. Ending a command of ours is then the way to get it back.
func (s *server) probe(ctx context.Context) error {
	suspect := s.process != nil && s.timedOut.Load() == s.session
	patience := pingTimeout
	if !suspect {
		patience = min(pingTimeout, s.callTimeout)
	}
	ping, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := s.session.Ping(ping, nil)
	switch {
	case err == nil || codeOf(err) == jsonrpc.CodeMethodNotFound:
		s.timedOut.Store(nil)
		return nil
	case ping.Err() != nil && !suspect:
		return nil
	default:
		return err
	}
}

func (s *server) connect(ctx context.Context) (_ *sdk.ClientSession, err error) {
	var transport sdk.Transport = &sdk.StreamableClientTransport{
		Endpoint: s.URL, DisableStandaloneSSE: true, MaxRetries: -1, MaxEventSize: maxMessage,
		HTTPClient: &http.Client{
			Transport: s,
			// A redirect would carry the headers to another host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	if s.Command != "" {
		command := child.Command{Program: s.Command, Args: s.Args, Dir: s.Cwd, Log: func(line string) { s.log.Info("server", "line", s.redact(line)) }}
		for name, value := range s.Env {
			command.Env = append(command.Env, name+"="+value)
		}
		if s.process, err = command.Start(); err != nil {
			return nil, err
		}
		transport = &sdk.IOTransport{Reader: s.process.Stdout, Writer: s.process.Stdin, MaxLineLength: maxMessage}
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	s.session, err = sdk.NewClient(&sdk.Implementation{Name: "oharness", Version: version}, nil).Connect(ctx, transport, nil)
	return s.session, err
}

// RoundTrip adds the configured headers, and bounds the reply.
func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range s.Headers {
		request.Header.Set(name, strings.TrimSpace(value))
	}
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	boundBody(response)
	return response, nil
}

func (s *server) disconnect() {
	if s.process != nil {
		s.process.Stop(time.Second)
	}
	if s.session != nil {
		_ = s.session.Close() // The server may be gone.
	}
	s.session, s.process = nil, nil
	s.transport.CloseIdleConnections()
}

func (s *server) close() {
	s.turn <- struct{}{} // It is never given back.
	s.disconnect()
}

func codeOf(err error) int64 {
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return refusal.Code
	}
	return 0
}

// answered reports whether an error is the server's refusal of a call, which then has not run.
func answered(err error) bool {
	return slices.Contains([]int64{jsonrpc.CodeInvalidParams, jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound}, codeOf(err))
}

func (s *server) explain(err error) string {
	failed, network := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "the server did not answer in time"
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return "its command or working directory does not exist"
	case overLimit.MatchString(err.Error()):
		return fmt.Sprintf("the server sent a message over the limit of %d MiB", maxMessage>>20)
	case network:
		return s.redact(failed.Err.Error())
	default:
		return s.redact(err.Error())
	}
}
