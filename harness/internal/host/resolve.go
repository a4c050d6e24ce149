package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/internal/names"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/module"
	"github.com/oharness/oharness-operator/harness/report"
)

// Sources is where plugins come from.
type Sources struct {
	// Inline plugins run unless an entry disables them. Those without an entry are set up first.
	Inline []plugin.Plugin
	// Catalog plugins run only when an entry lists them.
	Catalog []plugin.Plugin
	Entries []config.PluginEntry
	// HomeDir holds, under "plugins", the modules that entries give by name.
	HomeDir  string
	Settings config.Settings
}

// Resolve finds every enabled plugin and has it parse its config. Nothing is set up yet. An error means that the lists
// themselves are wrong; a fault of one plugin shows in [Host.Err] and [Host.Status].
func Resolve(sources Sources, log *slog.Logger) (*Host, error) {
	known := map[string]plugin.Plugin{}
	for _, p := range slices.Concat(sources.Inline, sources.Catalog) {
		if _, taken := known[p.ID]; taken {
			return nil, fmt.Errorf("two compiled-in plugins have the id %q", p.ID)
		}
		known[p.ID] = p
	}
	entries, err := sources.entriesInSetupOrder()
	if err != nil {
		return nil, err
	}
	h := &Host{failed: make(chan struct{})}
	for _, entry := range entries {
		p, found := known[entry.ID]
		if found && entry.Module != "" && entry.IsEnabled() {
			return nil, fmt.Errorf(
				"plugin %q is compiled in; its entry may configure or disable it, but not name a module", entry.ID)
		}
		in := newInstance(entry, log)
		h.instances = append(h.instances, in)
		switch {
		case !entry.IsEnabled():
			in.setState(report.StateDisabled)
		case entry.Module != "":
			in.loadModule(entry, sources.HomeDir)
		case !found:
			in.fail(report.PhaseResolve, report.ReasonNotFound)
		default:
			in.configure(withSettings(p, sources.Settings), entry)
		}
	}
	return h, nil
}

// withSettings returns the plugin with the parser that it has for these settings.
func withSettings(p plugin.Plugin, settings config.Settings) plugin.Plugin {
	if p.ForSettings != nil && len(settings.Mounts)+len(settings.ToolContainers) > 0 {
		p.Configure = func(raw json.RawMessage, log *slog.Logger) (plugin.Setup, error) {
			return p.ForSettings(settings).Configure(raw, log)
		}
	}
	return p
}

// entriesInSetupOrder returns an entry for each plugin, in the order of setup.
func (s Sources) entriesInSetupOrder() ([]config.PluginEntry, error) {
	listed := map[string]bool{}
	for _, entry := range s.Entries {
		if listed[entry.ID] {
			return nil, fmt.Errorf("plugin %q is listed twice", entry.ID)
		}
		listed[entry.ID] = true
	}
	var entries []config.PluginEntry
	for _, p := range s.Inline {
		if !listed[p.ID] {
			entries = append(entries, config.PluginEntry{ID: p.ID})
		}
	}
	entries = append(entries, s.Entries...)
	if slices.ContainsFunc(entries, func(entry config.PluginEntry) bool { return !names.ID(entry.ID) }) {
		return nil, errors.New(`every plugin needs an id of 1 to 63 characters from a-z, 0-9, ".", "_" and "-"`)
	}
	return entries, nil
}

func (in *instance) loadModule(entry config.PluginEntry, home string) {
	path := entry.Module
	if !filepath.IsAbs(path) {
		if home == "" || filepath.Base(path) != path || !filepath.IsLocal(path) {
			in.log.Error(`a module is an absolute path, or the name of a file in the home's "plugins"`)
			in.fail(report.PhaseResolve, report.ReasonNotFound)
			return
		}
		path = filepath.Join(home, "plugins", path)
	}
	p, err := module.Load(path, in.log)
	if failed, ok := errors.AsType[*module.LoadError](err); ok {
		in.fail(report.PhaseResolve, failed.Reason)
		return
	}
	if p.ID != entry.ID {
		in.log.Error("the module is a plugin of another id")
		in.fail(report.PhaseResolve, report.ReasonNotFound)
		return
	}
	in.configure(p, entry)
}

func (in *instance) configure(p plugin.Plugin, entry config.PluginEntry) {
	if names.Version(p.Version) {
		in.status.Version = p.Version
	}
	if p.APIVersion != plugin.APIVersion || in.status.Version == "" || p.Configure == nil {
		in.log.Error("a plugin needs API version 1, a version of its own and a config parser",
			"apiVersion", p.APIVersion)
		in.fail(report.PhaseResolve, report.ReasonIncompatibleAPI)
		return
	}
	if entry.ConfigUnavailable {
		in.fail(report.PhaseConfig, report.ReasonConfigInvalid)
		return
	}
	setup, err := withRecover(in.log, func() (plugin.Setup, error) {
		return p.Configure(slices.Clone(entry.Config), in.log)
	})
	if err != nil || setup == nil {
		in.fail(report.PhaseConfig, report.ReasonConfigInvalid)
		return
	}
	in.setup = setup
	in.setUpInCheck = p.SetUpInCheck
}
