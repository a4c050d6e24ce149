package harness_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/test/fakeissuer"
)

// attempt is a sign-in as the page of the web chat holds it.
type attempt struct {
	asked           url.Values
	state, verifier string
}

func (t *team) beginSignIn(ctx context.Context) attempt {
	GinkgoHelper()
	begun := decode[map[string]string](t.bearing("").do(ctx, http.MethodPost, "/web/sign-in", "{}"), http.StatusOK)
	address, err := url.Parse(begun["url"])
	Expect(err).NotTo(HaveOccurred())
	return attempt{asked: address.Query(), state: address.Query().Get("state"), verifier: begun["verifier"]}
}

func (t *team) finishSignIn(ctx context.Context, a attempt, code string) response {
	GinkgoHelper()
	body := fmt.Sprintf(`{"code": %q, "state": %q, "verifier": %q}`, code, a.state, a.verifier)
	return t.bearing("").do(ctx, http.MethodPost, "/web/callback", body)
}

func (t *team) trySignIn(ctx context.Context, person fakeissuer.Person) response {
	GinkgoHelper()
	a := t.beginSignIn(ctx)
	return t.finishSignIn(ctx, a, t.issuer.Consent(a.asked, person))
}

func (t *team) browserOf(signedIn response) member {
	GinkgoHelper()
	return t.bearing(decode[map[string]string](signedIn, http.StatusOK)["key"])
}

