package module

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

const (
	// handshakeTimeout is how long a module has for initialize, and for configure.
	handshakeTimeout = 5 * time.Second
	// exitGrace is how long it has to exit once its input has ended.
	exitGrace = 500 * time.Millisecond
)

// LoadError is the error of [Load]. It holds nothing that the module wrote.
type LoadError struct {
	Reason report.Reason
}

func (e *LoadError) Error() string { return "the module cannot be loaded: " + string(e.Reason) }

// Load asks an executable for its identity, and returns it as a plugin. Like any plugin it is a value with no state:
// parsing a config starts a process and ends it, and each setup starts one that lives as long as the plugin does.
func Load(path string, log *slog.Logger) (plugin.Plugin, error) {
	m, ident, err := spawn(path, log)
	if err != nil {
		return plugin.Plugin{}, err
	}
	m.stop(exitGrace)
	configure := func(config json.RawMessage, log *slog.Logger) (plugin.Setup, error) {
		return validateConfig(path, config, log)
	}
	return plugin.Plugin{ID: ident.ID, Version: ident.Version, APIVersion: ident.APIVersion, Configure: configure}, nil
}

// validateConfig has a short-lived process parse the config, and returns the setup that starts the lasting one.
func validateConfig(path string, config json.RawMessage, log *slog.Logger) (plugin.Setup, error) {
	trial, err := spawnConfigured(path, config, log)
	if fieldErr, ok := errors.AsType[*plugin.FieldError](err); ok {
		log.Error("config rejected", "field", fieldErr.Field, "problem", fieldErr.Problem)
	}
	if err != nil {
		return nil, err
	}
	trial.stop(exitGrace)
	return func(r *plugin.Registrar) error {
		m, err := spawnConfigured(path, config, r.Logger())
		if err != nil {
			return err
		}
		return m.setUp(r)
	}, nil
}

func spawnConfigured(path string, config json.RawMessage, log *slog.Logger) (*process, error) {
	m, _, err := spawn(path, log)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	_, err = callOrKill[json.RawMessage](ctx, m, methodConfigure, configuration{config})
	if err != nil && !errors.Is(err, errNoMethod) {
		m.stop(exitGrace)
		return nil, err
	}
	return m, nil
}
