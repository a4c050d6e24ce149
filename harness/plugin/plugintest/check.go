package plugintest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"sync"

	"go.uber.org/goleak"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// minSecretLength is the length from which a string in a config counts as a secret.
const minSecretLength = 12

// Check runs a plugin in two real harnesses at once, and fails the test unless
//
//   - its identity is valid, and it accepts the config, which is JSON or "" for none;
//   - it becomes active in both, and contributes the same to each;
//   - its prompt sources, hooks and pages work, also after the other harness has closed;
//   - it stops cleanly within the bounds, and leaves no goroutine behind;
//   - it logs no string of its config that has 12 or more characters.
//
// It calls no tool and no model, since that could have effects. Do not run it in parallel with other tests.
func Check(t T, p plugin.Plugin, config string) {
	t.Helper()
	before := goleak.IgnoreCurrent()
	logs := &logBuffer{}
	log := slog.New(slog.NewJSONHandler(logs, &slog.HandlerOptions{Level: slog.LevelDebug}))
	err := runInTwoHarnesses(t, p, rawConfig(config), log)
	if err != nil {
		t.Errorf("plugin %s: %v\nits log:\n%s", p.ID, err, logs)
		return
	}
	if strings.Contains(logs.String(), `"hook failed"`) {
		t.Errorf("plugin %s: a hook failed", p.ID)
	}
	var values any
	_ = json.Unmarshal([]byte(config), &values) // An empty config leaves values nil.
	if containsSecret(logs.String(), values) {
		t.Errorf("plugin %s logs a value of its config", p.ID)
	}
	if err := goleak.Find(before); err != nil {
		t.Errorf("plugin %s leaves goroutines behind: %v", p.ID, err)
	}
}

func runInTwoHarnesses(t T, p plugin.Plugin, raw json.RawMessage, log *slog.Logger) (err error) {
	ctx := context.Background()
	answer := func(context.Context, plugin.ModelRequest, func(plugin.Delta)) (plugin.Reply, error) {
		return plugin.Reply{Text: "Hello."}, nil
	}
	var harnesses []*harness.Harness
	for range 2 {
		h, startErr := harness.New(ctx, harness.Options{
			DataDir: t.TempDir(), Logger: log, Settings: &config.Settings{Model: "plugintest/any"},
			Plugins: []plugin.Plugin{p}, Entries: []config.PluginEntry{{ID: p.ID, Config: raw}},
			ModelProviders: []plugin.ModelProvider{{ID: "plugintest", AnyModel: true, Stream: answer}},
		})
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, h.Close(ctx)) }()
		harnesses = append(harnesses, h)
	}
	if !reflect.DeepEqual(harnesses[0].Context(), harnesses[1].Context()) {
		return errors.New("it contributes different things to two harnesses")
	}
	exerciseErr := exercise(ctx, harnesses[0])
	closeErr := harnesses[0].Close(ctx)
	if err := errors.Join(exerciseErr, closeErr); err != nil {
		return err
	}
	if err := exercise(ctx, harnesses[1]); err != nil {
		return fmt.Errorf("after another harness closed: %w", err)
	}
	return nil
}

func exercise(ctx context.Context, h *harness.Harness) error {
	for _, page := range h.Pages() {
		if _, err := h.Page(ctx, page.ID); err != nil {
			return err
		}
	}
	session, err := h.CreateSession(ctx, api.SessionSettings{})
	if err != nil {
		return err
	}
	turn, err := h.Run(ctx, session.ID, api.TurnRequest{Text: "Hello."})
	if turn.Error != nil {
		return turn.Error
	}
	return err
}

func containsSecret(log string, value any) bool {
	found := false
	switch value := value.(type) {
	case string:
		return len(value) >= minSecretLength && strings.Contains(log, value)
	case []any:
		for _, element := range value {
			found = found || containsSecret(log, element)
		}
	case map[string]any:
		for _, field := range value {
			found = found || containsSecret(log, field)
		}
	}
	return found
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
