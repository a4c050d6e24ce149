package config

import "encoding/json"

// Plugins is the content of [PluginsFile].
type Plugins struct {
	Version        int           `json:"version,omitempty"`
	RuntimePlugins []PluginEntry `json:"runtimePlugins"`
}

// PluginEntry selects and configures one plugin. Entries are set up in the order of their list.
type PluginEntry struct {
	ID string `json:"id"`
	// Module names an executable that is the plugin. It is empty for a plugin that is compiled in.
	Module string `json:"module,omitempty"`
	// Enabled set to false skips loading, config parsing and setup. The default is true.
	Enabled *bool `json:"enabled,omitempty"`
	// Required set to false lets the harness start although this plugin failed. The default is true.
	Required *bool `json:"required,omitempty"`
	// Config is handed to the plugin's parser. It may hold secrets.
	Config json.RawMessage `json:"config,omitempty"`
	// ConfigUnavailable says that whoever wrote the entry could not read its config. The plugin then fails as it would
	// with a config that it rejects, rather than run with its defaults.
	ConfigUnavailable bool `json:"configUnavailable,omitempty"`
}

// IsEnabled reports Enabled with its default applied.
func (e PluginEntry) IsEnabled() bool { return e.Enabled == nil || *e.Enabled }

// IsRequired reports Required with its default applied.
func (e PluginEntry) IsRequired() bool { return e.Required == nil || *e.Required }
