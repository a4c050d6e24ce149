package revision

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/oharness/oharness-operator/harness/config"
)

// SameModel reports whether the first revision uses the model too, with the same config of its plugin and with the same
// identity. It reports false if either is nil.
func SameModel(from, to *Stored, model, plugin string) bool {
	if from == nil || to == nil {
		return false
	}
	return slices.Contains(from.models(), model) && bytes.Equal(from.configOf(plugin), to.configOf(plugin)) &&
		sameIdentity(from, to)
}

// sameIdentity compares what a cloud knows a pod by.
func sameIdentity(from, to *Stored) bool {
	const azureLabel = "azure.workload.identity/use"
	return from.Pod.ServiceAccountName == to.Pod.ServiceAccountName && slices.Equal(from.Pod.Env, to.Pod.Env) &&
		maps.Equal(from.Pod.ServiceAccountAnnotations, to.Pod.ServiceAccountAnnotations) &&
		from.Pod.Labels[azureLabel] == to.Pod.Labels[azureLabel]
}

// Promotes reports whether the model is the second revision's main one, and not the first's.
func Promotes(from, to *Stored, model string) bool {
	return from != nil && to != nil && to.models()[0] == model && from.models()[0] != model
}

// models returns the model and then its fallbacks.
func (c *Content) models() []string {
	var settings config.Settings
	_ = json.Unmarshal(c.data[config.SettingsFile], &settings) // A file that does not decode names no model.
	return append([]string{settings.Model}, settings.FallbackModels...)
}

func (c *Content) configOf(plugin string) json.RawMessage {
	var file config.Plugins
	_ = json.Unmarshal(c.data[config.PluginsFile], &file) // A file that does not decode has no config.
	for _, entry := range file.RuntimePlugins {
		if entry.ID == plugin {
			return entry.Config
		}
	}
	return nil
}
