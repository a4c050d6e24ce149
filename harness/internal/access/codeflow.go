package access

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"maps"
	"slices"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/oharness/oharness-operator/harness/api"
)

// CallbackPath is where the issuer sends a browser back to, under access.url.
const CallbackPath = "/web/callback"

const maxReturn = 16 << 10

// Attempt is a sign-in that a browser has begun. The harness keeps nothing of it, so strangers cannot fill its memory,
// and a rollout does not break it. The page keeps the PKCE verifier, and the state and the nonce are derived from that:
// so only the tab that began a sign-in can finish it.
type Attempt struct {
	// URL is the issuer's page.
	URL      string `json:"url"`
	Verifier string `json:"verifier"`
}

// Return is what a browser brings back from the issuer, with the verifier that it has kept.
type Return struct {
	Code     string `json:"code"`
	State    string `json:"state"`
	Verifier string `json:"verifier"`
}

func derive(purpose, verifier string) string {
	sum := sha256.Sum256([]byte("oharness " + purpose + " " + verifier))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

func (i *issuer) clientConfig(found *discovery, callback string) *oauth2.Config {
	scopes := []string{oidc.ScopeOpenID}
	// Some issuers refuse a scope that they do not know.
	for _, scope := range []string{"email", "profile", "groups"} {
		isAssumed := len(found.Scopes) == 0 && scope != "groups"
		if isAssumed || slices.Contains(found.Scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	return &oauth2.Config{
		ClientID: i.settings.ClientID, ClientSecret: readSecret(i.settings.ClientSecretFile),
		Endpoint: found.provider.Endpoint(), RedirectURL: callback, Scopes: scopes,
	}
}

func (i *issuer) begin(ctx context.Context, callback string, chooseAccount bool) (Attempt, error) {
	found, err := i.reach(ctx)
	if err != nil {
		return Attempt{}, err
	}
	verifier := oauth2.GenerateVerifier()
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier), oidc.Nonce(derive("nonce", verifier))}
	if chooseAccount {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	address := i.clientConfig(found, callback).AuthCodeURL(derive("state", verifier), options...)
	return Attempt{URL: address, Verifier: verifier}, nil
}

func foreignSignIn() error {
	return api.CodeUnauthorized.Errorf("this sign-in was not begun in this tab, or has been used; sign in again")
}

// finish trades the code for the person's identity.
func (i *issuer) finish(ctx context.Context, callback string, back Return) (Identity, error) {
	if back.Verifier == "" || back.State != derive("state", back.Verifier) {
		return Identity{}, foreignSignIn()
	}
	if len(back.Code)+len(back.Verifier) > maxReturn {
		return Identity{}, api.CodeTooLarge.Errorf("a code and its verifier have at most %d bytes", maxReturn)
	}
	if !i.exchanges.Allow() {
		return Identity{}, api.CodeIssuerUnavailable.Errorf("too many sign-ins are under way; try again shortly")
	}
	found, err := i.reach(ctx)
	if err != nil {
		return Identity{}, err
	}
	ctx = oidc.ClientContext(ctx, i.client)
	granted, err := i.clientConfig(found, callback).Exchange(ctx, back.Code, oauth2.VerifierOption(back.Verifier))
	if err != nil {
		return Identity{}, i.exchangeError(err)
	}
	raw, _ := granted.Extra("id_token").(string)
	token, said, err := i.verify(ctx, raw)
	if err != nil {
		return Identity{}, err
	}
	party := said.text("azp")
	if token.Nonce != derive("nonce", back.Verifier) || party != "" && party != i.settings.ClientID {
		return Identity{}, foreignSignIn()
	}
	if said[usernameClaim(i.settings)] == nil || said[groupsClaim(i.settings)] == nil {
		said = i.withUserInfo(ctx, found, granted, said)
	}
	return said.identity(i.settings)
}

// exchangeError leaves out the body of the issuer's reply, which may repeat the client's secret.
func (i *issuer) exchangeError(err error) error {
	refusal, isRefusal := errors.AsType[*oauth2.RetrieveError](err)
	if !isRefusal {
		i.log.Warn("the issuer did not answer a sign-in", "error", err)
		return issuerUnreachable()
	}
	if refusal.ErrorCode == "invalid_grant" {
		return foreignSignIn()
	}
	const format = "the issuer refused this agent with HTTP %d, %.64q; check access.oidc.clientID and its secret"
	return api.CodeIssuerUnavailable.Errorf(format, refusal.Response.StatusCode, refusal.ErrorCode)
}

// withUserInfo adds the claims that many issuers keep out of the ID token.
func (i *issuer) withUserInfo(ctx context.Context, found *discovery, granted *oauth2.Token, said claims) claims {
	info, err := found.provider.UserInfo(ctx, oauth2.StaticTokenSource(granted))
	var all claims
	if err != nil || info.Subject != said.text("sub") || info.Claims(&all) != nil {
		return said
	}
	// An address and the word that it is verified must come from one source.
	if said["email"] == nil {
		delete(said, "email_verified")
	} else if said.text("email") != all.text("email") {
		delete(all, "email_verified")
	}
	maps.Copy(all, said)
	return all
}
