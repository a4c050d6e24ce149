package webhook

import (
	"container/list"
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	maxHeaderBytes = 32 << 10
	// readTimeout is how long a sender has for its request.
	readTimeout = 10 * time.Second
	// lobbyBytes bounds what all unverified connections have sent. Each counts as connectionBytes to begin with.
	lobbyBytes      = 32 << 20
	connectionBytes = 32 << 10
)

// Serve answers one request on each connection until ctx ends, and then finishes those that it has. The handler calls
// [Trust] once it knows the sender.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: maxHeaderBytes, ReadTimeout: readTimeout, WriteTimeout: 3 * readTimeout,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, visitorKey{}, conn)
		},
	}
	server.SetKeepAlivesEnabled(false)
	served := make(chan error, 1)
	go func() { served <- server.Serve(&lobby{Listener: listener}) }()
	select {
	case err := <-served:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
	defer cancel()
	_ = server.Shutdown(grace) // Whoever is still there is cut off, and has not been told 202.
	err := server.Close()
	<-served
	return err
}

// Trust keeps a request's connection from being closed to make room for others.
func Trust(request *http.Request) {
	if v, ok := request.Context().Value(visitorKey{}).(*visitor); ok {
		v.lobby.release(v)
	}
}

type visitorKey struct{}

// lobby bounds the memory of connections whose sender is not known yet. When it is full, the oldest is closed. To
// refuse the newest would let anyone keep real senders out by holding connections open; those are through in a moment.
type lobby struct {
	net.Listener

	mu       sync.Mutex
	visitors list.List
	bytes    int
}

type visitor struct {
	net.Conn
	lobby *lobby
	// place is nil once it has left the lobby, whose lock guards both fields.
	place *list.Element
	bytes int
}

func (l *lobby) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	v := &visitor{Conn: conn, lobby: l}
	l.mu.Lock()
	v.place = l.visitors.PushBack(v)
	l.mu.Unlock()
	l.charge(v, connectionBytes)
	return v, nil
}

func (l *lobby) charge(v *visitor, bytes int) {
	var evicted []*visitor
	l.mu.Lock()
	if v.place != nil {
		v.bytes += bytes
		l.bytes += bytes
	}
	for l.bytes > lobbyBytes {
		oldest, _ := l.visitors.Front().Value.(*visitor)
		l.remove(oldest)
		evicted = append(evicted, oldest)
	}
	l.mu.Unlock()
	for _, oldest := range evicted {
		_ = oldest.Conn.Close() // It may be closing already.
	}
}

func (l *lobby) release(v *visitor) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.remove(v)
}

func (l *lobby) remove(v *visitor) {
	if v.place != nil {
		l.visitors.Remove(v.place)
		l.bytes -= v.bytes
		v.place = nil
	}
}

func (v *visitor) Read(buffer []byte) (int, error) {
	n, err := v.Conn.Read(buffer)
	v.lobby.charge(v, n)
	return n, err
}

func (v *visitor) Close() error {
	v.lobby.release(v)
	return v.Conn.Close()
}

// CloseWrite is how net/http gets a refusal through to a sender that is still writing.
func (v *visitor) CloseWrite() error {
	if tcp, ok := v.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}
