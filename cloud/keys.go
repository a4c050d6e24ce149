package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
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

type fetchedKeys struct {
	*oidc.IDTokenVerifier
	at time.Time
}

// cachedKeys returns the current keys, or nil if they are older than age.
func (v *verifier) cachedKeys(age time.Duration) *fetchedKeys {
	if keys := v.current.Load(); keys != nil && time.Since(keys.at) <= age {
		return keys
	}
	return nil
}

// keys returns a verifier whose keys are no older than maxKeyAge, and no older than maxAge if the issuer answers.
func (v *verifier) keys(ctx context.Context, maxAge time.Duration) (*fetchedKeys, error) {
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
func (v *verifier) refreshKeys(ctx context.Context) {
	keys, err := v.fetch(ctx)
	v.lastFetch = time.Now()
	v.lastFetchErr = err
	if err != nil {
		return
	}
	config := &oidc.Config{ClientID: v.Audience, SupportedSigningAlgs: algorithms}
	v.current.Store(&fetchedKeys{IDTokenVerifier: oidc.NewVerifier(v.Issuer, keys, config), at: v.lastFetch})
}

func (v *verifier) fetch(ctx context.Context) (*oidc.StaticKeySet, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, v.JWKSURL, nil)
	if err != nil {
		return nil, err
	}
	if v.JWKSTokenFile != "" {
		token, err := os.ReadFile(v.JWKSTokenFile)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	}
	response, err := v.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := limit.Read(response.Body, maxKeySet)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", v.JWKSURL, err)
	}
	keys := publicKeysIn(data)
	if len(keys.PublicKeys) == 0 {
		return nil, fmt.Errorf("%s gave HTTP %d and no public key; a Supabase project on HS256 has none",
			v.JWKSURL, response.StatusCode)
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
