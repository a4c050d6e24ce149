package access

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

// issuerCheckInterval is how soon status shows that the issuer is back.
const issuerCheckInterval = 10 * time.Second

// Authenticator verifies named keys, the issuer's JWTs and the keys of signed-in browsers.
type Authenticator struct {
	*Policy
	store *store.Store
	audit func(plugin.AuditEvent)
	keys  *keyring
	// issuer is nil without access.oidc.
	issuer   *issuer
	signOuts atomic.Int64
	stop     context.CancelFunc
}

// Credential is a verified bearer.
type Credential struct {
	Caller api.Caller
	// Holds reports whether it is still good. It may be called concurrently.
	Holds func() bool
}

// proof is a bearer whose identity is known, and which may yet be unlisted.
type proof struct {
	who   Identity
	holds func() bool
}

// NewAuthenticator returns at once, and looks for the issuer in the background.
func NewAuthenticator(
	ctx context.Context, policy *Policy, signIns *store.Store, audit func(plugin.AuditEvent), log *slog.Logger,
) *Authenticator {
	a := &Authenticator{Policy: policy, store: signIns, audit: audit, keys: newKeyring(policy.KeysDir, log)}
	ctx, a.stop = context.WithCancel(context.WithoutCancel(ctx))
	if policy.OIDC != nil {
		a.issuer = newIssuer(policy.OIDC, log)
		go a.watchIssuer(ctx)
	}
	return a
}

// Close does not wait for a request to the issuer, which ends by itself.
func (a *Authenticator) Close(context.Context) error {
	a.stop()
	return nil
}

func (a *Authenticator) watchIssuer(ctx context.Context) {
	defer a.issuer.client.CloseIdleConnections()
	for {
		_, _ = a.issuer.reach(ctx) // It notes and logs a failure.
		select {
		case <-time.After(issuerCheckInterval):
		case <-ctx.Done():
			return
		}
	}
}

// Warnings says who cannot get in.
func (a *Authenticator) Warnings() []report.Warning {
	var warnings []report.Warning
	if a.issuer != nil && a.issuer.isDown.Load() {
		warnings = append(warnings, report.Warning{Reason: report.WarningIssuerUnavailable})
	}
	for _, name := range a.keys.unusableNames() {
		warnings = append(warnings, report.Warning{Reason: report.WarningKeyUnusable, Name: name})
	}
	return warnings
}

// Verify returns who a bearer stands for. The function gives the harness's token, to which sign-ins are tied.
func (a *Authenticator) Verify(ctx context.Context, bearer string, token func() string) (Credential, error) {
	proven, err := a.prove(ctx, bearer, token)
	if err != nil {
		return Credential{}, err
	}
	caller, err := a.Admit(proven.who)
	return Credential{Caller: caller, Holds: proven.holds}, err
}

func (a *Authenticator) prove(ctx context.Context, bearer string, token func() string) (proof, error) {
	if a.issuer != nil && strings.HasPrefix(bearer, signInPrefix) {
		return a.verifySignIn(ctx, bearer, token)
	}
	if name, found := a.keys.nameOf(bearer); found {
		holds := func() bool {
			current, found := a.keys.nameOf(bearer)
			return found && current == name
		}
		return proof{Identity{Name: "key:" + name}, holds}, nil
	}
	if isJWT := strings.Count(bearer, ".") == 2; isJWT && a.issuer != nil {
		return a.verifyJWT(ctx, bearer)
	}
	return proof{}, api.CodeUnauthorized.Errorf(`sign in, or send a key or a JWT as "Authorization: Bearer …"`)
}

func (a *Authenticator) verifyJWT(ctx context.Context, raw string) (proof, error) {
	token, said, err := a.issuer.verify(ctx, raw)
	if err != nil {
		return proof{}, err
	}
	who, err := said.identity(a.OIDC)
	return proof{who, func() bool { return time.Now().Before(token.Expiry) }}, err
}

// whenChanged returns a function that is true until check is not. It checks only after the counter has moved on.
func whenChanged(counter *atomic.Int64, seen int64, check func() bool) func() bool {
	var mu sync.Mutex
	holds := true
	return func() bool {
		mu.Lock()
		defer mu.Unlock()
		if now := counter.Load(); holds && now != seen {
			seen = now
			holds = check()
		}
		return holds
	}
}