var _ = Describe("Signing on", func() {
	type claims = fakeissuer.Claims
	dev := fakeissuer.Person{Subject: "1", IDToken: staffClaims(nil)}
	var t *team
	BeforeEach(func(ctx SpecContext) { t = newTeam().start(ctx) })

	It("lasts across restarts, and needs no issuer once it is done", func(ctx SpecContext) {
		a := t.beginSignIn(ctx)
		Expect(a.asked.Get("redirect_uri")).To(Equal(publicURL + "/web/callback"))
		Expect(a.asked.Get("scope")).To(Equal("openid email groups"))
		t.restart(ctx)
		browser := t.browserOf(t.finishSignIn(ctx, a, t.issuer.Consent(a.asked, dev)))

		t.issuer.Down.Store(true)
		t.restart(ctx)
		Expect(browser.me(ctx)).To(Equal(api.Caller{Name: "user:dev@example.com", Role: api.RoleUser}))
		Expect(t.trail()).To(ConsistOf(auditOf(plugin.AuditSignIn, "user:dev@example.com", "")))
	})

	It("ends with a sign-out, for that browser alone and in its streams too", func(ctx SpecContext) {
		browser, second := t.browserOf(t.trySignIn(ctx, dev)), t.browserOf(t.trySignIn(ctx, dev))
		session := browser.newSession(ctx)
		received, ofSecond := browser.follow(ctx, session), second.follow(ctx, session)

		Expect(browser.do(ctx, http.MethodPost, "/web/sign-out", "").status).To(Equal(http.StatusNoContent))
		second.submit(ctx, session, "1", "afterwards")
		second.wait(ctx, session, "1")
		Eventually(received).Should(Receive(Not(ContainSubstring("afterwards"))))
		Expect(ofSecond).NotTo(Receive())
		t.restart(ctx)
		Expect(browser.get(ctx, session)).To(beUnauthorized())
		Expect(second.get(ctx, session).status).To(Equal(http.StatusOK))
		Expect(t.trail()).To(ContainElement(auditOf(plugin.AuditSignOut, "user:dev@example.com", "")))
	})

	It("ends with a new token", func(ctx SpecContext) {
		browser := t.browserOf(t.trySignIn(ctx, dev))
		received := browser.follow(ctx, browser.newSession(ctx))
		t.token.Store(new("rotated"))
		Expect(browser.get(ctx, "/v1/me")).To(beUnauthorized())
		Eventually(received).WithTimeout(time.Minute).Should(Receive())
	})

	DescribeTable("is judged by the settings of today", func(ctx SpecContext, change func(), refusal OmegaMatcher) {
		browser := t.browserOf(t.trySignIn(ctx, dev))
		change()
		t.restart(ctx)
		Expect(browser.get(ctx, "/v1/sessions")).To(refusal)
	},
		Entry("no longer listed", func() { t.access.Users = nil }, beForbidden()),
		Entry("another claim for the name", func() { t.access.OIDC.UsernameClaim = "sub" }, beUnauthorized()),
		Entry("no access", func() { t.options.Settings.Access = nil }, beUnauthorized()),
	)

	It("refuses a state that is foreign or replayed", func(ctx SpecContext) {
		own, foreign := t.beginSignIn(ctx), t.beginSignIn(ctx)
		foreignCode := t.issuer.Consent(foreign.asked, dev)
		Expect(t.finishSignIn(ctx, attempt{state: foreign.state, verifier: own.verifier}, foreignCode)).
			To(beUnauthorized())
		Expect(t.finishSignIn(ctx, attempt{state: foreign.state}, foreignCode)).To(beUnauthorized())
		Expect(t.finishSignIn(ctx, own, foreignCode)).To(beUnauthorized())

		code := t.issuer.Consent(own.asked, dev)
		t.browserOf(t.finishSignIn(ctx, own, code)).do(ctx, http.MethodPost, "/web/sign-out", "")
		Expect(t.finishSignIn(ctx, own, code)).To(beUnauthorized())
		Expect(t.finishSignIn(ctx, own, t.issuer.Consent(own.asked, dev))).To(beUnauthorized())
	})

	It("does not pass a flood of codes, or a huge one, on to the issuer", func(ctx SpecContext) {
		a := t.beginSignIn(ctx)
		Expect(t.finishSignIn(ctx, a, strings.Repeat("a", 20_000))).
			To(beRefused(http.StatusRequestEntityTooLarge, api.CodeTooLarge))
		Eventually(func() string { return t.finishSignIn(ctx, a, "junk").body }).
			WithTimeout(time.Minute).WithPolling(time.Microsecond).Should(ContainSubstring("too many sign-ins"))
	})

	It("sends a browser to the page, whatever the link says", func(ctx SpecContext) {
		t.server.Client().CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		reply := t.bearing("").get(ctx, "/web/callback?code=a&state=//b.example.com&next=https://b.example.com")
		Expect(reply.header.Get("Location")).To(Equal("/#code=a&error=&state=%2F%2Fb.example.com"))
	})

	DescribeTable("refuses", func(ctx SpecContext, idToken, userInfo claims) {
		person := fakeissuer.Person{Subject: "1", IDToken: idToken, UserInfo: userInfo}
		Expect(t.trySignIn(ctx, person)).To(beUnauthorized())
	},
		Entry("another nonce", staffClaims(claims{"nonce": "other"}), nil),
		Entry("a token made for another party", staffClaims(claims{"azp": "other"}), nil),
		Entry("an unverified email", staffClaims(claims{"email_verified": false}), nil),
		Entry("an email that is not the verified one", claims{"email": "a@ops.example.com"}, staffClaims(nil)),
		Entry("the user info of another", nil, staffClaims(claims{"sub": "2"})),
	)

	It("reads what the ID token lacks from the user info", func(ctx SpecContext) {
		browser := t.browserOf(t.trySignIn(ctx, fakeissuer.Person{Subject: "1", UserInfo: staffClaims(nil)}))
		Expect(browser.me(ctx).Name).To(Equal("user:dev@example.com"))
	})

	It("turns an unlisted person away by name, and audits that", func(ctx SpecContext) {
		reply := t.trySignIn(ctx, fakeissuer.Person{Subject: "1", IDToken: staffClaims(claims{"groups": "sales"})})
		Expect(reply).To(beForbidden())
		Expect(reply.body).To(ContainSubstring("user:dev@example.com"))
		Eventually(t.trail).Should(ConsistOf(
			And(auditOf(plugin.AuditSignIn, "user:dev@example.com", ""), HaveField("Decision", "deny"))))
	})

	It("names a wrong client secret as the fault, and does not repeat it", func(ctx SpecContext) {
		writeFile(filepath.Dir(t.access.OIDC.ClientSecretFile), "client", "mistyped-secret")
		reply := t.trySignIn(ctx, dev)
		Expect(reply.body).To(ContainSubstring("invalid_client"))
		Expect(reply.body + t.logged()).NotTo(ContainSubstring("mistyped-secret"))
	})
})
