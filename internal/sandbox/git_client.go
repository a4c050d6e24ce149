package sandbox

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// These bound what a sandbox can make the harness hold.
const (
	maxGitRequests = 8
	maxGitHeader   = 16 << 10
	gitWindow      = 256 << 10
)

// ServeGit answers the requests of git in the sandbox until the context ends, and connects again whenever it must.
// The handler gets "https://HOST/PATH" as the path "/https/HOST/PATH".
func (c *Client) ServeGit(ctx context.Context, handler http.Handler, log *slog.Logger) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = 50 * time.Millisecond
	pauses.MaxInterval = 2 * time.Second
	warned := false
	for {
		conn, err := c.dialGit(ctx)
		if err == nil {
			began := time.Now()
			serveGitOn(ctx, conn, handler, log)
			if time.Since(began) > pauses.MaxInterval {
				pauses.Reset()
			}
		} else if !warned && ctx.Err() == nil {
			log.Warn("cannot offer git to the sandbox, and will keep trying", "error", err.Error())
		}
		warned = err != nil
		select {
		case <-ctx.Done():
			return
		case <-time.After(pauses.NextBackOff()):
		}
	}
}

func (c *Client) dialGit(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	var conn net.Conn
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) { conn = info.Conn },
	})
	upgraded, err := c.upgrade(ctx, http.MethodGet, gitPath, gitProtocol, nil)
	if err != nil {
		return nil, err
	}
	return upgradedConn{Conn: conn, body: upgraded}, nil
}

// upgradedConn reads through the body of the reply, which holds what had been read ahead.
type upgradedConn struct {
	net.Conn

	body io.Reader
}

func (c upgradedConn) Read(p []byte) (int, error) { return c.body.Read(p) }

// serveGitOn returns when the connection has ended, which it does with the context.
func serveGitOn(ctx context.Context, conn net.Conn, handler http.Handler, log *slog.Logger) {
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stop()
	ended := make(chan struct{})
	server := &http.Server{
		Handler: handler, Protocols: onlyHTTP2(), MaxHeaderBytes: maxGitHeader, ReadHeaderTimeout: gitPingTimeout,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams: maxGitRequests, MaxReadFrameSize: gitWindow,
			MaxReceiveBufferPerStream: gitWindow, MaxReceiveBufferPerConnection: maxGitRequests * gitWindow,
			SendPingTimeout: gitPingAfter, PingTimeout: gitPingTimeout,
		},
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				close(ended)
			}
		},
	}
	_ = server.Serve(&singleListener{conn: conn}) // It returns at once, and leaves the connection being served.
	<-ended
}

// singleListener accepts one connection, which is already open.
type singleListener struct {
	conn     net.Conn
	accepted bool
}

func (l *singleListener) Accept() (net.Conn, error) {
	if l.accepted {
		return nil, net.ErrClosed
	}
	l.accepted = true
	return l.conn, nil
}

func (l *singleListener) Close() error   { return nil }
func (l *singleListener) Addr() net.Addr { return l.conn.LocalAddr() }
