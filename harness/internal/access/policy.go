package access

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/internal/lazy"
	"github.com/oharness/oharness-operator/internal/webhost"
)

// Policy is the "access" of config.json, checked. A harness without one has a nil Policy.
type Policy struct {
	config.Access
	// PublicURL has no slash at its end. It is nil without "url".
	PublicURL *url.URL

	users, approvers, admins patterns
}

// NewPolicy checks the settings.
func NewPolicy(settings config.Access) (*Policy, error) {
	p := &Policy{Access: settings}
	var urlErr, usersErr, approversErr, adminsErr, keysErr error
	p.PublicURL, urlErr = parsePublicURL(settings.URL)
	p.users, usersErr = parsePatterns("users", settings.Users)
	p.approvers, approversErr = parsePatterns("approvers", settings.Approvers)
	p.admins, adminsErr = parsePatterns("admins", settings.Admins)
	if settings.KeysDir != "" && !filepath.IsAbs(settings.KeysDir) {
		keysErr = errors.New("access.keysDir must be an absolute path")
	}
	return p, errors.Join(urlErr, usersErr, approversErr, adminsErr, keysErr, checkOIDC(settings.OIDC))
}

// Admit gives an identity the highest role for which it is listed.
func (p *Policy) Admit(who Identity) (api.Caller, error) {
	switch {
	case p.admins.match(who):
		return api.Caller{Name: who.Name, Role: api.RoleAdmin}, nil
	case p.approvers.match(who):
		return api.Caller{Name: who.Name, Role: api.RoleApprover}, nil
	case p.users.match(who):
		return api.Caller{Name: who.Name, Role: api.RoleUser}, nil
	default:
		const format = "%s is not among the users, approvers or admins of this agent; ask an admin to add them"
		return api.Caller{}, api.CodeForbidden.Errorf(format, who.Name)
	}
}

// HasApprovers reports whether a call takes someone other than its session's owner to allow it.
func (p *Policy) HasApprovers() bool { return p != nil && len(p.approvers) > 0 }

type patterns []*regexp.Regexp

// patternForm has the kind written out, so that no * can make a name pass for a group.
var patternForm = lazy.Regexp(`^(\*|(user|group|key):\S(.*\S)?)$`)

func parsePatterns(list string, entries []string) (patterns, error) {
	var parsed patterns
	for _, entry := range entries {
		if !patternForm().MatchString(entry) {
			return nil, fmt.Errorf("access.%s has %q; write user:NAME, group:NAME or key:NAME", list, entry)
		}
		expression := strings.ReplaceAll(regexp.QuoteMeta(entry), `\*`, ".*")
		pattern, err := regexp.Compile("^" + expression + "$")
		if err != nil {
			return nil, fmt.Errorf("access.%s has %q: %w", list, entry, err)
		}
		parsed = append(parsed, pattern)
	}
	return parsed, nil
}

func (ps patterns) match(who Identity) bool {
	return slices.ContainsFunc(ps, func(pattern *regexp.Regexp) bool {
		matchesGroup := func(group string) bool { return pattern.MatchString("group:" + group) }
		return pattern.MatchString(who.Name) || slices.ContainsFunc(who.Groups, matchesGroup)
	})
}

func parsePublicURL(address string) (public *url.URL, _ error) {
	if address == "" {
		return public, nil
	}
	parsed, ok := parseWebAddress(strings.TrimSuffix(address, "/"))
	if !ok || !isPlainPath(parsed.EscapedPath()) {
		return nil, errors.New(
			"access.url must be a scheme, a host and at most a plain path, such as https://example.com/chat")
	}
	parsed.Host = strings.ToLower(parsed.Host)
	return parsed, nil
}

// isPlainPath admits what a browser, a proxy and an issuer all read alike: no escape, and no empty or dot segment.
func isPlainPath(path string) bool {
	return regexp.MustCompile(`^(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*$`).MatchString(path)
}

func parseWebAddress(address string) (*url.URL, bool) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, false
	}
	isWeb := parsed.Scheme == "https" || parsed.Scheme == "http"
	return parsed, isWeb && parsed.Hostname() != "" && parsed.User == nil && !strings.ContainsAny(address, "?#")
}

func checkOIDC(settings *config.OIDC) error {
	if settings == nil {
		return nil
	}
	issuer, ok := parseWebAddress(settings.Issuer)
	switch {
	case !ok:
		return errors.New("access.oidc.issuer must be a URL, such as https://sso.example.com")
	case issuer.Scheme != "https" && !isPrivateHost(issuer.Hostname()):
		return errors.New("access.oidc.issuer must use https, unless it is on this machine, a private address or " +
			"a Service: whoever can change its keys on the way can be anyone")
	case settings.ClientID == "":
		return errors.New("access.oidc.clientID is required")
	case settings.ClientSecretFile != "" && !filepath.IsAbs(settings.ClientSecretFile):
		return errors.New("access.oidc.clientSecretFile must be an absolute path")
	default:
		return nil
	}
}

func isPrivateHost(name string) bool {
	if address, err := netip.ParseAddr(name); err == nil {
		return address.IsLoopback() || address.IsPrivate()
	}
	return webhost.IsInternal(name)
}
