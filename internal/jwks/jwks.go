// Package jwks verifies JWTs against the keys that their issuer publishes. The key set of go-oidc is not used, because
// it trusts a withdrawn key for ever, and fetches once for each bad token.
package jwks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/oharness/oharness-operator/internal/limit"
)

const (
	// maxKeyAge is how long keys are trusted, so that one which is withdrawn stops working.
	maxKeyAge = 10 * time.Minute
	// minFetchInterval is the least time between two fetches, so that bad tokens cannot flood the issuer.
	minFetchInterval = 5 * time.Second

	maxKeySet = 1 << 20
)

var algorithms = []string{
	oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512,
	oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
}

// ErrInvalid is the error for a token that the issuer's keys were at hand to judge.
var ErrInvalid = errors.New("the token is expired, or not of this issuer and audience")

// Verifier checks a token's signature, issuer, audience and times.
type Verifier struct {
	Issuer, Audience string
	Client           *http.Client
	// KeysRequest returns the request for the key set. No two calls overlap.
	KeysRequest func(context.Context) (*http.Request, error)

	// current is read without the lock, so that a slow issuer holds up no token that the known keys verify.
	current atomic.Pointer[fetchedKeys]

	fetching     sync.Mutex
	lastFetch    time.Time
	lastFetchErr error
}

type fetchedKeys struct {
	*oidc.IDTokenVerifier
	at time.Time
}

// Verify returns the token, [ErrInvalid], or why the keys cannot be had.
func (v *Verifier) Verify(ctx context.Context, raw string) (*oidc.IDToken, error) {
	// A token that fails may be signed with a new key.
	for _, maxAge := range []time.Duration{maxKeyAge, minFetchInterval} {
		keys, err := v.keys(ctx, maxAge)
		if err != nil {
			return nil, err
		}
		if token, err := keys.Verify(ctx, raw); err == nil {
			return token, nil
		}
	}
	return nil, ErrInvalid
}

// Prepare fetches the keys unless they are at hand, and returns why they cannot be had.
func (v *Verifier) Prepare(ctx context.Context) error {
	_, err := v.keys(ctx, maxKeyAge)
	return err
}

// cachedKeys returns the current keys, or nil if they are older than age.
func (v *Verifier) cachedKeys(age time.Duration) *fetchedKeys {
	if keys := v.current.Load(); keys != nil && time.Since(keys.at) <= age {
		return keys
	}
	return nil
}

// keys returns a verifier whose keys are no older than maxKeyAge, and no older than maxAge if the issuer answers.
func (v *Verifier) keys(ctx context.Context, maxAge time.Duration) (*fetchedKeys, error) {
	if keys := v.cachedKeys(maxAge); keys != nil {
		return keys, nil
	}
	v.fetching.Lock()
	defer v.fetching.Unlock()
	if time.Since(v.lastFetch) > minFetchInterval {
		v.refreshKeys(context.WithoutCancel(ctx))
	}
	if keys := v.cachedKeys(maxKeyAge); keys != nil {
		return keys, nil
	}
	return nil, cmp.Or(v.lastFetchErr, errors.New("the keys are too old"))
}

// refreshKeys leaves the current keys in place when the fetch fails. The caller holds v.fetching.
func (v *Verifier) refreshKeys(ctx context.Context) {
	keys, err := v.fetch(ctx)
	v.lastFetch = time.Now()
	v.lastFetchErr = err
	if err != nil {
		return
	}
	config := &oidc.Config{ClientID: v.Audience, SupportedSigningAlgs: algorithms}
	v.current.Store(&fetchedKeys{IDTokenVerifier: oidc.NewVerifier(v.Issuer, keys, config), at: v.lastFetch})
}

func (v *Verifier) fetch(ctx context.Context) (*oidc.StaticKeySet, error) {
	request, err := v.KeysRequest(ctx)
	if err != nil {
		return nil, err
	}
	response, err := v.Client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := limit.Read(response.Body, maxKeySet)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", request.URL, err)
	}
	keys := publicKeysIn(data)
	if len(keys.PublicKeys) == 0 {
		return nil, fmt.Errorf("%s gave HTTP %d and no public key; a Supabase project on HS256 has none",
			request.URL, response.StatusCode)
	}
	return keys, nil
}

// publicKeysIn passes over each key that it cannot use, as RFC 7517 asks.
func publicKeysIn(data []byte) *oidc.StaticKeySet {
	var set struct {
		Keys []json.RawMessage `json:"keys"`
	}
	_ = json.Unmarshal(data, &set) // An error page has no keys.
	keys := &oidc.StaticKeySet{}
	for _, encoded := range set.Keys {
		var key jose.JSONWebKey
		err := key.UnmarshalJSON(encoded)
		if err == nil && key.IsPublic() {
			keys.PublicKeys = append(keys.PublicKeys, key.Key)
		}
	}
	return keys
}
