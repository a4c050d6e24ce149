package composio

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Why a user has no account to use.
var (
	ErrNotConnected     = errors.New("the app is not connected")
	ErrMultipleAccounts = errors.New("the app has several active accounts, and none is chosen; remove all but one")
)

type account struct {
	ID         string    `json:"id"`
	Status     string    `json:"status"`
	Disabled   bool      `json:"is_disabled"`
	UserID     *string   `json:"user_id"`
	Created    time.Time `json:"created_at"`
	Toolkit    toolkit   `json:"toolkit"`
	AuthConfig struct {
		ID       string `json:"id"`
		Disabled bool   `json:"is_disabled"`
	} `json:"auth_config"`
	Experimental struct {
		Type string `json:"account_type"`
	} `json:"experimental"`
}

func (a account) key() string { return a.ID }

func (a account) private() bool { return a.Experimental.Type == "" || a.Experimental.Type == "PRIVATE" }

func (a account) usable() bool {
	return a.ID != "" && a.Status == "ACTIVE" && !a.Disabled && !a.AuthConfig.Disabled && a.private()
}

func (a account) awaitsConsent() bool {
	return a.ID != "" && (a.Status == "INITIALIZING" || a.Status == "INITIATED") && a.private()
}

func (a account) belongsTo(app App) bool {
	return a.Toolkit.Slug == app.Slug && a.AuthConfig.ID == app.AuthConfigID
}

// Connections holds a user's usable accounts, oldest first.
type Connections struct {
	accounts []account
}

// Connections returns the user's accounts for these apps.
func (c *Client) Connections(ctx context.Context, user string, apps []App) (Connections, error) {
	listed, err := c.accountsOf(ctx, user, url.Values{"statuses": {"ACTIVE"}})
	usable := slices.DeleteFunc(listed,
		func(a account) bool { return !a.usable() || !slices.ContainsFunc(apps, a.belongsTo) })
	return Connections{usable}, err
}

// accountsOf lists a user's accounts, oldest first. The list's filter is what proves the owner: an item need not name
// one. So a user id that the filter could read as none, or as several, is refused.
func (c *Client) accountsOf(ctx context.Context, user string, filter url.Values) ([]account, error) {
	if user == "" || user != strings.TrimSpace(user) || strings.Contains(user, ",") {
		return nil, errors.New("the user id is empty, padded or has a comma")
	}
	filter.Set("user_ids", user)
	listed, err := list[account](ctx, c, "/connected_accounts", filter)
	if slices.ContainsFunc(listed, func(a account) bool { return a.UserID != nil && *a.UserID != user }) {
		return nil, errors.New("the connector service listed another user's account")
	}
	slices.SortFunc(listed,
		func(a, b account) int { return cmp.Or(a.Created.Compare(b.Created), strings.Compare(a.ID, b.ID)) })
	return listed, err
}

// Connection is one usable account.
type Connection struct {
	ID, App string
	Created time.Time
}

// All returns the accounts, also the several of one app.
func (c Connections) All() []Connection {
	var all []Connection
	for _, a := range c.accounts {
		all = append(all, Connection{ID: a.ID, App: a.Toolkit.Slug, Created: a.Created})
	}
	return all
}

// Account returns the id of the app's one account.
func (c Connections) Account(slug string) (id string, err error) {
	for _, a := range c.accounts {
		if a.Toolkit.Slug != slug {
			continue
		}
		if id != "" {
			return "", ErrMultipleAccounts
		}
		id = a.ID
	}
	if id == "" {
		return "", ErrNotConnected
	}
	return id, nil
}

// Before counts the other apps that were connected before this one was, or all of them if it is not.
func (c Connections) Before(slug string) int {
	others := map[string]bool{}
	for _, a := range c.accounts {
		if a.Toolkit.Slug == slug {
			break
		}
		others[a.Toolkit.Slug] = true
	}
	return len(others)
}
