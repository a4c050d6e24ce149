package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/internal/webhost"
)

const maxUser = 128

// Access says who is served. With a nil Token, that is whoever asks by a loopback name.
type Access struct {
	Token func() string
	Hosts []string
}

type guard struct {
	Access
	tickets tickets
}

type principalKey struct{}

// refuseForeignPages refuses what a foreign web page could send. Such a page can point a name of its own at the
// harness, and would then be of the same origin, but it cannot know the token.
func (g *guard) refuseForeignPages(next http.Handler) http.Handler {
	sameOrigin := http.NewCrossOriginProtection()
	return endpoint(func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		site := r.Header.Get("Sec-Fetch-Site")
		fromOtherSite := site == "cross-site" || site == "same-site"
		followsLink := r.Header.Get("Sec-Fetch-Mode") == "navigate"
		if sameOrigin.Check(r) != nil || fromOtherSite && !followsLink {
			return api.CodeForbidden.Errorf("requests from pages of another origin are refused")
		}
		if !g.isOwnHost(strings.ToLower((&url.URL{Host: r.Host}).Hostname())) && !g.hasToken(r) {
			return g.foreignNameError()
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

func (g *guard) foreignNameError() error {
	if g.Token == nil {
		return api.CodeForbidden.Errorf("this harness has no token, and so answers only to localhost; see --token-file")
	}
	return api.CodeForbidden.Errorf(
		"under this host name, the harness answers only requests that carry its token; see --web-host")
}

func (g *guard) isOwnHost(name string) bool {
	address, _ := netip.ParseAddr(name)
	if name == "localhost" || address.IsLoopback() {
		return true
	}
	isService := strings.HasSuffix(name, ".svc") || strings.HasSuffix(name, ".svc.cluster.local")
	internal := address.IsValid() || !strings.Contains(name, ".") || isService
	listed := slices.ContainsFunc(g.Hosts, func(host string) bool { return webhost.Name(host) == name })
	return g.Token != nil && (internal || listed)
}

func bearerOf(r *http.Request) string {
	if scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(given)
	}
	return ""
}

func (g *guard) hasToken(r *http.Request) bool {
	if g.Token == nil {
		return false
	}
	wanted := g.Token()
	givenSum, wantedSum := sha256.Sum256([]byte(bearerOf(r))), sha256.Sum256([]byte(wanted))
	return wanted != "" && subtle.ConstantTimeCompare(givenSum[:], wantedSum[:]) == 1
}

// authenticated admits a request for as long as its credential is good, and notes who made it.
func (g *guard) authenticated(next http.Handler) http.Handler {
	return endpoint(func(w http.ResponseWriter, r *http.Request) error {
		principal, err := g.identify(r)
		if err != nil {
			return err
		}
		stillIdentified := func() bool {
			_, err := g.identify(r)
			return err == nil
		}
		identified := r.WithContext(context.WithValue(r.Context(), principalKey{}, principal))
		return whileAdmitted(stillIdentified, next, w, identified)
	})
}

func (g *guard) identify(r *http.Request) (string, error) {
	principal := "token"
	if g.Token == nil {
		principal = "local"
	} else if !g.hasToken(r) {
		return g.verifyBrowserKey(bearerOf(r))
	}
	// Whoever holds the token may claim any name, so the trail keeps both the claim and what was verified.
	switch user := r.Header.Get(api.UserHeader); {
	case user == "":
		return principal, nil
	case len(user) > maxUser || strings.ContainsFunc(user, func(c rune) bool { return !unicode.IsPrint(c) }):
		return "", api.CodeInvalidRequest.Errorf("%s has at most %d bytes of printable text", api.UserHeader, maxUser)
	default:
		return principal + ":" + user, nil
	}
}

func principalOf(r *http.Request) string {
	principal, _ := r.Context().Value(principalKey{}).(string)
	return principal
}
