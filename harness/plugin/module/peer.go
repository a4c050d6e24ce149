package module

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/oharness/oharness-operator/harness/internal/stack"
)

var (
	errNoMethod = errors.New("the module has no such method")
	errExited   = errors.New("the module has exited, so the outcome is unknown")
)

type method func(ctx context.Context, id jsonrpc2.ID, params json.RawMessage) (any, error)

// typedMethod makes a method of a function.
func typedMethod[Params, Result any](
	serve func(ctx context.Context, request uint64, params Params) (Result, error),
) method {
	return func(ctx context.Context, id jsonrpc2.ID, raw json.RawMessage) (any, error) {
		var params Params
		if err := json.Unmarshal(raw, &params); err != nil {
			return nil, errors.New("the params are malformed")
		}
		return serve(ctx, id.Num, params)
	}
}

// peer is either end of the connection.
type peer struct {
	log     *slog.Logger
	conn    *jsonrpc2.Conn
	frames  *frames
	methods map[string]method
	lastID  atomic.Uint64
	// cancelByRequest holds what cancels each request of the other side.
	cancelByRequest syncMap[jsonrpc2.ID, context.CancelFunc]
	running         sync.WaitGroup
	// onCancel, if set, is called after a request of ours has been cancelled.
	onCancel func(answered <-chan struct{})
}

func (p *peer) open(in io.Reader, out io.WriteCloser, methods map[string]method) {
	p.frames = newFrames(in, out)
	p.methods = methods
	p.methods[methodCancel] = typedMethod(func(_ context.Context, _ uint64, params cancellation) (none, error) {
		if cancel, ok := p.cancelByRequest.get(params.ID); ok {
			cancel()
		}
		return none{}, nil
	})
	p.conn = jsonrpc2.NewConn(context.Background(), p.frames, p, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
}

// Handle takes notifications in order, so that the deltas of a reply come before it, and requests side by side.
func (p *peer) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	serve := p.methods[request.Method]
	params := json.RawMessage("null")
	if request.Params != nil {
		params = *request.Params
	}
	if request.Notif {
		if serve != nil {
			_, _ = serve(ctx, request.ID, params) // A notification has no answer.
		}
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	unregister := p.cancelByRequest.put(request.ID, cancel)
	p.running.Go(func() {
		defer cancel()
		defer unregister()
		err := p.reply(ctx, conn, request.ID, serve, params)
		if err != nil {
			_ = conn.ReplyWithError(ctx, request.ID, err) // The other side has gone.
		}
	})
}

// reply serves a request and sends its result. If either fails, it returns the error to send instead.
func (p *peer) reply(
	ctx context.Context, conn *jsonrpc2.Conn, id jsonrpc2.ID, serve method, params json.RawMessage,
) *jsonrpc2.Error {
	if serve == nil {
		return &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "no such method"}
	}
	result, err := withRecover(p.log, func() (any, error) { return serve(ctx, id, params) })
	if err != nil {
		return encodeError(err)
	}
	if err := conn.Reply(ctx, id, result); err != nil {
		return encodeError(err)
	}
	return nil
}

func withRecover(log *slog.Logger, serve func() (any, error)) (result any, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			stack.LogPanic(log, recovered)
			err = errors.New("it panicked") // The value may hold a secret.
		}
	}()
	return serve()
}

func call[Result, Params any](ctx context.Context, p *peer, name string, params Params) (Result, error) {
	return callWithID[Result](ctx, p, p.lastID.Add(1), name, params)
}

// callWithID tells the other side when ctx ends, and still waits for its answer: only that says that the work has
// stopped.
func callWithID[Result, Params any](
	ctx context.Context, p *peer, id uint64, name string, params Params,
) (result Result, _ error) {
	waiter, err := p.conn.DispatchCall(ctx, name, params, jsonrpc2.PickID(jsonrpc2.ID{Num: id}))
	if err == nil {
		answered := make(chan struct{})
		defer close(answered)
		stopWatching := context.AfterFunc(ctx, func() { p.cancel(ctx, id, answered) })
		defer stopWatching()
		err = waiter.Wait(context.WithoutCancel(ctx), &result)
	}
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return result, decodeError(refusal)
	}
	if errors.Is(err, jsonrpc2.ErrClosed) || errors.Is(err, os.ErrClosed) || errors.Is(err, syscall.EPIPE) {
		return result, p.exitedError()
	}
	return result, err
}

func (p *peer) cancel(ctx context.Context, id uint64, answered <-chan struct{}) {
	_ = p.conn.Notify(ctx, methodCancel, cancellation{jsonrpc2.ID{Num: id}}) // The other side may have gone.
	if p.onCancel != nil {
		p.onCancel(answered)
	}
}

// exitedError is the error of a request whose connection has ended.
func (p *peer) exitedError() error {
	if p.frames.overlong.Load() {
		return fmt.Errorf("%w: %w", errExited, errLongLine)
	}
	return errExited
}

// syncMap is a typed [sync.Map].
type syncMap[K comparable, V any] struct {
	entries sync.Map
}

func (t *syncMap[K, V]) put(key K, value V) (remove func()) {
	t.entries.Store(key, value)
	return func() { t.entries.Delete(key) }
}

func (t *syncMap[K, V]) get(key K) (V, bool) {
	found, _ := t.entries.Load(key)
	value, ok := found.(V)
	return value, ok
}
