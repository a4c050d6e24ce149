package mcp

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oharness/oharness-operator/internal/child"
	"github.com/oharness/oharness-operator/internal/sandbox"
)

const (
	// statelessProtocol is the first version that has server/discover in place of initialize and ping.
	statelessProtocol   = "2026-07-28"
	lastSessionProtocol = "2025-11-25"
	// discoverTimeout ends the wait for an old server that gives no answer to a method that it does not know.
	discoverTimeout = 5 * time.Second
	probeTimeout    = 3 * time.Second
	// closeGrace is how long a command has to exit, and a remote server to hear of the session's end.
	closeGrace = time.Second
)

// dialer opens connections to one server.
type dialer struct {
	*endpoint
	// logLine gets what a command prints besides its messages.
	logLine func(string)
	// changed is called when the tools may have changed, or a connection has ended.
	changed func()
}

// handshake is one way to open a connection. The zero value offers the latest protocol, then the earlier ones.
type handshake struct {
	overSSE bool
	// protocol is the latest version to offer.
	protocol string
	// noDiscoverTimeout waits for the answer to server/discover however long it takes.
	noDiscoverTimeout bool
}

// process is a command that runs here or in a container.
type process interface{ Stop(grace time.Duration) }

// connection is a session with what carries it: a process, or else HTTP.
type connection struct {
	session *sdk.ClientSession
	process process
	http    *httpTransport
	abort   context.CancelFunc
	workers sync.WaitGroup

	// discover repeats the server/discover of the handshake.
	discover         func(context.Context) error
	discoverTimedOut bool
	ended            atomic.Bool
	// callTimedOut is set by a call that has timed out, until the server answers again.
	callTimedOut atomic.Bool
}

// dial connects, in a second way if the first one's failure points to it.
func (d *dialer) dial(ctx context.Context) (*connection, error) {
	first := handshake{overSSE: d.prefersSSE && d.address != nil}
	opened, err := d.open(ctx, first)
	if err == nil {
		return opened, nil
	}
	var second handshake
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case opened.discoverTimedOut:
		second.noDiscoverTimeout = true
	case opened.process != nil:
		second.protocol = lastSessionProtocol // Some old servers exit on any request that comes before initialize.
	case opened.http != nil && opened.http.wrongTransport.Load():
		second.overSSE = !first.overSSE
	default:
		return nil, err
	}
	opened, secondErr := d.open(ctx, second)
	if secondErr != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	return opened, nil
}

// open makes one attempt. With an error, the connection is closed and tells only how far the attempt came.
func (d *dialer) open(ctx context.Context, mode handshake) (*connection, error) {
	// The SSE transport lives no longer than the context of its handshake, so ctx can only abort that.
	life, abort := context.WithCancel(context.WithoutCancel(ctx))
	c := &connection{abort: abort}
	detach := context.AfterFunc(ctx, abort)
	defer detach()
	transport, err := d.newTransport(life, c, mode)
	if err != nil {
		c.close()
		return c, err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "oharness", Version: version}, &sdk.ClientOptions{
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { d.changed() },
	})
	client.AddSendingMiddleware(c.interceptDiscover(mode))
	if mode.overSSE {
		mode.protocol = lastSessionProtocol
	}
	c.session, err = client.Connect(life, transport, &sdk.ClientSessionOptions{ProtocolVersion: mode.protocol})
	aborted := !detach()
	if aborted {
		err = ctx.Err()
	}
	if err != nil {
		c.close()
		return c, err
	}
	c.workers.Go(func() {
		_ = c.session.Wait() // The next probe finds the cause.
		c.ended.Store(true)
		d.changed()
	})
	if c.http != nil && !mode.overSSE && c.session.ID() != "" && c.announcesTools() {
		c.workers.Go(func() { c.http.watchTools(c.session, d.changed) })
	}
	return c, nil
}

