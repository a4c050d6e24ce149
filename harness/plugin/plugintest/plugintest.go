// Package plugintest checks a plugin against the contract, and runs one for tests of its own behaviour.
package plugintest

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// T is the part of [testing.T] that this package uses. Ginkgo's GinkgoT has it too.
type T interface {
	Helper()
	Cleanup(func())
	TempDir() string
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Running is a plugin that has been set up and started outside any harness.
type Running struct {
	plugin.Contributions
	plugin.Environment

	stop func() error
}

// Start configures, sets up and starts a plugin, and stops it when the test ends. The config is JSON, or "" for none.
// What env leaves empty is filled in: a temporary data directory, and a logger that discards.
func Start(t T, p plugin.Plugin, config string, env plugin.Environment) *Running {
	t.Helper()
	if env.DataDir == "" {
		env.DataDir = t.TempDir()
	}
	if env.Logger == nil {
		env.Logger = slog.New(slog.DiscardHandler)
	}
	setup, err := p.Configure(rawConfig(config), env.Logger)
	if err != nil {
		t.Fatalf("plugin %s rejected its config: %v", p.ID, err)
	}
	lifetime, cancel := context.WithCancel(context.Background())
	r := &Running{Environment: env}
	r.stop = sync.OnceValue(func() (err error) {
		cancel()
		for _, dispose := range slices.Backward(r.Disposes) {
			err = errors.Join(err, dispose(context.WithoutCancel(lifetime)))
		}
		return err
	})
	t.Cleanup(func() {
		if err := r.Stop(); err != nil {
			t.Errorf("plugin %s failed to stop: %v", p.ID, err)
		}
	})
	r.Contributions, err = setup.Run(lifetime, env)
	for _, start := range r.Starts {
		if err == nil {
			err = start(lifetime)
		}
	}
	if err != nil {
		t.Fatalf("plugin %s failed to start: %v", p.ID, err)
	}
	return r
}

func rawConfig(config string) json.RawMessage {
	if config == "" {
		return nil
	}
	return json.RawMessage(config)
}

// Call runs one of the plugin's tools with JSON input. No schema and no gate stand in the way, and nobody attends.
func (r *Running) Call(ctx context.Context, tool, input string) (string, error) {
	tools := r.CurrentTools()
	i := slices.IndexFunc(tools, func(t plugin.Tool) bool { return t.Name == tool })
	if i < 0 {
		return "", errors.New("the plugin has no tool " + tool)
	}
	result, err := tools[i].Execute(ctx, plugin.Call{
		ID: "call", SessionID: "session", SessionKey: "1-1", TurnID: "turn", Input: json.RawMessage(input),
		Output:  func(string) {},
		Connect: func(context.Context, plugin.Connection) error { return plugin.ErrUnattended },
	})
	return result.Text, err
}

// Stop ends the plugin's context and runs its dispose functions, once.
func (r *Running) Stop() error { return r.stop() }
