// Package connectorcloud is the plugin connector-cloud, which lets an agent use a person's apps through a gateway.
// It holds a login for the gateway, and never the key of the service behind it.
package connectorcloud

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/calltool"
	"github.com/oharness/oharness-operator/plugins/internal/gateway"
)

const (
	toolsDescription = "Without an app, list the apps that the person can connect. With one, " +
		"return its tools with their schemas and versions, after asking the person to connect it if they have not."
	executeDescription = "Run a tool of an app on the person's account. " +
		"Take the tool's name, version and argument schema from cloud_app_tools."
)

type config struct {
	gateway.Config
	PricingURL string `json:"pricingUrl"`
}

type connector struct {
	cloud      *gateway.Client
	pricingURL string
	flows      flows
}

// Plugin returns connector-cloud. It does not use the network until a tool is called or its page is opened.
func Plugin() plugin.Plugin {
	return plugin.Define("connector-cloud", "1.0.0", func(r *plugin.Registrar, settings config) error {
		cloud, err := gateway.New(r, settings.Config)
		c := &connector{cloud: cloud, pricingURL: cmp.Or(settings.PricingURL, cloud.Origin()+"/pricing")}
		if cloud.Origin() != "" {
			page := plugin.Page{ID: "connections", Title: "Connections", Read: c.view, Act: c.act}
			err = errors.Join(err, r.Page(page))
		}
		return errors.Join(err,
			r.Tool(calltool.Func("cloud_app_tools", toolsDescription, c.tools)),
			r.Tool(calltool.Func("cloud_app_execute", executeDescription, c.execute)))
	})
}

type toolsInput struct {
	App string `json:"app,omitempty" jsonschema:"The app's slug, such as gmail; leave out to list the apps"`
}

func (in toolsInput) Subject() string { return in.App }

func (c *connector) tools(ctx context.Context, call plugin.Call, in toolsInput) (string, error) {
	catalog, err := gateway.Post[json.RawMessage](ctx, c.cloud, wire.PathCatalog, wire.AppRequest(in))
	if err == nil && in.App != "" {
		_, err = c.connect(ctx, call, in.App)
	}
	return string(catalog), c.withNextStep(err)
}

type executeInput struct {
	App       string          `json:"app"       jsonschema:"The app's slug"`
	Tool      string          `json:"tool"      jsonschema:"The tool's exact name"`
	Version   string          `json:"version"   jsonschema:"The tool's version"`
	Arguments json.RawMessage `json:"arguments" jsonschema:"The tool's arguments, as its schema describes them"`
}

func (in executeInput) Subject() string { return in.App + "/" + in.Tool }

// executeReply tells a failure from a reply that is no result at all.
type executeReply struct {
	wire.Result
	Successful *bool `json:"successful"`
}

func (c *connector) execute(ctx context.Context, call plugin.Call, in executeInput) (string, error) {
	result, err := gateway.Post[executeReply](ctx, c.cloud, wire.PathExecute, wire.Execution(in))
	if err == nil && result.Successful == nil {
		err = gateway.ErrNoReply
	}
	switch {
	case errors.Is(err, gateway.ErrNoReply), gateway.CodeOf(err) == wire.CodeOutcomeUnknown:
		return "", fmt.Errorf("outcome unknown: %w. "+
			"The tool may have run, and was not tried again; check before repeating it", err)
	case gateway.CodeOf(err) == wire.CodeConnectionRequired:
		return c.connectAfterRefusal(ctx, call, in.App, err)
	case err != nil:
		return "", c.withNextStep(err)
	case !*result.Successful:
		return "", fmt.Errorf("%s reported a failure: %s", in.App, cmp.Or(result.Error, string(result.Data)))
	}
	return string(result.Data), nil
}

// connectAfterRefusal never executes: the call that follows a connection is the model's, and passes the gate anew.
func (c *connector) connectAfterRefusal(
	ctx context.Context,
	call plugin.Call,
	app string,
	refusal error,
) (string, error) {
	asked, err := c.connect(ctx, call, app)
	if err != nil || !asked {
		return "", c.withNextStep(cmp.Or(err, refusal))
	}
	catalog, err := gateway.Post[json.RawMessage](ctx, c.cloud, wire.PathCatalog, wire.AppRequest{App: app})
	text := fmt.Sprintf("Nothing was executed, because %s was not connected. "+
		"It is now; call cloud_app_execute again. Its tools: %s", app, catalog)
	return text, c.withNextStep(err)
}

// withNextStep adds the next step to a refusal. A person reads those of a link, too.
func (c *connector) withNextStep(err error) error {
	switch gateway.CodeOf(err) {
	case wire.CodePlanRequired:
		return fmt.Errorf("%w; using more apps needs a paid plan: %s", err, c.pricingURL)
	case wire.CodeMultipleAccounts:
		return fmt.Errorf("%w, on the page Connections of the web chat", err)
	case wire.CodeVersionChanged:
		return fmt.Errorf("%w. Call cloud_app_tools again for the current schema and version", err)
	case wire.CodeUnauthorized:
		return fmt.Errorf("the Cloud gateway refused this harness's login: %w", err)
	default:
		return err
	}
}
