package access

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	// signInLife bounds how long a person keeps a group that the issuer has taken from them.
	signInLife = 12 * time.Hour
	// signInPrefix opens a signed-in browser's key. The rest is random, and means nothing without its row in the store.
	signInPrefix = "ohs_"
)

// OffersSignOn reports whether browsers can sign on.
func (a *Authenticator) OffersSignOn() bool { return a.issuer != nil && a.PublicURL != nil }

func (a *Authenticator) callback() string { return a.PublicURL.String() + CallbackPath }

// BeginSignIn starts the code flow. With chooseAccount, the issuer asks who the person is even if it knows.
func (a *Authenticator) BeginSignIn(ctx context.Context, chooseAccount bool) (Attempt, error) {
	return a.issuer.begin(ctx, a.callback(), chooseAccount)
}

// FinishSignIn ends the code flow, and returns the browser's key.
func (a *Authenticator) FinishSignIn(ctx context.Context, back Return, token string) (key string, err error) {
	who, err := a.issuer.finish(ctx, a.callback(), back)
	if err != nil {
		return "", err
	}
	if _, err := a.Admit(who); err != nil {
		a.audit(plugin.AuditEvent{Type: plugin.AuditSignIn, Caller: who.Name, Decision: "deny"})
		return "", err
	}
	key = signInPrefix + rand.Text()
	isNew, err := a.store.AddSignIn(ctx, store.SignIn{
		Digest: a.digestOf(key, token), State: back.State,
		Name: who.Name, Groups: who.Groups, Expiry: time.Now().Add(signInLife),
	})
	if err != nil {
		return "", err
	}
	if !isNew {
		return "", foreignSignIn()
	}
	a.audit(plugin.AuditEvent{Type: plugin.AuditSignIn, Caller: who.Name, Decision: "allow"})
	return key, nil
}

// SignOut ends a browser's key, and the requests that were made with it. Any other bearer is left as it is.
func (a *Authenticator) SignOut(ctx context.Context, key, token string) error {
	if a.issuer == nil || !strings.HasPrefix(key, signInPrefix) {
		return nil
	}
	sum := a.digestOf(key, token)
	if _, found, err := a.store.SignIn(ctx, sum); !found { // A stranger gets no turn at the store's writer.
		return err
	}
	name, err := a.store.EndSignIn(ctx, sum)
	if name != "" {
		a.signOuts.Add(1)
		a.audit(plugin.AuditEvent{Type: plugin.AuditSignOut, Caller: name})
	}
	return err
}

// digestOf ties a sign-in to the token and to the meaning of its name. So a new token signs everybody out, as does
// another issuer, and a copy of the volume signs nobody in.
func (a *Authenticator) digestOf(key, token string) []byte {
	mac := hmac.New(sha256.New, []byte(token))
	oidc := a.OIDC
	mac.Write(fmt.Appendf(nil, "%q", []string{oidc.Issuer, oidc.ClientID, usernameClaim(oidc), groupsClaim(oidc), key}))
	return mac.Sum(nil)
}

func (a *Authenticator) verifySignIn(ctx context.Context, key string, token func() string) (proof, error) {
	signedWith := token()
	sum := a.digestOf(key, signedWith)
	seen := a.signOuts.Load()
	signIn, found, err := a.store.SignIn(ctx, sum)
	if err != nil {
		return proof{}, err
	}
	if !found {
		return proof{}, api.CodeUnauthorized.Errorf("this sign-in has ended; sign in again")
	}
	// This is asked at each write of a stream, so it reads the store only after somebody has signed out.
	isStored := whenChanged(&a.signOuts, seen, func() bool {
		_, found, _ := a.store.SignIn(ctx, sum)
		return found
	})
	holds := func() bool { return time.Now().Before(signIn.Expiry) && token() == signedWith && isStored() }
	return proof{Identity{Name: signIn.Name, Groups: signIn.Groups}, holds}, nil
}
