package composio

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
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

func (a account) usable() bool {
	private := a.Experimental.Type == "" || a.Experimental.Type == "PRIVATE"
	return a.ID != "" && a.Status == "ACTIVE" && !a.Disabled && !a.AuthConfig.Disabled && private
}

func (a account) belongsTo(app App) bool {
	return a.Toolkit.Slug == app.Slug && a.AuthConfig.ID == app.AuthConfigID
}

// Connections holds a user's usable accounts, oldest first.
type Connections struct {
	accounts []account
}

// Connections returns the user's accounts for these apps. The list's filter is what proves the owner: an item need not
// name one. So a user id that the filter could read as none, or as several, is refused.
func (c *Client) Connections(ctx context.Context, user string, apps []App) (Connections, error) {
	if user == "" || user != strings.TrimSpace(user) || strings.Contains(user, ",") {
		return Connections{}, errors.New("the user id is empty, padded or has a comma")
	}
	listed, err := list[account](ctx, c, "/connected_accounts", url.Values{"user_ids": {user}, "statuses": {"ACTIVE"}})
	if slices.ContainsFunc(listed, func(a account) bool { return a.UserID != nil && *a.UserID != user }) {
		return Connections{}, errors.New("the connector service listed another user's account")
	}
	usable := slices.DeleteFunc(listed,
		func(a account) bool { return !a.usable() || !slices.ContainsFunc(apps, a.belongsTo) })
	slices.SortFunc(usable,
		func(a, b account) int { return cmp.Or(a.Created.Compare(b.Created), strings.Compare(a.ID, b.ID)) })
	return Connections{usable}, err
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

// Link makes a new account for the user, and returns where they consent to it.
func (c *Client) Link(ctx context.Context, user string, app App) (address string, expires time.Time, _ error) {
	request := map[string]string{"auth_config_id": app.AuthConfigID, "user_id": user}
	body, _ := json.Marshal(request) // Strings always encode.
	link, err := send[struct {
		URL     string    `json:"redirect_url"`
		Expires time.Time `json:"expires_at"`
	}](ctx, c, readTimeout, http.MethodPost, "/connected_accounts/link", body)
	if err == nil && link.URL == "" {
		err = ErrNoReply
	}
	return link.URL, link.Expires, err
}
