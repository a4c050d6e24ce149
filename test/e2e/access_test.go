//go:build e2e

package e2e_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
)

var _ = Describe("A team's agent", Label("access"), func() {
	AfterEach(func() { kubectl("delete ohar --all") })

	It("takes named keys while its issuer is down, and loses them with no rollout, also while one is held", func() {
		secret("team-keys", "ann: "+marker+"-ann, bob: "+marker+"-bob, cat: "+marker+"-cat")
		secret("team-sso", "secret: "+marker)
		a := deploy("team", "{id: files}", `access: {keysSecretRef: {name: team-keys}, users: ["key:*"],
  url: "https://team.example.com",
  oidc: {issuer: "`+outside+`/no-issuer", clientID: team, clientSecretRef: {name: team-sso, key: secret}}}`)
		pod := a.podUID()
		as := func(name string) *client.Client {
			return &client.Client{URL: a.URL, Token: marker + "-" + name, HTTP: inside}
		}
		statusFor := func(name string) int {
			code, _ := fetch(inside, http.MethodGet, a.URL+"/v1/me", as(name).Token)
			return code
		}
		changeKeys := func(command, name string, wanted int) {
			GinkgoHelper()
			began := time.Now()
			kubectl(command)
			Eventually(statusFor).WithArguments(name).Should(Equal(wanted))
			AddReportEntry(command, time.Since(began))
		}

		By("sessions are private")
		session := must(as("ann").CreateSession(bg, api.SessionSettings{})).ID
		Expect(as("ann").Run(bg, session, api.TurnRequest{Text: "hi"})).To(HaveField("State", api.TurnCompleted))
		Expect(as("ann").Sessions(bg, "")).To(HaveField("Items", HaveLen(1)))
		Expect(as("bob").Sessions(bg, "")).To(HaveField("Items", BeEmpty()))
		Expect(as("bob").Session(bg, session)).Error().To(HaveField("Code", api.CodeNotFound))

		By("the files tools do not reach the mounts")
		for _, path := range []string{"/var/run/oharness/keys/bob", "../../../../etc/oharness/oidc-client-secret"} {
			Expect(a.say(`/call files_read {"path": "` + path + `"}`)).To(ContainSubstring("must stay within"))
		}

		By("a key is revoked, and one is added")
		changeKeys(`patch secret team-keys -p {"data":{"bob":null}}`, "bob", http.StatusUnauthorized)
		changeKeys(`patch secret team-keys -p {"stringData":{"dan":"`+marker+`-dan"}}`, "dan", http.StatusOK)
		Eventually(a.condition).WithArguments(v1.ConditionDegraded).Should(HavePrefix(v1.ReasonIssuerUnavailable))
		Expect(a.state()).To(Equal("Serving: revision 1 serves"))

		By("a change is held, which also gives up the keys' Secret")
		kubectl("patch ohar team --type=merge -p",
			`{"spec": {"image": "oharness.local/absent:1", "access": {"keysSecretRef": null}}}`)
		Eventually(a.state).Should(And(HavePrefix(v1.ReasonImagePullFailed), ContainSubstring(`Secret "team-keys"`)))
		changeKeys(`patch secret team-keys -p {"data":{"cat":null}}`, "cat", http.StatusUnauthorized)
		Expect(statusFor("ann")).To(Equal(http.StatusOK))
		changeKeys("delete secret team-keys", "ann", http.StatusUnauthorized)

		Expect(a.podUID()).To(Equal(pod))
		seen := kubectl("logs "+a.pod) + kubectl("get ohar,pods,events,configmaps -o yaml")
		Expect(seen + kubectl("-n "+system+" logs deployment/oharness-operator")).NotTo(ContainSubstring(marker))
	})
})
