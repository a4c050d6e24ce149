package revision

import (
	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/harness/config"
)

func (r *renderer) addPlugins() *problem.Problem {
	file := config.Plugins{Version: config.Version, RuntimePlugins: []config.PluginEntry{}}
	listedIn := map[string]string{}
	for _, ref := range r.Harness.Spec.PluginSetRefs {
		set := r.Sets[ref.Name]
		if set == nil {
			return problem.Waiting(v1.ReasonPluginSetNotFound,
				"RuntimePluginSet %q does not exist; create it, or remove it from pluginSetRefs", ref.Name)
		}
		for _, listed := range set.Spec.Plugins {
			if other, twice := listedIn[listed.ID]; twice {
				return problem.Stalling(v1.ReasonDuplicatePlugin,
					"plugin %q is in both RuntimePluginSet %q and %q; keep it in one", listed.ID, other, ref.Name)
			}
			listedIn[listed.ID] = ref.Name
			entry, found := r.entryOf(listed)
			if found != nil {
				return found
			}
			file.RuntimePlugins = append(file.RuntimePlugins, entry)
			r.content.Plugins = append(r.content.Plugins, Plugin{ID: entry.ID, Configured: entry.Config != nil})
		}
	}
	entries, found := r.withImpliedPlugins(file.RuntimePlugins)
	if found != nil {
		return found
	}
	file.RuntimePlugins = entries
	r.addHome(config.PluginsFile, config.PluginsFile, encode(file))
	return nil
}

// entryOf spells out no default, so that writing "enabled: true" restarts nothing.
func (r *renderer) entryOf(listed v1.RuntimePlugin) (config.PluginEntry, *problem.Problem) {
	entry := config.PluginEntry{ID: listed.ID, Module: listed.Module}
	if listed.Required != nil && !*listed.Required {
		entry.Required = listed.Required
	}
	if listed.Enabled != nil && !*listed.Enabled {
		entry.Enabled = listed.Enabled
	}
	if !NeedsSecret(listed) {
		return entry, nil
	}
	var source Source
	entry.Config, source.Where, source.Problem = Config(listed, r.Secrets[listed.ConfigSecretRef.Name])
	r.sources[entry.ID] = source
	if source.Problem == nil {
		return entry, nil
	}
	// A config that has vanished may be on its way back, as in a delete and create. An optional plugin that works is
	// not given up for that.
	vanished := !source.Problem.Stalled && r.LastGood.configures(entry.ID)
	if entry.IsRequired() || vanished {
		return entry, source.Problem
	}
	entry.ConfigUnavailable = true
	return entry, nil
}

// NeedsSecret reports whether the entry's Secret is read.
func NeedsSecret(entry v1.RuntimePlugin) bool {
	return entry.ConfigSecretRef != nil && (entry.Enabled == nil || *entry.Enabled)
}
