package cloud

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/oharness/oharness-operator/cloud/wire"
)

const (
	clusterURL = "https://kubernetes.default.svc"
	podAccount = "/var/run/secrets/kubernetes.io/serviceaccount/"
)

var algorithms = []string{oidc.RS256, oidc.RS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA}

// caller is who a verified token says is asking.
type caller struct {
	user string
	paid bool
}

type verifier struct {
	Options
	client *http.Client

	// current is read without the lock, so that a slow issuer holds up no token that the known keys verify.
	current atomic.Pointer[fetchedKeys]

	fetching sync.Mutex
	tried    time.Time
	failure  error
}

func newVerifier(o Options) (_ *verifier, err error) {
	if o.Issuer == "" || o.Audience == "" {
		return nil, errors.New("--issuer and --audience are required")
	}
	if o.Issuer == "cluster" || strings.HasPrefix(o.Issuer, clusterURL) {
		o.JWKSURL = cmp.Or(o.JWKSURL, clusterURL+"/openid/v1/jwks")
		if len(o.AllowSubjects) == 0 {
			return nil, errors.New("--allow-subject is required with a cluster's issuer, since any pod can ask for a token")
		}
	}
	if o.JWKSURL = cmp.Or(o.JWKSURL, strings.TrimRight(o.Issuer, "/")+"/.well-known/jwks.json"); strings.HasPrefix(o.JWKSURL, clusterURL+"/") {
		o.JWKSCAFile, o.JWKSTokenFile = cmp.Or(o.JWKSCAFile, podAccount+"ca.crt"), cmp.Or(o.JWKSTokenFile, podAccount+"token")
	}
	if o.Issuer == "cluster" {
		if o.Issuer, err = issuerOf(o.JWKSTokenFile); err != nil {
			return nil, fmt.Errorf("learn the cluster's issuer from the pod's token: %w", err)
		}
	}
	for _, glob := range o.AllowSubjects {
		if _, err := path.Match(glob, ""); err != nil {
			return nil, fmt.Errorf("--allow-subject %q: %w", glob, err)
		}
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	if o.JWKSCAFile != "" {
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if pem, err := os.ReadFile(o.JWKSCAFile); !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, cmp.Or(err, fmt.Errorf("%s holds no certificate", o.JWKSCAFile))
		}
	}
	return &verifier{Options: o, client: &http.Client{Transport: transport, Timeout: 10 * time.Second}}, nil
}

func issuerOf(tokenFile string) (string, error) {
	data, err := os.ReadFile(tokenFile) //nolint:gosec // The path is a flag.
	if err != nil {
		return "", err
	}
	var claims jwt.Claims
	token, err := jwt.ParseSigned(strings.TrimSpace(string(data)), []jose.SignatureAlgorithm{jose.RS256, jose.ES256, jose.ES384, jose.ES512})
	if err == nil {
		err = token.UnsafeClaimsWithoutVerification(&claims) // The kubelet gave it to us.
	}
	return claims.Issuer, err
}

func (v *verifier) verify(r *http.Request) (caller, error) {
	scheme, raw, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || raw == "" {
		return caller{}, refusal(wire.CodeUnauthorized, "a bearer token is required")
	}
	// A token that fails may be signed with a new key.
	for _, maxAge := range []time.Duration{keysLast, keysRest} {
		keys, err := v.keys(r.Context(), maxAge)
		if err != nil {
			return caller{}, fmt.Errorf("%w: %w", refusal(wire.CodeUnavailable, "the gateway cannot fetch the issuer's keys"), err)
		}
		if token, err := keys.Verify(r.Context(), raw); err == nil {
			return v.callerOf(token)
		}
	}
	return caller{}, refusal(wire.CodeUnauthorized, "the token is expired, or not one of this gateway's issuer and audience")
}

func (v *verifier) callerOf(token *oidc.IDToken) (caller, error) {
	var claims struct {
		Role      *string `json:"role"`
		Anonymous bool    `json:"is_anonymous"`
		// Plans is a name or a list of names, as an audience is.
		Plans *jwt.Audience `json:"ent"`
	}
	subject := token.Subject
	allowed := len(v.AllowSubjects) == 0 && !strings.HasPrefix(subject, "system:")
	for _, glob := range v.AllowSubjects {
		matches, _ := path.Match(glob, subject) // The glob was checked.
		allowed = allowed || matches
	}
	switch err := token.Claims(&claims); {
	case err != nil || subject == "" || strings.ContainsAny(subject, ", \t\r\n") || claims.Anonymous || claims.Role != nil && *claims.Role != "authenticated":
		return caller{}, refusal(wire.CodeUnauthorized, "the token is not that of a signed-in user")
	case !allowed:
		return caller{}, refusal(wire.CodeUnauthorized, "the token's subject matches no --allow-subject of the gateway")
	}
	who := caller{user: subject}
	if v.Realm != "" {
		who.user = v.Realm + ":" + subject
	}
	who.paid = claims.Plans != nil && slices.ContainsFunc(*claims.Plans, func(plan string) bool { return plan != "" && plan != "free" })
	return who, nil
}
