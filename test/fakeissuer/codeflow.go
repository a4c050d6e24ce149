package fakeissuer

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/oauth2"
)

// ClientSecret is that of the one client, whose id is [Audience].
const ClientSecret = "client-secret"

// Person is who consents to a sign-in.
type Person struct {
	Subject string
	// IDToken replaces the usual claims of the ID token. UserInfo is what the user info endpoint says.
	IDToken, UserInfo Claims
}

type grant struct {
	Person
	asked url.Values
	used  bool
}

// grants are by code, which is also the access token.
type grants struct {
	mu     sync.Mutex
	byCode map[string]*grant
}

// Consent stands for a person at the issuer's page, and returns the code with which their browser is sent back.
func (i *Issuer) Consent(asked url.Values, person Person) (code string) {
	i.grants.mu.Lock()
	defer i.grants.mu.Unlock()
	code = rand.Text()
	i.grants.byCode[code] = &grant{Person: person, asked: asked}
	return code
}

func (i *Issuer) describe(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, Claims{
		"issuer": i.URL, "jwks_uri": i.URL + keysPath, "authorization_endpoint": i.URL + "/authorize",
		"token_endpoint": i.URL + "/token", "userinfo_endpoint": i.URL + "/userinfo",
		"scopes_supported": []string{"openid", "email", "groups", "phone"},
	})
}

func (i *Issuer) exchange(w http.ResponseWriter, r *http.Request) {
	if _, secret, _ := r.BasicAuth(); secret != ClientSecret && r.FormValue("client_secret") != ClientSecret {
		writeJSON(w, http.StatusUnauthorized, Claims{"error": "invalid_client", "error_description": secret})
		return
	}
	i.grants.mu.Lock()
	defer i.grants.mu.Unlock()
	code := r.FormValue("code")
	g := i.grants.byCode[code]
	challenge := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))
	if g == nil || g.used || g.asked.Get("code_challenge") != challenge ||
		g.asked.Get("redirect_uri") != r.FormValue("redirect_uri") {
		writeJSON(w, http.StatusBadRequest, Claims{"error": "invalid_grant"})
		return
	}
	g.used = true
	claims := Claims{"nonce": g.asked.Get("nonce")}
	maps.Copy(claims, g.IDToken)
	granted := Claims{"token_type": "Bearer", "access_token": code, "id_token": i.Token(g.Subject, claims)}
	writeJSON(w, http.StatusOK, granted)
}

func (i *Issuer) userInfo(w http.ResponseWriter, r *http.Request) {
	i.grants.mu.Lock()
	defer i.grants.mu.Unlock()
	g := i.grants.byCode[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	if g == nil {
		writeJSON(w, http.StatusUnauthorized, Claims{"error": "invalid_token"})
		return
	}
	claims := Claims{"sub": g.Subject}
	maps.Copy(claims, g.UserInfo)
	writeJSON(w, http.StatusOK, claims)
}

func writeJSON(w http.ResponseWriter, status int, body Claims) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client has gone.
}
