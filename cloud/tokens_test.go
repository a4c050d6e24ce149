package cloud_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud"
	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/test/fakeissuer"
)

var _ = Describe("Tokens", func() {
	It("that are missing, expired, foreign or nobody's are refused before Composio is asked", func() {
		foreign := fakeissuer.Start()
		defer foreign.Close()
		for _, token := range []string{
			"", "rubbish", "eyJhbGciOiJub25lIn0." + strings.Split(ann, ".")[1] + ".",
			foreign.Token("ann", fakeissuer.Claims{"iss": issuer.URL}),
			issuer.Token("", nil), issuer.Token("ann,bob", nil), issuer.Token("system:serviceaccount:a:b", nil),
			issuer.Token("ann", fakeissuer.Claims{"exp": time.Now().Add(-time.Minute).Unix()}),
			issuer.Token("ann", fakeissuer.Claims{"exp": 0}),
			issuer.Token("ann", fakeissuer.Claims{"iss": foreign.URL}),
			issuer.Token("ann", fakeissuer.Claims{"aud": "other"}),
			issuer.Token("ann", fakeissuer.Claims{"is_anonymous": true}),
			issuer.Token("ann", fakeissuer.Claims{"role": "service_role"}),
		} {
			Expect(post(token, wire.PathStatus, app("gmail"))).To(refused(401, wire.CodeUnauthorized), token)
		}
		Expect(service.State().Requests).To(BeZero())
	})

	It("give the user, within the allowed subjects and the realm", func() {
		options.AllowSubjects, options.Realm = []string{"system:serviceaccount:agents:*"}, "prod"
		Expect(post(issuer.Token("system:serviceaccount:agents:a", nil), wire.PathStatus, app("gmail"))).
			To(answered(`{"user": "prod:system:serviceaccount:agents:a", "connected": false}`))
		Expect(post(issuer.Token("system:serviceaccount:other:a", nil), wire.PathStatus, app("gmail"))).
			To(refused(401, wire.CodeUnauthorized))
		options.Issuer, options.AllowSubjects = "cluster", nil
		Expect(cloud.New(options)).Error().To(MatchError(ContainSubstring("--allow-subject is required")))
	})

	It("are not blamed when the issuer is down", func() {
		issuer.Close()
		Expect(post(ann, wire.PathCatalog, "{}")).To(refused(503, wire.CodeUnavailable))
	})

	It("are rate-limited one user at a time", func() {
		options.RequestsPerMinute = 1
		Expect(post(ann, wire.PathCatalog, "{}")).To(succeeded)
		Expect(post(ann, wire.PathCatalog, "{}")).To(refused(429, wire.CodeRateLimited))
		Expect(post(issuer.Token("bob", nil), wire.PathCatalog, "{}")).To(succeeded)
	})
})
