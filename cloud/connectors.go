package cloud

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/oharness/oharness-operator/cloud/composio"
	"github.com/oharness/oharness-operator/cloud/wire"
)

func (g *Gateway) listCatalog(ctx context.Context, who caller, request wire.CatalogRequest) (wire.Catalog, error) {
	switch {
	case request.App == "":
		return g.listApps(ctx, who, request.Accounts)
	case request.Accounts:
		return wire.Catalog{}, refusal(wire.CodeInvalidRequest, `"app" and "accounts" exclude each other`)
	default:
		return g.listTools(ctx, request.App)
	}
}

func (g *Gateway) listApps(ctx context.Context, who caller, withAccounts bool) (reply wire.Catalog, _ error) {
	apps, err := g.catalog.allApps(ctx)
	reply.Apps = []wire.App{}
	for _, app := range apps {
		reply.Apps = append(reply.Apps, wire.App{Slug: app.Slug})
	}
	if err == nil && withAccounts {
		reply.Accounts, err = g.accounts(ctx, who)
	}
	return reply, err
}

func (g *Gateway) listTools(ctx context.Context, slug string) (reply wire.Catalog, _ error) {
	app, err := g.catalog.app(ctx, slug)
	if err != nil {
		return reply, err
	}
	tools, err := g.catalog.toolsOf(ctx, app)
	reply.Tools = []wire.Tool{}
	for _, t := range tools {
		reply.Tools = append(reply.Tools,
			wire.Tool{Name: t.Slug, Description: t.Description, Version: t.Version, InputSchema: t.InputSchema})
	}
	return reply, err
}

// appAccess says whether a user has connected one app, and whether their plan covers it.
type appAccess struct {
	app composio.App
	// account is empty when the app is not connected.
	account string
	// planRefusal is the refusal of a link or an execution, if the user's plan does not cover the app.
	planRefusal error
}

// lookUpAccess asks Composio each time, so that a revoked account is never used.
func (g *Gateway) lookUpAccess(ctx context.Context, who caller, slug string) (appAccess, error) {
	app, err := g.catalog.app(ctx, slug)
	if err != nil {
		return appAccess{}, err
	}
	apps, _ := g.catalog.allApps(ctx) // They have just been resolved.
	connections, err := g.service.Connections(ctx, who.user, apps)
	if err != nil {
		return appAccess{}, err
	}
	account, err := connections.Account(slug)
	if err != nil && !errors.Is(err, composio.ErrNotConnected) {
		return appAccess{}, err
	}
	access := appAccess{app: app, account: account}
	if free := g.options.FreeApps; !who.paid && free >= 0 && connections.Before(slug) >= free {
		access.planRefusal = refusal(wire.CodePlanRequired, "the free plan covers the first %d apps that are connected",
			free)
	}
	return access, nil
}

func (g *Gateway) status(ctx context.Context, who caller, request wire.StatusRequest) (wire.Status, error) {
	access, err := g.lookUpAccess(ctx, who, request.App)
	status := wire.Status{User: who.user, Connected: access.account != ""}
	if err == nil && request.CheckLink && !status.Connected {
		status.NeedsLink, err = g.service.NeedsLink(ctx, who.user, access.app)
	}
	return status, err
}

func (g *Gateway) linkOrRemove(ctx context.Context, who caller, request wire.LinkRequest) (any, error) {
	switch {
	case request.Remove == "":
		return g.link(ctx, who, request.App)
	case request.App != "":
		return nil, refusal(wire.CodeInvalidRequest, `"app" and "remove" exclude each other`)
	default:
		return g.remove(ctx, who, request.Remove)
	}
}

func (g *Gateway) link(ctx context.Context, who caller, slug string) (link wire.Link, _ error) {
	access, err := g.lookUpAccess(ctx, who, slug)
	if err != nil {
		return link, err
	}
	if access.planRefusal != nil {
		return link, access.planRefusal
	}
	if access.account != "" { // Composio would make a second account, and then neither could be used.
		return link, composio.ErrAlreadyConnected
	}
	link.URL, link.ExpiresAt, err = g.service.Link(ctx, who.user, access.app)
	return link, err
}

func (g *Gateway) execute(ctx context.Context, who caller, request wire.Execution) (wire.Result, error) {
	allowed, err := g.validateExecution(ctx, request)
	if err != nil {
		return wire.Result{}, err
	}
	access, err := g.lookUpAccess(ctx, who, request.App)
	switch {
	case err != nil:
		return wire.Result{}, err
	case access.planRefusal != nil:
		return wire.Result{}, access.planRefusal
	case access.account == "":
		return wire.Result{}, composio.ErrNotConnected
	}
	result, err := g.service.Execute(ctx, who.user, access.account, allowed, request.Arguments)
	g.logFor(who).InfoContext(ctx, "executed",
		"user", who.user, "app", request.App, "tool", allowed.Slug, "successful", result.Successful)
	if errors.Is(err, composio.ErrNoReply) {
		err = refusal(wire.CodeOutcomeUnknown, "%v", err)
	}
	return wire.Result(result), err
}

func (g *Gateway) logFor(who caller) *slog.Logger {
	if who.person == "" {
		return g.log
	}
	return g.log.With("person", who.person)
}

// validateExecution returns the tool to run, if the catalog allows it at that version and with those arguments.
func (g *Gateway) validateExecution(ctx context.Context, request wire.Execution) (none composio.Tool, _ error) {
	app, err := g.catalog.app(ctx, request.App)
	if err != nil {
		return none, err
	}
	notAllowed := refusal(wire.CodeToolNotAllowed, "that is not one of the app's allowed tools")
	if !slices.Contains(app.Tools, request.Tool) {
		return none, notAllowed
	}
	tools, err := g.catalog.toolsOf(ctx, app)
	i := slices.IndexFunc(tools, func(t tool) bool { return t.Slug == request.Tool })
	switch {
	case err != nil:
		return none, err
	case i < 0:
		return none, notAllowed
	case tools[i].Version != request.Version:
		return none, refusal(wire.CodeVersionChanged, "the tool has another version now")
	case !bytes.HasPrefix(request.Arguments, []byte("{")):
		return none, refusal(wire.CodeInvalidRequest, "the arguments must be an object")
	}
	if err := tools[i].input.Validate(request.Arguments); err != nil {
		return none, refusal(wire.CodeInvalidRequest, "the arguments do not fit the tool's schema: %.500s", err.Error())
	}
	return tools[i].Tool, nil
}
