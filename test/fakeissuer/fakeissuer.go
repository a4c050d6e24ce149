// Package fakeissuer signs access tokens as Supabase does, and serves their key.
package fakeissuer

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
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
	key *ecdsa.PrivateKey
}

// Start serves a new key on loopback.
func Start() *Issuer {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // The system's randomness does not fail.
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/jwks.json", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: key.Public(), KeyID: "1"}}})
	})
	return &Issuer{httptest.NewServer(mux), key}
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