func (d *dialer) newTransport(life context.Context, c *connection, mode handshake) (sdk.Transport, error) {
	if d.address != nil {
		c.http = newHTTPTransport(life, d.endpoint)
		address, client := d.address.String(), c.http.client()
		if mode.overSSE {
			return &sdk.SSEClientTransport{Endpoint: address, HTTPClient: client, MaxEventSize: maxMessage}, nil
		}
		// This resumes a broken stream by its last event's id, and never posts a request again.
		return &sdk.StreamableClientTransport{
			Endpoint: address, HTTPClient: client, MaxEventSize: maxMessage, DisableStandaloneSSE: true,
		}, nil
	}
	var env []string
	for name, value := range d.env {
		env = append(env, name+"="+value)
	}
	if d.container != nil {
		stream, err := d.container.start(life, sandbox.Program{Args: d.commandLine, Env: env, Dir: d.dir}, d.logLine)
		if err != nil {
			return nil, err
		}
		c.process = stream
		return d.overStdio(stream.Stdin, stream.Stdout), nil
	}
	command := child.Command{Program: d.commandLine[0], Args: d.commandLine[1:], Env: env, Dir: d.dir, Log: d.logLine}
	started, err := command.Start()
	if err != nil {
		return nil, err
	}
	c.process = started
	return d.overStdio(started.Stdin, started.Stdout), nil
}

func (d *dialer) overStdio(stdin io.WriteCloser, stdout io.ReadCloser) sdk.Transport {
	return &sdk.IOTransport{Reader: newMessageReader(stdout, d.logLine), Writer: stdin, MaxLineLength: maxMessage}
}

// interceptDiscover bounds the handshake's server/discover, and keeps it for probes: the SDK has no method to send one.
func (c *connection) interceptDiscover(mode handshake) sdk.Middleware {
	return func(send sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method != "server/discover" {
				return send(ctx, method, request)
			}
			c.discover = func(ctx context.Context) error {
				_, err := send(ctx, method, request)
				return err
			}
			if mode.noDiscoverTimeout {
				return send(ctx, method, request)
			}
			ctx, cancel := context.WithTimeout(ctx, discoverTimeout)
			defer cancel()
			result, err := send(ctx, method, request)
			c.discoverTimedOut = errors.Is(err, context.DeadlineExceeded)
			return result, err
		}
	}
}

func (c *connection) announcesTools() bool {
	capabilities := c.session.InitializeResult().Capabilities
	return capabilities != nil && capabilities.Tools != nil && capabilities.Tools.ListChanged
}

// probe returns why the connection has to be replaced, or nil. It runs before each call, because a probe can be
// repeated after a server's restart and a call cannot. A server that is slow to answer may only be busy, and is kept.
// The exception is a command whose last call has timed out too: it counts as hung, and is restarted.
func (c *connection) probe(ctx context.Context, callTimeout time.Duration) error {
	mayBeHung := c.process != nil && c.callTimedOut.Load()
	timeout := probeTimeout
	if !mayBeHung {
		timeout = min(probeTimeout, callTimeout)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := c.ping(ctx)
	// Over HTTP, any other refusal may mean that the session is unknown.
	refused := errorCode(err) == jsonrpc.CodeMethodNotFound || c.process != nil && errorCode(err) != 0
	switch {
	case err == nil || refused:
		c.callTimedOut.Store(false)
		return nil
	case ctx.Err() != nil && !mayBeHung:
		return nil
	default:
		return err
	}
}

func (c *connection) ping(ctx context.Context) error {
	if c.session.InitializeResult().ProtocolVersion >= statelessProtocol {
		return c.discover(ctx)
	}
	return c.session.Ping(ctx, nil)
}

// close ends a command at once. Over HTTP it lets calls that are under way finish, unless abort is called.
func (c *connection) close() {
	if c.process != nil {
		c.process.Stop(closeGrace)
	}
	if c.session != nil {
		_ = c.session.Close() // The server may be gone.
	}
	c.abort()
	c.workers.Wait()
	if c.http != nil {
		c.http.base.CloseIdleConnections()
	}
}
