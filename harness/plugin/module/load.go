package module

import (
	"cmp"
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

const (
	// answerBound is how long a module has for initialize, and for configure.
	answerBound = 5 * time.Second
	// exitBound is how long it has to exit once its input has ended.
	exitBound = 500 * time.Millisecond
)

// LoadError is the error of [Load]. It holds nothing that the module wrote.
type LoadError struct {
	Reason report.Reason
}

func (e *LoadError) Error() string { return "the module cannot be loaded: " + string(e.Reason) }

// Load asks an executable who it is, and returns it as a plugin. Like any plugin it is a value with no state: parsing a
// config starts a process and ends it, and each setup starts one that lives as long as the plugin does.
func Load(path string, log *slog.Logger) (plugin.Plugin, error) {
	m, who, err := spawn(path, log)
	if err != nil {
		return plugin.Plugin{}, err
	}
	m.stop(exitBound)
	configured := func(config json.RawMessage, log *slog.Logger) (*process, error) {
		m, _, err := spawn(path, log)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(context.Background(), answerBound)
		defer cancel()
		if _, err = bounded[json.RawMessage](ctx, m, methodConfigure, configuration{config}); err != nil && !errors.Is(err, errNoMethod) {
			m.stop(exitBound)
			return nil, err
		}
		return m, nil
	}
	return plugin.Plugin{ID: who.ID, Version: who.Version, APIVersion: who.APIVersion,
		Configure: func(config json.RawMessage, log *slog.Logger) (plugin.Setup, error) {
			trial, err := configured(config, log)
			if fault, ok := errors.AsType[*plugin.FieldError](err); ok {
				log.Error("config rejected", "field", fault.Field, "problem", fault.Problem)
			}
			if err != nil {
				return nil, err
			}
			trial.stop(exitBound)
			return func(r *plugin.Registrar) error {
				m, err := configured(config, r.Logger())
				if err != nil {
					return err
				}
				return m.setUp(r)
			}, nil
		},
	}, nil
}

// process is a running module.
type process struct {
	peer
	child *child.Process
	// stopped lets the first stop say why the connection ended.
	stopped sync.Once
	// callers holds, by request, what the module may call back during it.
	callers table[uint64, caller]
}

func spawn(path string, log *slog.Logger) (_ *process, who identity, _ error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, who, &LoadError{report.ReasonNotFound}
	}
	started, err := child.Command{Program: path, Log: func(line string) { log.Log(context.Background(), levelOf(line), "module", "line", line) }}.Start()
	if err != nil {
		return nil, who, &LoadError{report.ReasonNotExecutable}
	}
	m := &process{child: started}
	m.log = log
	m.onCancel = func(answered <-chan struct{}) { m.endIfStalled(answered, stallBound) }
	m.open(started.Stdout, started.Stdin, m.callbacks())
	ctx, cancel := context.WithTimeout(context.Background(), answerBound)
	defer cancel()
	who, err = bounded[identity](ctx, m, methodInitialize, greeting{protocolVersion})
	if err == nil && who.ProtocolVersion == protocolVersion && who.APIVersion == plugin.APIVersion {
		return m, who, nil
	}
	reason, silent := report.ReasonProtocolError, ctx.Err() != nil
	if errors.Is(err, errGone) {
		select { // What it printed before it left is the better reason.
		case <-m.conn.DisconnectNotify():
		case <-ctx.Done():
		}
	}
	switch m.stop(0); {
	case err == nil:
		reason = report.ReasonIncompatibleAPI
	case silent:
		reason = report.ReasonUnresponsive
	case errors.Is(err, errGone) && !m.frames.garbled.Load():
		reason = report.ReasonExited
	}
	return nil, who, &LoadError{reason}
}

// levelOf keeps the level of a line that is JSON with one, as those of [Serve] are.
func levelOf(line string) slog.Level {
	parsed := struct{ Level slog.Level }{slog.LevelWarn}
	_ = json.Unmarshal([]byte(line), &parsed)
	return parsed.Level
}

// bounded is a call that kills the module when ctx ends first.
func bounded[Result, Params any](ctx context.Context, m *process, name string, params Params) (Result, error) {
	defer context.AfterFunc(ctx, func() { m.stop(0) })()
	return call[Result](context.WithoutCancel(ctx), &m.peer, name, params)
}

func (m *process) stop(grace time.Duration) {
	m.stopped.Do(func() {
		if m.frames.overlong.Load() {
			m.log.Error("the module is ended", "cause", errLongLine.Error())
		}
	})
	m.child.Stop(grace)
	_ = m.conn.Close() // It may have closed itself.
}

func (m *process) setUp(r *plugin.Registrar) error {
	_ = r.OnDispose(func(ctx context.Context) error { // A refusal fails the setup by itself.
		defer m.stop(exitBound)
		// The kill has to come just before the host stops waiting, or the harness could exit first.
		if deadline, ok := ctx.Deadline(); ok {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, deadline.Add(-exitBound))
			defer cancel()
		}
		if _, err := bounded[json.RawMessage](ctx, m, methodDispose, none{}); ctx.Err() != nil || !errors.Is(err, errNoMethod) && !errors.Is(err, errGone) {
			return cmp.Or(ctx.Err(), err)
		}
		return nil
	})
	env := environment{HomeDir: r.HomeDir(), DataDir: r.DataDir(), ProjectDir: r.ProjectDir(), Optional: r.Optional()}
	made, err := bounded[manifest](r.Context(), m, methodSetup, env)
	if err != nil {
		return err
	}
	m.running.Go(func() {
		select {
		case <-r.Context().Done():
			_ = m.conn.Notify(r.Context(), methodStop, none{}) // Dispose follows, whatever becomes of this.
			return
		case <-m.conn.DisconnectNotify():
		case <-m.child.Exited:
		}
		r.Exit()
	})
	return errors.Join(m.register(r, made), r.OnStart(func(ctx context.Context) error {
		if _, err := call[json.RawMessage](ctx, &m.peer, methodStart, none{}); !errors.Is(err, errNoMethod) {
			return err
		}
		return nil
	}))
}
