package server

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
)

// A browser never sees the token. It trades a ticket for a key that is signed with the token, so the key outlives a
// restart of the harness and dies with the token. The key is no cookie, which every port of localhost would share.
const (
	ticketLife = 2 * time.Minute
	keyLife    = 12 * time.Hour
	maxTickets = 64
)

type ticket struct {
	code, principal string
	issued          time.Time
	// tokenSum ties the ticket to the token that asked for it.
	tokenSum [sha256.Size]byte
}

type browserKey struct {
	Key string `json:"key"`
}

type tickets struct {
	mu   sync.Mutex
	open []ticket
}

func (g *guard) issueTicket(w http.ResponseWriter, r *http.Request) error {
	var token string
	if g.Token != nil {
		if !g.hasToken(r) {
			return api.CodeForbidden.Errorf("a ticket takes the token itself")
		}
		token = bearerOf(r)
	}
	issued := ticket{rand.Text(), principalOf(r), time.Now(), sha256.Sum256([]byte(token))}
	g.tickets.mu.Lock()
	g.tickets.open = append(g.tickets.open[max(len(g.tickets.open)-maxTickets+1, 0):], issued)
	g.tickets.mu.Unlock()
	return reply(w, http.StatusCreated, api.Ticket{Code: issued.code}, nil)
}

func (t *tickets) redeem(code, token string) (principal string, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.open, func(open ticket) bool { return hmac.Equal([]byte(open.code), []byte(code)) })
	if i < 0 {
		return "", false
	}
	found := t.open[i]
	t.open = slices.Delete(t.open, i, i+1)
	return found.principal, time.Since(found.issued) < ticketLife && found.tokenSum == sha256.Sum256([]byte(token))
}

func (g *guard) login(w http.ResponseWriter, r *http.Request) error {
	given, err := readBody[api.Ticket](w, r)
	if err != nil {
		return err
	}
	var token string
	if g.Token != nil {
		token = g.Token()
	}
	principal, ok := g.tickets.redeem(given.Code, token)
	if !ok {
		return api.CodeUnauthorized.Errorf("this link has been used or has expired")
	}
	var key browserKey
	if g.Token != nil {
		expiry := time.Now().Add(keyLife).Unix()
		claims := base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", expiry, principal))
		key.Key = claims + "." + sign(token, claims)
	}
	return reply(w, http.StatusOK, key, nil)
}

func sign(token, claims string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("oharness web key " + claims))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (g *guard) verifyBrowserKey(key string) (principal string, _ error) {
	claims, signature, _ := strings.Cut(key, ".")
	decoded, _ := base64.RawURLEncoding.DecodeString(claims) // What does not decode has no expiry.
	expiry, principal, _ := strings.Cut(string(decoded), " ")
	until, _ := strconv.ParseInt(expiry, 10, 64)
	token := g.Token()
	signed := token != "" && hmac.Equal([]byte(signature), []byte(sign(token, claims)))
	if !signed || time.Now().Unix() >= until {
		return "", api.CodeUnauthorized.Errorf(`send the harness's token as "Authorization: Bearer TOKEN"`)
	}
	return principal, nil
}
