package module

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/internal/child"
)

// process is a running module.
type process struct {
	peer
	child *child.Process
	// logOverlong makes only the first stop log a line that was over the limit.
	logOverlong sync.Once
	// callbacksByRequest holds what the module may call during each running request.
	callbacksByRequest syncMap[uint64, callbacks]
}

func spawn(path string, log *slog.Logger) (_ *process, ident identity, _ error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, ident, &LoadError{report.ReasonNotFound}
	}
	logLine := func(line string) { log.Log(context.Background(), levelOf(line), "module", "line", line) }
	started, err := child.Command{Program: path, Log: logLine}.Start()
	if err != nil {
		return nil, ident, &LoadError{report.ReasonNotExecutable}
	}
	m := &process{child: started}
	m.log = log
	m.onCancel = func(answered <-chan struct{}) { m.killIfStalled(answered, stallTimeout) }
	m.open(started.Stdout, started.Stdin, m.callbackMethods())
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	ident, err = callOrKill[identity](ctx, m, methodInitialize, versionParams{protocolVersion})
	if err == nil && ident.ProtocolVersion == protocolVersion && ident.APIVersion == plugin.APIVersion {
		return m, ident, nil
	}
	timedOut := ctx.Err() != nil
	if errors.Is(err, errExited) {
		select { // Its last output is read first: a malformed line is a better reason than the exit.
		case <-m.conn.DisconnectNotify():
		case <-ctx.Done():
		}
	}
	m.stop(0)
	reason := report.ReasonProtocolError
	switch {
	case err == nil:
		reason = report.ReasonIncompatibleAPI
	case timedOut:
		reason = report.ReasonUnresponsive
	case errors.Is(err, errExited) && !m.frames.malformed.Load():
		reason = report.ReasonExited
	}
	return nil, ident, &LoadError{reason}
}

// levelOf returns the level of a JSON log line, such as [Serve] writes. Any other line is a warning.
func levelOf(line string) slog.Level {
	parsed := struct{ Level slog.Level }{slog.LevelWarn}
	_ = json.Unmarshal([]byte(line), &parsed)
	return parsed.Level
}

// callOrKill is a call that kills the module when ctx ends first.
func callOrKill[Result, Params any](ctx context.Context, m *process, name string, params Params) (Result, error) {
	stopWatching := context.AfterFunc(ctx, func() { m.stop(0) })
	defer stopWatching()
	return call[Result](context.WithoutCancel(ctx), &m.peer, name, params)
}

func (m *process) stop(grace time.Duration) {
	m.logOverlong.Do(func() {
		if m.frames.overlong.Load() {
			m.log.Error("the module is ended", "cause", errLongLine.Error())
		}
	})
	m.child.Stop(grace)
	_ = m.conn.Close() // It may have closed itself.
}

func (m *process) setUp(r *plugin.Registrar) error {
	_ = r.OnDispose(m.dispose) // A refusal fails the setup by itself.
	env := environment{
		HomeDir: r.HomeDir(), DataDir: r.DataDir(), ProjectDir: r.ProjectDir(), Optional: r.Optional(),
		PublicURL: r.PublicURL(), Hooks: knownHooks(),
	}
	contributions, err := callOrKill[manifest](r.Context(), m, methodSetup, env)
	if err != nil {
		return err
	}
	m.running.Go(func() { m.watch(r) })
	return errors.Join(m.register(r, contributions), r.OnStart(m.start))
}

// watch tells the module when its plugin stops, and the host when the module exits.
func (m *process) watch(r *plugin.Registrar) {
	select {
	case <-r.Context().Done():
		_ = m.conn.Notify(r.Context(), methodStop, none{}) // Dispose follows, even if this fails.
	case <-m.conn.DisconnectNotify():
		r.Exit()
	case <-m.child.Exited:
		r.Exit()
	}
}

func (m *process) start(ctx context.Context) error {
	_, err := call[json.RawMessage](ctx, &m.peer, methodStart, none{})
	if errors.Is(err, errNoMethod) {
		return nil
	}
	return err
}

func (m *process) dispose(ctx context.Context) error {
	defer m.stop(exitGrace)
	// The kill has to come just before the host stops waiting, or the harness could exit first.
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-exitGrace))
		defer cancel()
	}
	_, err := callOrKill[json.RawMessage](ctx, m, methodDispose, none{})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errNoMethod), errors.Is(err, errExited):
		return nil
	default:
		return err
	}
}
