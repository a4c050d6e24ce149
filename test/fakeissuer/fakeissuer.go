// Package fakeissuer signs access tokens as Supabase does, serves their key, and signs people in by OpenID Connect.
package fakeissuer

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// Audience is that of every token.
const Audience = "authenticated"

// Claims are those of a token.
type Claims = map[string]any

// Issuer has its URL as its name.
type Issuer struct {
	*httptest.Server
	// Down makes it answer 503.
	Down atomic.Bool

	key    *ecdsa.PrivateKey
	grants grants
}

const keysPath = "/.well-known/jwks.json"

// Start serves a new key on loopback.
func Start() *Issuer {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // The system's randomness does not fail.
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+keysPath, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: key.Public(), KeyID: "1"}}})
	})
	i := &Issuer{key: key, grants: grants{byCode: map[string]*grant{}}}
	mux.HandleFunc("GET /.well-known/openid-configuration", i.describe)
	mux.HandleFunc("POST /token", i.exchange)
	mux.HandleFunc("GET /userinfo", i.userInfo)
	i.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if i.Down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	return i
}

// Token returns a token of the subject, with the usual claims replaced by those given.
func (i *Issuer) Token(subject string, changed Claims) string {
	claims := Claims{
		"iss":  i.URL,
		"aud":  Audience,
		"sub":  subject,
		"role": Audience,
		"exp":  time.Now().Add(time.Hour).Unix(),
	}
	maps.Copy(claims, changed)
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: i.key}, nil) // The key fits the algorithm.
	token, _ := jwt.Signed(signer).Claims(claims).Serialize()
	return token
}
