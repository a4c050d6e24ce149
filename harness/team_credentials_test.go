package harness_test

import (
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/test/fakeissuer"
)

var _ = Describe("The credentials of a team", func() {
	type claims = fakeissuer.Claims
	var t *team
	BeforeEach(func() { t = newTeam() })
	warnings := func() []report.Warning { return t.Report().Warnings }

	DescribeTable("take a JWT", func(ctx SpecContext, changed claims, name string, role api.Role) {
		Expect(t.start(ctx).bearing(t.jwt(changed)).me(ctx)).To(Equal(api.Caller{Name: name, Role: role}))
	},
		Entry("of a listed group", claims{}, "user:dev@example.com", api.RoleUser),
		Entry("with one group as a string", claims{"groups": "sre"}, "user:dev@example.com", api.RoleApprover),
		Entry("with several audiences", claims{"aud": []string{"api", fakeissuer.Audience}},
			"user:dev@example.com", api.RoleUser),
		Entry("verified by a string", claims{"email_verified": "true"}, "user:dev@example.com", api.RoleUser),
		Entry("with the highest role that fits", claims{"email": "a/b@ops.example.com"},
			"user:a/b@ops.example.com", api.RoleAdmin),
	)

	DescribeTable("refuse a JWT", func(ctx SpecContext, changed claims, refusal OmegaMatcher) {
		Expect(t.start(ctx).bearing(t.jwt(changed)).get(ctx, "/v1/me")).To(refusal)
	},
		Entry("for another audience", claims{"aud": "another"}, beUnauthorized()),
		Entry("of another issuer", claims{"iss": "https://sso.example.com"}, beUnauthorized()),
		Entry("that has expired", claims{"exp": 1}, beUnauthorized()),
		Entry("that never expires", claims{"exp": nil}, beUnauthorized()),
		Entry("with an unverified email", claims{"email_verified": false}, beUnauthorized()),
		Entry("with no word on its email", claims{"email_verified": nil}, beUnauthorized()),
		Entry("with no name", claims{"email": ""}, beUnauthorized()),
		Entry("with a line break in its name", claims{"email": "a\n@ops.example.com"}, beUnauthorized()),
		Entry("of no listed group", claims{"groups": []string{"Staff", "staff2"}}, beForbidden()),
		Entry("whose name only looks listed", claims{"email": "a@opsXexample.com", "groups": nil}, beForbidden()),
		Entry("whose name is that of a key", claims{"email": "key:admin", "groups": nil}, beForbidden()),
	)

	It("refuse a JWT that is unsigned, or signed by another", func(ctx SpecContext) {
		t.start(ctx)
		header := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`))
		unsigned := header + "." + strings.Split(t.jwt(nil), ".")[1] + "."
		Expect(t.bearing(unsigned).get(ctx, "/v1/me")).To(beUnauthorized())
		stranger := fakeissuer.Start()
		DeferCleanup(stranger.Close)
		forged := stranger.Token("1", staffClaims(claims{"iss": t.issuer.URL}))
		Expect(t.bearing(forged).get(ctx, "/v1/me")).To(beUnauthorized())
	})

	It("take the name and the groups from the claims that are set", func(ctx SpecContext) {
		t.access.OIDC.UsernameClaim = "sub"
		t.access.OIDC.GroupsClaim = "cognito:groups"
		jwt := t.issuer.Token("42", claims{"cognito:groups": []string{"sre"}})
		Expect(t.start(ctx).bearing(jwt).me(ctx)).To(Equal(api.Caller{Name: "user:42", Role: api.RoleApprover}))
	})

	It("tell names apart by their letter case", func(ctx SpecContext) {
		session := t.start(ctx).bearing(t.jwt(nil)).newSession(ctx)
		Expect(t.bearing(t.jwt(claims{"email": "Dev@example.com"})).get(ctx, session)).To(beNotFound())
	})

	It("end a stream when its JWT expires", func(ctx SpecContext) {
		session := t.start(ctx).bearing(t.jwt(nil)).newSession(ctx)
		brief := t.bearing(t.jwt(claims{"exp": time.Now().Add(3 * time.Second).Unix()}))
		Eventually(brief.follow(ctx, session)).WithTimeout(time.Minute).Should(Receive())
	})

	It("follow the files of the keys at once, also in an open stream", func(ctx SpecContext) {
		owner := t.start(ctx).as("owner")
		session := owner.newSession(ctx)
		received := owner.follow(ctx, session)

		writeFile(t.access.KeysDir, "owner", "\ufeffrotated\r\n")
		Expect(owner.get(ctx, session)).To(beUnauthorized())
		Expect(t.bearing("rotated").submit(ctx, session, "1", "afterwards").status).To(Equal(http.StatusAccepted))
		Eventually(received).Should(Receive(Not(ContainSubstring("afterwards"))))

		Expect(os.RemoveAll(t.access.KeysDir)).To(Succeed())
		Expect(t.bearing("rotated").get(ctx, session)).To(beUnauthorized())
	})

	It("open nothing with a key that is empty or has two names, and say so", func(ctx SpecContext) {
		writeFile(t.access.KeysDir, "open", "\n")
		writeFile(t.access.KeysDir, "other", keyOf("admin"))
		Expect(os.Symlink(GinkgoT().TempDir(), filepath.Join(t.access.KeysDir, "..data"))).To(Succeed())
		t.start(ctx)
		Expect(t.bearing("").get(ctx, "/v1/me")).To(beUnauthorized())
		Expect(t.as("admin").get(ctx, "/v1/me")).To(beUnauthorized())
		Expect(warnings()).To(HaveExactElements(
			report.Warning{Reason: report.WarningKeyUnusable, Name: "admin"},
			report.Warning{Reason: report.WarningKeyUnusable, Name: "open"},
			report.Warning{Reason: report.WarningKeyUnusable, Name: "other"}))
		Expect(t.logged()).NotTo(ContainSubstring(keyOf("admin")))
	})

	It("need no issuer to start or to take a key, and find it once it is back", func(ctx SpecContext) {
		t.issuer.Down.Store(true)
		person := t.start(ctx).bearing(t.jwt(nil))
		Expect(t.as("owner").me(ctx).Name).To(Equal("key:owner"))
		Expect(person.get(ctx, "/v1/me")).To(beRefused(http.StatusServiceUnavailable, api.CodeIssuerUnavailable))
		Expect(warnings()).To(ConsistOf(report.Warning{Reason: report.WarningIssuerUnavailable}))

		t.issuer.Down.Store(false)
		Eventually(warnings).WithTimeout(time.Minute).WithPolling(100 * time.Millisecond).Should(BeEmpty())
		Expect(person.me(ctx).Name).To(Equal("user:dev@example.com"))
	})

	It("are needed on loopback too when there is no token", func(ctx SpecContext) {
		t.start(ctx).server = serveWith(t.rig, harness.HandlerOptions{})
		Expect(t.bearing("").get(ctx, "/v1/me")).To(beUnauthorized())
		Expect(t.as("owner").me(ctx).Role).To(Equal(api.RoleUser))
	})

	It("serve the page under access.url, and a key under any name", func(ctx SpecContext) {
		nobody := t.start(ctx).bearing("")
		Expect(nobody.get(ctx, "/", "Host", "chat.example.com").status).To(Equal(http.StatusOK))
		Expect(nobody.get(ctx, "/", "Host", "rebound.example.com")).To(beForbidden())
		Expect(t.as("owner").get(ctx, "/v1/me", "Host", "api.example.com").status).To(Equal(http.StatusOK))
	})

	It("serve a page that finds its files below the path of access.url, slash or not", func(ctx SpecContext) {
		t.access.URL += "/agents/support"
		nobody := t.start(ctx).bearing("")
		proxied := nobody.get(ctx, "/", "Host", "chat.example.com")
		Expect(proxied.body).To(ContainSubstring(`src="/agents/support/static/`))
		By("being reached without the proxy")
		Expect(nobody.get(ctx, "/").body).To(ContainSubstring(`src="./static/`))
	})

	DescribeTable(
		"are not set up from",
		func(ctx SpecContext, change func(*config.Access), message string) {
			change(t.access)
			Expect(t.failToStart(ctx)).To(MatchError(ContainSubstring(message)))
		},
		Entry("a name with no kind", func(a *config.Access) { a.Admins = []string{"*@example.com"} }, "access.admins"),
		Entry("a URL with an odd path", func(a *config.Access) { a.URL += "//chat" }, "access.url"),
		Entry(
			"a public issuer over HTTP",
			func(a *config.Access) { a.OIDC.Issuer = "http://sso.example.com" },
			"https",
		),
		Entry("an issuer with no client", func(a *config.Access) { a.OIDC.ClientID = "" }, "clientID"),
		Entry("a relative directory", func(a *config.Access) { a.KeysDir = "keys" }, "access.keysDir"),
	)
})
