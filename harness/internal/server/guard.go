package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/access"
	"github.com/oharness/oharness-operator/internal/webhost"
)

const maxUser = 128

// Access says who is served. With a nil Token, that is whoever asks by a loopback name.
type Access struct {
	Token func() string
	Hosts []string
	// Team verifies the callers of "access". It is nil without that.
	Team *access.Authenticator
}

// publicURL is nil without access.url.
func (a Access) publicURL() *url.URL {
	if a.Team == nil {
		return nil
	}
	return a.Team.PublicURL
}

type guard struct {
	Access
	tickets tickets
}

func newGuard(a Access) *guard {
	if a.Team != nil && a.Token == nil { // Otherwise whoever reaches loopback would be the admin.
		a.Token = func() string { return "" }
	}
	if public := a.publicURL(); public != nil {
		a.Hosts = append(slices.Clone(a.Hosts), public.Host)
	}
	return &guard{Access: a}
}

// credential is a verified bearer, with the name under which the permission trail has it.
type credential struct {
	access.Credential
	principal string
}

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
		if !g.isOwnHost(strings.ToLower((&url.URL{Host: r.Host}).Hostname())) && !g.hasSecret(r) {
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
	if g.Team != nil {
		return api.CodeForbidden.Errorf(
			"under this host name, the harness answers only requests with a good token, key or JWT; see access.url")
	}
	return api.CodeForbidden.Errorf(
		"under this host name, the harness answers only requests that carry its token; see --web-host")
}

// hasSecret reports whether a request carries what no foreign page can know.
func (g *guard) hasSecret(r *http.Request) bool {
	if g.Team == nil {
		return g.hasToken(r)
	}
	_, err := g.identify(r)
	return err == nil
}

func (g *guard) isOwnHost(name string) bool {
	address, _ := netip.ParseAddr(name)
	if name == "localhost" || address.IsLoopback() {
		return true
	}
	internal := address.IsValid() || webhost.IsInternal(name)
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
func (g *guard) authenticated(next http.Handler) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		verified, err := g.identify(r)
		if err != nil {
			return err
		}
		ctx := access.WithCaller(r.Context(), verified.Caller)
		ctx = access.WithPrincipal(ctx, verified.principal)
		return whileAdmitted(verified.Holds, next, w, r.WithContext(ctx))
	}
}

func (g *guard) identify(r *http.Request) (credential, error) {
	principal, err := g.identifyTokenHolder(r)
	if err != nil && g.Team != nil && !g.hasToken(r) {
		verified, err := g.Team.Verify(r.Context(), bearerOf(r), g.Token)
		return credential{verified, verified.Caller.Name}, err
	}
	holds := func() bool {
		_, err := g.identifyTokenHolder(r)
		return err == nil
	}
	return credential{access.Credential{Caller: access.Token, Holds: holds}, principal}, err
}

// identifyTokenHolder admits the token, and a browser's key that was traded for it.
func (g *guard) identifyTokenHolder(r *http.Request) (string, error) {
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

func principalOf(r *http.Request) string { return access.PrincipalFrom(r.Context()) }
