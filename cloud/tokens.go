package cloud

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/internal/document"
	"github.com/oharness/oharness-operator/internal/jwks"
)

const (
	clusterURL        = "https://kubernetes.default.svc"
	serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount/"
)

// caller is who a verified token says is asking.
type caller struct {
	user string
	// person is the name that the token's subject gave, if it acts for one of the people who share it.
	person string
	paid   bool
}

type verifier struct {
	Options
	tokens *jwks.Verifier
}

func newVerifier(o Options) (_ *verifier, err error) {
	if o.Issuer == "" || o.Audience == "" {
		return nil, errors.New("--issuer and --audience are required")
	}
	if o.Issuer == "cluster" || strings.HasPrefix(o.Issuer, clusterURL) {
		o.JWKSURL = cmp.Or(o.JWKSURL, clusterURL+"/openid/v1/jwks")
		if len(o.AllowSubjects) == 0 {
			return nil, errors.New("--allow-subject is required with a cluster's issuer, " +
				"since any pod can ask for a token")
		}
	}
	o.JWKSURL = cmp.Or(o.JWKSURL, strings.TrimRight(o.Issuer, "/")+"/.well-known/jwks.json")
	if strings.HasPrefix(o.JWKSURL, clusterURL+"/") {
		o.JWKSCAFile = cmp.Or(o.JWKSCAFile, serviceAccountDir+"ca.crt")
		o.JWKSTokenFile = cmp.Or(o.JWKSTokenFile, serviceAccountDir+"token")
	}
	if o.Issuer == "cluster" {
		o.Issuer, err = issuerOf(o.JWKSTokenFile)
		if err != nil {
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
		roots, err := loadCertPool(o.JWKSCAFile)
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	v := &verifier{Options: o}
	v.tokens = &jwks.Verifier{
		Issuer: o.Issuer, Audience: o.Audience, KeysRequest: v.keysRequest,
		Client: &http.Client{Transport: transport, Timeout: 10 * time.Second},
	}
	return v, nil
}

func (v *verifier) keysRequest(ctx context.Context) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, v.JWKSURL, nil)
	if err != nil || v.JWKSTokenFile == "" {
		return request, err
	}
	token, err := document.ReadSecret(v.JWKSTokenFile)
	request.Header.Set("Authorization", "Bearer "+token)
	return request, err
}

func loadCertPool(file string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(file) //nolint:gosec // The path is a flag.
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	found := pool.AppendCertsFromPEM(pem)
	if !found {
		return nil, fmt.Errorf("%s holds no certificate", file)
	}
	return pool, nil
}

func issuerOf(tokenFile string) (string, error) {
	raw, err := document.ReadSecret(tokenFile)
	if err != nil {
		return "", err
	}
	var claims jwt.Claims
	token, err := jwt.ParseSigned(raw, []jose.SignatureAlgorithm{jose.RS256, jose.ES256, jose.ES384, jose.ES512})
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
	token, err := v.tokens.Verify(r.Context(), raw)
	if errors.Is(err, jwks.ErrInvalid) {
		return caller{}, refusal(wire.CodeUnauthorized,
			"the token is expired, or not one of this gateway's issuer and audience")
	}
	if err != nil {
		return caller{}, fmt.Errorf("%w: %w",
			refusal(wire.CodeUnavailable, "the gateway cannot fetch the issuer's keys"), err)
	}
	return v.callerOf(token)
}

// userClaims are the claims that the verifier of package oidc does not check.
type userClaims struct {
	Role      *string `json:"role"`
	Anonymous bool    `json:"is_anonymous"`
	// Plans is a name or a list of names, as an audience is.
	Plans *jwt.Audience `json:"ent"`
}

func (c userClaims) signedIn() bool {
	return !c.Anonymous && (c.Role == nil || *c.Role == "authenticated")
}

func (c userClaims) paid() bool {
	isPaid := func(plan string) bool { return plan != "" && plan != "free" }
	return c.Plans != nil && slices.ContainsFunc(*c.Plans, isPaid)
}

func (v *verifier) callerOf(token *oidc.IDToken) (caller, error) {
	var claims userClaims
	err := token.Claims(&claims)
	subject := token.Subject
	if err != nil || subject == "" || strings.ContainsAny(subject, ", \t\r\n") || !claims.signedIn() {
		return caller{}, refusal(wire.CodeUnauthorized, "the token is not that of a signed-in user")
	}
	if personSuffix.MatchString(subject) {
		return caller{}, refusal(wire.CodeUnauthorized, "the token's subject has the form of a person's user id")
	}
	if !v.allowsSubject(subject) {
		return caller{}, refusal(wire.CodeUnauthorized, "the token's subject matches no --allow-subject of the gateway")
	}
	who := caller{user: subject, paid: claims.paid()}
	if v.Realm != "" {
		who.user = v.Realm + ":" + subject
	}
	return who, nil
}

func (v *verifier) allowsSubject(subject string) bool {
	if len(v.AllowSubjects) == 0 {
		return !strings.HasPrefix(subject, "system:")
	}
	return slices.ContainsFunc(v.AllowSubjects, func(glob string) bool {
		matches, _ := path.Match(glob, subject) // The glob was checked.
		return matches
	})
}
