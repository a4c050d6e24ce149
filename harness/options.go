package harness

import (
	"log/slog"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// Options configures a harness. What a program passes here is trusted. All of it, and every file, is read once: a
// change takes effect when a harness is next created.
type Options struct {
	// HomeDir holds config.json, plugins.json, skills and bundles. Empty reads none; see [DefaultHome].
	HomeDir string
	// DataDir holds the sessions and what plugins store. One harness uses it at a time. It may be empty in an ephemeral
	// harness, which then uses a temporary directory and removes it on Close.
	DataDir string
	// ProjectDir may add instructions, skills, bundles, and deny or ask rules. It can never set a plugin.
	ProjectDir string
	// Ephemeral says that nothing is meant to outlive this harness.
	Ephemeral bool

	// Settings, if not nil, replaces config.json.
	Settings *config.Settings
	// Entries, if not nil, replaces the list in plugins.json whole. Nothing is merged.
	Entries []config.PluginEntry

	// Plugins are inline: they run unless an entry disables them, and an entry may configure them. Those without an
	// entry are set up first, in this order.
	Plugins []plugin.Plugin
	// Catalog holds plugins that run only when an entry lists them.
	Catalog []plugin.Plugin
	// Tools and ModelProviders are the program's own, and belong to no plugin.
	Tools          []plugin.Tool
	ModelProviders []plugin.ModelProvider
	// CheckModels asks the providers, at no cost, whether the key, the model and its fallbacks exist. [Check] fails for
	// a definite no. [New] asks in the background, and the harness's report has the answers and then follows real
	// calls.
	CheckModels bool

	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}
