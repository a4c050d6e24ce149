// Package plugins joins the harness with its built-in plugins: [New] for a program that embeds one, and [Main] for a
// build of the oharness command.
package plugins

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/cmd/oharness"
	"github.com/oharness/oharness-operator/plugins/auditjsonl"
	"github.com/oharness/oharness-operator/plugins/connectorcloud"
	"github.com/oharness/oharness-operator/plugins/connectorcomposio"
	"github.com/oharness/oharness-operator/plugins/demo"
	"github.com/oharness/oharness-operator/plugins/internal/filetools"
	"github.com/oharness/oharness-operator/plugins/internal/sandboxlink"
	"github.com/oharness/oharness-operator/plugins/internal/shell"
	"github.com/oharness/oharness-operator/plugins/internal/tracesotlp"
	"github.com/oharness/oharness-operator/plugins/mcp"
	"github.com/oharness/oharness-operator/plugins/memory"
	"github.com/oharness/oharness-operator/plugins/modelanthropic"
	"github.com/oharness/oharness-operator/plugins/modelopenai"
	"github.com/oharness/oharness-operator/plugins/notifywebhook"
)

// Option adjusts the built-ins that [New] adds.
type Option func(*choices)

type choices struct {
	noCloudConnectors bool
}

// WithoutCloudConnectors leaves connector-cloud out of the defaults. An entry can still list it.
func WithoutCloudConnectors() Option { return func(c *choices) { c.noCloudConnectors = true } }

// New is [harness.New] with the built-ins. The default ones are set up ahead of the program's inline plugins, and the
// others run when an entry lists them.
func New(ctx context.Context, options harness.Options, adjust ...Option) (*harness.Harness, error) {
	var chosen choices
	for _, apply := range adjust {
		apply(&chosen)
	}
	return harness.New(ctx, chosen.addBuiltins(options))
}

func (c choices) addBuiltins(options harness.Options) harness.Options {
	link := &sandboxlink.Link{}
	defaults := []plugin.Plugin{memory.Plugin()}
	optIn := []plugin.Plugin{
		auditjsonl.Plugin(), mcp.Plugin(), connectorcomposio.Plugin(), notifywebhook.Plugin(), tracesotlp.Plugin(),
		modelopenai.Plugin(), modelanthropic.Plugin(), link.Expect(shell.Plugin(link)), filetools.Plugin(link),
		demo.Model(), demo.Tool(), demo.Audit(), demo.Connector(),
	}
	if options.Ephemeral || c.noCloudConnectors {
		optIn = append(optIn, connectorcloud.Plugin())
	} else {
		defaults = append(defaults, connectorcloud.Plugin())
	}
	options.Plugins = slices.Concat(defaults, options.Plugins)
	options.Catalog = slices.Concat(optIn, options.Catalog)
	return options
}

// Main runs the oharness command and exits. The extra plugins join the built-ins: each runs when an entry lists it.
func Main(extra ...plugin.Plugin) {
	// The first signal drains; a second one is no longer caught, and ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(oharness.Run(ctx, os.Args[1:], func(options harness.Options) harness.Options {
		options.Catalog = extra
		return choices{}.addBuiltins(options)
	}))
}
