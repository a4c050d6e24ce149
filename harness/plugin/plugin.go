// Package plugin is the contract between a harness and everything that extends it. Models, tools, skills, audit sinks,
// connectors and background services are all plugins of this one shape, and a plugin may contribute any mix of them.
//
// A plugin is a value with no state. For each harness, the host
//
//  1. parses the config of every enabled plugin, which must have no effect, since "oharness check" stops here
//     (but see [Plugin.SetUpInCheck]);
//  2. runs each [Setup] once, in the configured order; all state is made here, so two harnesses share none;
//  3. runs the start functions, once every setup is done;
//  4. at shutdown ends the plugin's context, waits for its calls, withdraws its contributions, flushes its audit
//     sinks and runs its dispose functions, last registered first.
//
// A plugin has all the rights of its process: there is no sandbox. Its contributions are called concurrently.
//
// The host never shows or logs the text of an error or panic from a parser, setup, start, dispose, hook, sink, prompt
// source, page or auth provider, since it may hold config secrets. To explain a failure, log a cleaned message
// through [Registrar.Logger]. Text that is meant to be read is passed on: a [FieldError], a [ModelError], an
// [InputError], and the error of a tool, which is the result that the model sees.
package plugin

import (
	"encoding/json"
	"errors"
	"log/slog"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/internal/document"
)

// APIVersion is the version of this contract. It is independent of a plugin's own version.
const APIVersion = 1

// Plugin describes a plugin. Most are made by [Define] or [Connector].
type Plugin struct {
	// ID has 1 to 63 characters from a-z, 0-9, ".", "_" and "-".
	ID string
	// Version is the plugin's own, shown in status. It has 1 to 64 letters, digits, ".", "+", "_" and "-".
	Version string
	// APIVersion must be [APIVersion].
	APIVersion int
	// Configure parses the config, which is nil when there is none, and returns the setup that uses it.
	Configure func(config json.RawMessage, log *slog.Logger) (Setup, error)
	// ForSettings is for a compiled-in plugin that uses mounts or tool containers. A harness that has any takes the
	// Configure of the plugin that it returns. It must have no effect, and not change the settings.
	ForSettings func(config.Settings) Plugin
	// SetUpInCheck is for a compiled-in plugin that does nothing but register models, and needs no data directory. It
	// lets "oharness check" run the plugin, in order to call [ModelProvider.Check].
	SetUpInCheck bool
}

// Setup registers a plugin's contributions. It has one minute. If it fails, the dispose functions that it has
// registered so far are run.
type Setup func(*Registrar) error

// NoConfig is the config of a plugin that takes none.
type NoConfig struct{}

// Define makes a plugin whose config is decoded strictly into a C: an unknown field or a wrong type is rejected, and
// the field is logged without its value. If *C has a method "Validate() error", it is called next; it may fill in
// defaults, and should return a [FieldError].
func Define[C any](id, version string, setup func(*Registrar, C) error) Plugin {
	return Plugin{
		ID: id, Version: version, APIVersion: APIVersion,
		Configure: func(raw json.RawMessage, log *slog.Logger) (Setup, error) {
			config, err := decodeConfig[C](raw)
			if err == nil {
				return func(r *Registrar) error { return setup(r, config) }, nil
			}
			if fieldErr, ok := errors.AsType[*FieldError](err); ok {
				log.Error("config rejected", "field", fieldErr.Field, "problem", fieldErr.Problem)
			}
			return nil, err
		},
	}
}

func decodeConfig[C any](raw json.RawMessage) (config C, err error) {
	if len(raw) > 0 {
		if fieldErr := document.Decode(raw, &config); fieldErr != nil {
			return config, &FieldError{Field: fieldErr.Field, Problem: fieldErr.Problem}
		}
	}
	if validator, ok := any(&config).(interface{ Validate() error }); ok {
		err = validator.Validate()
	}
	return config, err
}

// FieldError names what is wrong with a config. [Define] logs it, so it must not hold a value.
type FieldError struct {
	// Field is the path to the field, such as "models.id".
	Field string
	// Problem completes a sentence about the field, such as "must be an absolute path".
	Problem string
}

func (e *FieldError) Error() string { return e.Field + " " + e.Problem }
