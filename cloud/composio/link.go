package composio

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// ErrAlreadyConnected refuses a link that would give a user a second account for an app.
var ErrAlreadyConnected = errors.New("the app is connected already")

// Link makes a new account for the user, and returns where they consent to it. Their earlier links for the app end, so
// that two consents do not make two active accounts.
func (c *Client) Link(ctx context.Context, user string, app App) (address string, expires time.Time, _ error) {
	request := map[string]string{"auth_config_id": app.AuthConfigID, "user_id": user}
	body, _ := json.Marshal(request) // Strings always encode.
	link, err := send[struct {
		URL     string    `json:"redirect_url"`
		Expires time.Time `json:"expires_at"`
		Account string    `json:"connected_account_id"`
	}](ctx, c, readTimeout, http.MethodPost, "/connected_accounts/link", body)
	if err == nil && (link.URL == "" || link.Account == "") {
		err = ErrNoReply
	}
	if err == nil {
		err = c.endEarlierLinks(ctx, user, app, link.Account)
	}
	if err != nil {
		return "", time.Time{}, err
	}
	return link.URL, link.Expires, nil
}

// NeedsLink reports whether the user has neither an account for the app nor a link that still awaits their consent.
func (c *Client) NeedsLink(ctx context.Context, user string, app App) (bool, error) {
	accounts, err := c.accountsOf(ctx, user, url.Values{"auth_config_ids": {app.AuthConfigID}})
	if err != nil {
		return false, err
	}
	counts := func(a account) bool { return a.belongsTo(app) && (a.usable() || a.awaitsConsent()) }
	return !slices.ContainsFunc(accounts, counts), nil
}

// endEarlierLinks runs after the new account is made. So of two processes that link at once, the later one sees the
// other's account, and they need no lock.
func (c *Client) endEarlierLinks(ctx context.Context, user string, app App, newAccount string) error {
	accounts, err := c.accountsOf(ctx, user, url.Values{"auth_config_ids": {app.AuthConfigID}})
	if err != nil {
		return err
	}
	accounts = slices.DeleteFunc(accounts, func(a account) bool { return !a.belongsTo(app) })
	if slices.ContainsFunc(accounts, account.usable) {
		return ErrAlreadyConnected // Nobody gets the new link, and so its account expires.
	}
	for _, a := range accounts {
		if a.ID == newAccount {
			break
		}
		if !a.awaitsConsent() {
			continue
		}
		if err := c.Remove(ctx, a.ID); err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes an account, whoever owns it. One that is gone already is no error. The grant at the app is not
// revoked, since another account may rest on the same one.
func (c *Client) Remove(ctx context.Context, id string) error {
	reply, err := send[struct {
		Success bool `json:"success"`
	}](ctx, c, readTimeout, http.MethodDelete, "/connected_accounts/"+url.PathEscape(id), nil)
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Status == http.StatusNotFound {
		return nil
	}
	if err == nil && !reply.Success {
		return errors.New("the connector service did not remove the account")
	}
	return err
}
