// Package sandboxlink lets the plugin files use the sandbox that the plugin shell is configured with. Each harness has
// a link of its own, and either plugin works without the other.
package sandboxlink

import (
	"encoding/json"
	"log/slog"
	"sync/atomic"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/sandbox"
)

// Link holds the client while shell is active. Setups run in any order, so files loads it when it needs it.
type Link struct {
	atomic.Pointer[sandbox.Client]

	expected atomic.Bool
}

// Expect returns the plugin shell, changed to note that it is enabled. Every config is parsed before the first setup.
func (l *Link) Expect(shell plugin.Plugin) plugin.Plugin {
	configure := shell.Configure
	shell.Configure = func(config json.RawMessage, log *slog.Logger) (plugin.Setup, error) {
		setup, err := configure(config, log)
		l.expected.Store(err == nil)
		return setup, err
	}
	return shell
}

// Expected tells a setup whether the harness has a sandbox.
func (l *Link) Expected() bool { return l.expected.Load() }
