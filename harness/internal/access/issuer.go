package access

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/time/rate"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/internal/jwks"
)

const (
	issuerTimeout = 10 * time.Second
	// Anyone can bring a code, so exchangesPerSecond and exchangeBurst bound what the issuer is sent in our name.
	exchangesPerSecond = 10
	exchangeBurst      = 100
)

// issuer is the OpenID Connect provider. Nothing waits for it until a person needs it.
type issuer struct {
	settings  *config.OIDC
	log       *slog.Logger
	client    *http.Client
	tokens    *jwks.Verifier
	exchanges *rate.Limiter
	// discovered is set before the keys are first at hand, and again each time that they are fetched.
	discovered atomic.Pointer[discovery]
	isDown     atomic.Bool
}

type discovery struct {
	provider *oidc.Provider
	KeysURL  string   `json:"jwks_uri"`
	Scopes   []string `json:"scopes_supported"`
}

func newIssuer(settings *config.OIDC, log *slog.Logger) *issuer {
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment}, Timeout: issuerTimeout}
	i := &issuer{settings: settings, log: log, client: client}
	i.exchanges = rate.NewLimiter(exchangesPerSecond, exchangeBurst)
	i.tokens = &jwks.Verifier{
		Issuer: settings.Issuer, Audience: settings.ClientID, Client: client, KeysRequest: i.discoverKeys,
	}
	return i
}

func (i *issuer) discoverKeys(ctx context.Context) (*http.Request, error) {
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, i.client), i.settings.Issuer)
	if err != nil {
		return nil, err
	}
	found := &discovery{provider: provider}
	if err := provider.Claims(found); err != nil {
		return nil, err
	}
	i.discovered.Store(found)
	return http.NewRequestWithContext(ctx, http.MethodGet, found.KeysURL, nil)
}

// reach returns what the issuer says of itself, once its keys are at hand.
func (i *issuer) reach(ctx context.Context) (*discovery, error) {
	if err := i.tokens.Prepare(ctx); err != nil {
		return nil, i.unavailable(err)
	}
	i.isDown.Store(false)
	return i.discovered.Load(), nil
}

// unavailable logs the cause at the start of an outage, and returns what a caller is told.
func (i *issuer) unavailable(cause error) error {
	if wasDown := i.isDown.Swap(true); !wasDown {
		i.log.Warn("the issuer of access.oidc is unavailable; keys and those who are signed in go on", "error", cause)
	}
	return issuerUnreachable()
}

func issuerUnreachable() error {
	return api.CodeIssuerUnavailable.Errorf("the sign-on service cannot be reached; try again shortly")
}

// verify returns a JWT that the issuer made for this harness, and its claims.
func (i *issuer) verify(ctx context.Context, raw string) (*oidc.IDToken, claims, error) {
	token, err := i.tokens.Verify(ctx, raw)
	if err != nil && !errors.Is(err, jwks.ErrInvalid) {
		return nil, nil, i.unavailable(err)
	}
	var said claims
	if err != nil || token.Claims(&said) != nil {
		return nil, nil, api.CodeUnauthorized.Errorf("the JWT is expired, or not of this agent's issuer and clientID")
	}
	return token, said, nil
}
