// Package mcp is the plugin mcp, which offers the tools of MCP servers over stdio, streamable HTTP and SSE.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	harnessconfig "github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	version    = "1.0.0"
	maxServers = 32
	// startTimeout is how long the setup waits for a server that it can do without.
	startTimeout = 10 * time.Second
	// installPatience is how long it waits for one in a container, within the minute that a setup has.
	installPatience = 45 * time.Second
)

// Plugin returns mcp. A server that is down is named as unavailable, and tried again. If the plugin is required, its
// setup fails when no server can be reached, or when one that is itself marked as required cannot.
func Plugin() plugin.Plugin {
	p := withContainers(nil)
	p.ForSettings = func(settings harnessconfig.Settings) plugin.Plugin {
		return withContainers(settings.ToolContainers)
	}
	return p
}

// withContainers takes the addresses of the tool containers, by name.
func withContainers(containers map[string]string) plugin.Plugin {
	configure := func(raw json.RawMessage, log *slog.Logger) (plugin.Setup, error) {
		c, err := parseConfig(raw, containers)
		if fault, ok := errors.AsType[*plugin.FieldError](err); ok {
			log.Error("config rejected", "field", fault.Field, "problem", fault.Problem)
		}
		if err != nil {
			return nil, err
		}
		return func(r *plugin.Registrar) error { return setUp(r, c, containers) }, nil
	}
	return plugin.Plugin{ID: "mcp", Version: version, APIVersion: plugin.APIVersion, Configure: configure}
}

// attempt is the outcome of the first try to reach a server.
type attempt struct {
	entry   *entry
	reached bool
}

func setUp(r *plugin.Registrar, c config, containers map[string]string) error {
	life, cancel := context.WithCancel(r.Context())
	var supervisors sync.WaitGroup
	err := r.OnDispose(func(context.Context) error {
		cancel()
		supervisors.Wait()
		return nil
	})
	if err != nil {
		cancel()
		return err
	}

	tools := newCatalog(c.enabled, r.Logger())
	attempts := make(chan attempt, len(c.enabled))
	for i, e := range c.enabled {
		target, err := resolveEndpoint(e, c.inputDefaults(), r.HomeDir(), containers)
		if i >= maxServers {
			err = fmt.Errorf("there are more servers than the limit of %d", maxServers)
		}
		if err != nil {
			tools.setUnavailable(e.name, err.Error())
			attempts <- attempt{entry: e}
			continue
		}
		s := newServer(life, e, target, tools, r.Logger().With("server", e.name))
		supervisors.Go(func() {
			defer s.close()
			err := s.refresh(life)
			attempts <- attempt{entry: e, reached: err == nil}
			s.supervise(life, err)
		})
	}
	if err := awaitStart(c.enabled, attempts, r.Optional(), r.Logger()); err != nil {
		r.Logger().Error("the plugin cannot start", "cause", err.Error())
		return err
	}
	return r.ToolSource(tools.toolSet)
}

// awaitStart waits for the first attempt at each server. After startTimeout, it waits only for those without which a
// required plugin fails. A command that is still busy in its container after installPatience has not failed, and holds
// the start up no longer unless it is required itself.
func awaitStart(entries []*entry, attempts <-chan attempt, optional bool, log *slog.Logger) error {
	pending := slices.Clone(entries)
	timeout := time.After(startTimeout)
	patience := time.After(installPatience)
	var timedOut, anyReached, installing bool
	for len(pending) > 0 {
		canStart := optional || (anyReached || installing) && !slices.ContainsFunc(pending, isRequired)
		if timedOut && canStart {
			break
		}
		select {
		case <-timeout:
			timedOut = true
		case <-patience:
			installing = slices.ContainsFunc(pending, isInContainer)
		case outcome := <-attempts:
			if !optional && outcome.entry.Required && !outcome.reached {
				return fmt.Errorf("the required server %q is unavailable", outcome.entry.name)
			}
			pending = slices.DeleteFunc(pending, func(e *entry) bool { return e == outcome.entry })
			anyReached = anyReached || outcome.reached
		}
	}
	if !optional && !anyReached && !installing && len(entries) > 0 {
		return errors.New("no server is available")
	}
	for _, e := range pending {
		log.Warn("the server is slow to start, and its tools will follow", "server", e.name)
	}
	return nil
}

func isRequired(e *entry) bool { return e.Required }

func isInContainer(e *entry) bool { return e.Container != "" }
