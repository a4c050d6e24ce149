package cloud

import (
	"context"
	"slices"

	"github.com/oharness/oharness-operator/cloud/wire"
)

// accounts lists the caller's active accounts, also the several of one app. No plan limits it.
func (g *Gateway) accounts(ctx context.Context, who caller) ([]wire.Account, error) {
	apps, err := g.catalog.allApps(ctx)
	if err != nil {
		return nil, err
	}
	connections, err := g.service.Connections(ctx, who.user, apps)
	if err != nil {
		return nil, err
	}
	accounts := []wire.Account{}
	for _, account := range connections.All() {
		accounts = append(accounts, wire.Account{ID: account.ID, App: account.App, CreatedAt: account.Created})
	}
	return accounts, nil
}

// remove looks for the id among the caller's own accounts, because Composio deletes anybody's. An account that is not
// theirs gets the reply of one that is gone.
func (g *Gateway) remove(ctx context.Context, who caller, id string) (wire.Removal, error) {
	accounts, err := g.accounts(ctx, who)
	if err != nil {
		return wire.Removal{}, err
	}
	i := slices.IndexFunc(accounts, func(account wire.Account) bool { return account.ID == id })
	if i < 0 {
		return wire.Removal{}, refusal(wire.CodeConnectionRequired, "the caller has no such connection")
	}
	if err := g.service.Remove(ctx, id); err != nil {
		return wire.Removal{}, err
	}
	g.logFor(who).InfoContext(ctx, "removed", "user", who.user, "app", accounts[i].App)
	return wire.Removal{Removed: true}, nil
}
