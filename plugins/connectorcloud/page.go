package connectorcloud

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/gateway"
	"github.com/oharness/oharness-operator/plugins/internal/person"
)

const (
	actionRemove = "remove"
	fieldAccount = "account"
	timeLayout   = "2 January 2006 at 15:04:05 UTC"
)

var errOldGateway = errors.New("this Cloud gateway cannot list or remove connections; " +
	"ask an admin to upgrade it, or to remove the connection in Composio")

// view shows a failure as its content, because the host would hide the words of an error.
func (c *connector) view(ctx context.Context) (plugin.PageView, error) {
	catalog, err := gateway.Post[wire.Catalog](ctx, c.cloud, wire.PathCatalog, wire.CatalogRequest{Accounts: true})
	if gateway.CodeOf(err) == wire.CodeInvalidRequest || err == nil && catalog.Accounts == nil {
		err = errOldGateway
	}
	sections := []plugin.PageSection{{Text: introduction(ctx)}}
	if err != nil {
		text := fmt.Sprintf("The connections cannot be shown: %v.", c.withNextStep(err))
		return plugin.PageView{Sections: append(sections, plugin.PageSection{Text: text, Warning: true})}, nil
	}
	for _, app := range catalog.Apps {
		ofOtherApp := func(account wire.Account) bool { return account.App != app.Slug }
		sections = append(sections, appSection(app.Slug, slices.DeleteFunc(slices.Clone(catalog.Accounts), ofOtherApp)))
	}
	return plugin.PageView{Sections: sections}, nil
}

func introduction(ctx context.Context) string {
	const howToConnect = " The chat offers to connect an app when the agent needs it."
	if person.From(ctx) == "" {
		return "These connections are shared by all who use this harness's token." + howToConnect
	}
	return "These connections are yours alone." + howToConnect
}

func appSection(app string, accounts []wire.Account) plugin.PageSection {
	section := plugin.PageSection{Title: app}
	switch len(accounts) {
	case 0:
		section.Text = "Not connected."
	case 1:
		section.Text = "Connected on " + connectedAt(accounts[0]) + "."
		question := fmt.Sprintf(
			"Remove the connection to %s? The agent cannot use it until it is connected again.",
			app,
		)
		section.Forms = []plugin.PageForm{removalForm(accounts[0], "Remove", question)}
	default:
		section.Warning = true
		section.Text = fmt.Sprintf("%d accounts are connected, so the agent uses none. Remove all but one.",
			len(accounts))
		for _, account := range accounts {
			question := fmt.Sprintf("Remove the connection to %s of %s?", app, connectedAt(account))
			section.Forms = append(section.Forms,
				removalForm(account, "Remove the one of "+connectedAt(account), question))
		}
	}
	return section
}

func connectedAt(account wire.Account) string { return account.CreatedAt.UTC().Format(timeLayout) }

func removalForm(account wire.Account, label, question string) plugin.PageForm {
	return plugin.PageForm{
		Action: actionRemove, Label: label, Confirm: question,
		Fields: []plugin.PageField{{Name: fieldAccount, Value: account.ID, Hidden: true}},
	}
}

func (c *connector) act(ctx context.Context, action plugin.PageAction) error {
	account := action.Values[fieldAccount]
	if action.Name != actionRemove || account == "" {
		return &plugin.InputError{Message: `the action is "remove", with an "account"`}
	}
	removal, err := gateway.Post[wire.Removal](ctx, c.cloud, wire.PathLink, wire.LinkRequest{Remove: account})
	switch {
	case err == nil && removal.Removed:
		return nil
	case err == nil, gateway.CodeOf(err) == wire.CodeInvalidRequest:
		return &plugin.InputError{Message: errOldGateway.Error()}
	case gateway.CodeOf(err) == wire.CodeConnectionRequired:
		return &plugin.InputError{Message: "that connection is not among yours; it may have been removed already"}
	default:
		return &plugin.InputError{Message: fmt.Sprintf("the removal was not confirmed: %v", c.withNextStep(err))}
	}
}
