// Package connectorcomposio is the plugin connector-composio, which talks to Composio directly. It is for a developer's
// own machine: the process holds the key of the whole project, which is what the gateway exists to avoid.
package connectorcomposio

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/oharness/oharness-operator/cloud/composio"
	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/person"
)

type config struct {
	UserID string `json:"userId"`
}

func (c *config) Validate() error {
	switch {
	case os.Getenv("KUBERNETES_SERVICE_HOST") != "":
		return &plugin.FieldError{
			Field:   "connector-composio",
			Problem: "does not run in a pod; use connector-cloud and a gateway",
		}
	case c.UserID == "":
		return &plugin.FieldError{Field: "userId", Problem: "is required"}
	case os.Getenv(composio.KeyEnv) == "":
		return &plugin.FieldError{Field: composio.KeyEnv, Problem: "must be set in the environment"}
	}
	return nil
}

// Plugin returns connector-composio. It offers the allowed tools of the apps that the user has connected. Any
// caller but the token runs them on an account of their own.
func Plugin() plugin.Plugin {
	return plugin.Connector("connector-composio", "1.0.0", connect)
}

func connect(_ context.Context, env plugin.Environment, c config) (plugin.ConnectorClient, error) {
	service := composio.New(os.Getenv(composio.KeyEnv), os.Getenv(composio.BaseURLEnv))
	return &client{service: service, user: c.UserID, log: env.Logger}, nil
}

type client struct {
	service *composio.Client
	user    string
	log     *slog.Logger
}

func (c *client) Close(context.Context) error {
	c.service.Close()
	return nil
}

func (c *client) Tools(ctx context.Context) (tools []plugin.Tool, err error) {
	defer func() {
		if err != nil {
			c.log.ErrorContext(ctx, "the tools cannot be listed", "cause", err.Error())
		}
	}()
	apps, err := c.service.Apps(ctx, c.log)
	if err == nil {
		apps, err = composio.Narrow(apps, nil)
	}
	if err != nil {
		return nil, err
	}
	connections, err := c.service.Connections(ctx, c.user, apps)
	if err != nil {
		return nil, err
	}
	for _, app := range apps {
		if _, err := connections.Account(app.Slug); err != nil {
			continue
		}
		allowed, err := c.service.Tools(ctx, app)
		if err != nil {
			return nil, err
		}
		for _, tool := range allowed {
			tools = append(tools, c.pluginTool(app, tool))
		}
	}
	return tools, nil
}

func (c *client) pluginTool(app composio.App, tool composio.Tool) plugin.Tool {
	return plugin.Tool{
		Name: plugin.ToolName("composio", tool.Slug), Description: tool.Description, InputSchema: tool.InputSchema,
		Execute: func(ctx context.Context, call plugin.Call) (plugin.Result, error) {
			return c.execute(ctx, call, app, tool)
		},
	}
}

func (c *client) execute(
	ctx context.Context, call plugin.Call, app composio.App, tool composio.Tool,
) (plugin.Result, error) {
	user := c.user
	name := person.From(ctx)
	if name != "" {
		user = wire.PersonUser(c.user, name)
	}
	account, err := c.account(ctx, user, app)
	if name != "" && errors.Is(err, composio.ErrNotConnected) {
		return c.askToConnect(ctx, call, user, app)
	}
	if err != nil {
		return plugin.Result{}, err
	}
	result, err := c.service.Execute(ctx, user, account, tool, call.Input)
	if errors.Is(err, composio.ErrNoReply) {
		err = fmt.Errorf("outcome unknown: %w. The tool may have run; check before repeating it", err)
	} else if err == nil && !result.Successful {
		err = fmt.Errorf("%s reported a failure: %s", app.Slug, result.Error)
	}
	return plugin.Result{Text: string(result.Data)}, err
}

func (c *client) account(ctx context.Context, user string, app composio.App) (string, error) {
	connections, err := c.service.Connections(ctx, user, []composio.App{app})
	if err != nil {
		return "", err
	}
	return connections.Account(app.Slug)
}
