package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"unicode"

	"github.com/oharness/oharness-operator/harness/api"
)

const maxUser = 128

type principalKey struct{}

// guard admits a request, and notes who made it.
func guard(token func() string, next http.Handler) http.Handler {
	sameOrigin := http.NewCrossOriginProtection()
	return endpoint(func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if sameOrigin.Check(r) != nil {
			return api.CodeForbidden.Errorf("requests from pages of another origin are refused")
		}
		principal, err := authenticate(token, r)
		if err != nil {
			return err
		}
		// Whoever holds the token may claim any name, so the trail keeps both the claim and what was verified.
		if user := r.Header.Get(api.UserHeader); user != "" {
			if len(user) > maxUser || strings.ContainsFunc(user, func(c rune) bool { return !unicode.IsPrint(c) }) {
				return api.CodeInvalidRequest.Errorf("%s has at most %d bytes of printable text", api.UserHeader, maxUser)
			}
			principal += ":" + user
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), principalKey{}, principal)))
		return nil
	})
}

func authenticate(token func() string, r *http.Request) (principal string, err error) {
	if token == nil {
		// A web page can point a name of its own at 127.0.0.1, and would then be of the same origin.
		name := (&url.URL{Host: r.Host}).Hostname()
		if address, _ := netip.ParseAddr(name); name != "localhost" && !address.IsLoopback() {
			return "", api.CodeForbidden.Errorf("a harness without a token answers to localhost and loopback addresses only")
		}
		return "local", nil
	}
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	wanted := token()
	givenSum, wantedSum := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(wanted))
	if wanted == "" || !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(givenSum[:], wantedSum[:]) != 1 {
		return "", api.CodeUnauthorized.Errorf(`send the harness's token as "Authorization: Bearer TOKEN"`)
	}
	return "token", nil
}

func principalOf(r *http.Request) string {
	principal, _ := r.Context().Value(principalKey{}).(string)
	return principal
}
