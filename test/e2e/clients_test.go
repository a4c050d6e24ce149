//go:build e2e

package e2e_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/test/browser"
)

// kubectlHarness runs the plugin through kubectl, whose own flags must follow a plugin's name.
func kubectlHarness(input, line string) (string, error) {
	return execute(input, "kubectl", strings.Fields("harness "+line+" -n "+namespace)...)
}

var _ = Describe("A person", func() {
	AfterEach(func() { kubectl("delete ohar --all --cascade=foreground") })

	It("applies, looks, chats and opens, with no token or port-forward of their own, also through a rollout", func() {
		plugins("person", "{id: demo-connector}")
		apply(harnessManifest("person", "person", "model: openai/fake"))
		Expect(kubectlHarness(`/call demo_connector_post {"channel": "a", "text": "b"}`+"\ny\n", "chat person")).
			To(ContainSubstring("Posted message 1"))
		a := connect("person")
		Expect(kubectlHarness("", "status person")).
			To(MatchRegexp(`(?s)revision 1 serves.*Ready +True.*demo-connector +1.0.0 +yes +active`))

		link := firstMatch(command("kubectl-harness", "open", "person", "--no-browser", "-n", namespace), `http://\S+`)
		site, ticket, _ := strings.Cut(link, "/#ticket=")
		_, page := fetch(http.DefaultClient, http.MethodGet, site, "")
		Expect(page).To(ContainSubstring("<title>OHarness"))
		body := strings.NewReader(`{"code": "` + ticket + `"}`)
		request := must(http.NewRequestWithContext(bg, http.MethodPost, site+"/web/login", body))
		response := must(http.DefaultClient.Do(request))
		defer response.Body.Close()
		var login struct{ Key string }
		Expect(json.NewDecoder(response.Body).Decode(&login)).To(Succeed())

		must(kubectlHarness("", "restart person"))
		for a.status().Revision != 2 {
			Expect(kubectlHarness("", "run person Hello")).To(Equal("You said: Hello\n"))
		}
		Eventually((&client.Client{URL: site, Token: login.Key}).Models).WithArguments(bg).ShouldNot(BeEmpty())

		secret("person", "pth: "+marker)
		plugins("person", "{id: audit-jsonl, configSecretRef: {name: person}}")
		Eventually(kubectlHarness).WithArguments("", "status person").
			Should(MatchRegexp(`(?s)Not ready: plugin "audit-jsonl" rejected.*"field":"pth"`))

		kubectl("create rolebinding reader --clusterrole=view --user=reader")
		Eventually(func() error {
			_, err := kubectlHarness("", "run person Hello --as=reader")
			return err
		}).Should(MatchError(ContainSubstring("you need the right to get secrets/person-harness")))
	})

	It("opens the web chat, and talks and approves with the keyboard alone", func() {
		deploy("typist", "{id: demo-connector}", "ephemeral: true")
		open := command("kubectl-harness", "open", "typist", "--no-browser", "-n", namespace)
		page := browser.Open(firstMatch(open, `http://\S+`))
		page.Has("#prompt:focus")
		page.Type("Hello" + kb.Enter)
		page.Shows(".markdown", "You said: Hello")
		page.Has("#send:enabled")

		page.Type(`/call demo_connector_post {"channel": "ops", "text": "Deployed"}` + kb.Enter)
		page.Shows(".card h2", "Allow demo_connector_post")
		page.Press(kb.Tab, kb.ModifierShift)
		page.Press(kb.Tab, kb.ModifierShift)
		page.Shows("button:focus", "Allow")
		page.Press(kb.Enter)
		page.Shows(".markdown", "Posted message 1 to ops")
		page.Has("#prompt:focus")
		page.Has("#send:enabled")

		page.Type("Thanks" + kb.Enter)
		page.Shows(".markdown", "You said: Thanks")
	})

	It("adds a module to the image, uses its tool, and sees within 35 seconds that it has died", func() {
		a := deploy("modular", "{id: hello-tools, module: /hello-module, required: false}",
			`image: "oharness.local/modular:dev", ephemeral: true`)
		Expect(a.say(`/call hello_greet {"name": "pod"}`)).To(Equal("Hello, pod!"))
		Expect(kubectl("get harness modular")).To(ContainSubstring("3/3"))
		kubectl("exec " + a.pod + " -- /outside kill /hello-module")
		Eventually(kubectl, 35*time.Second).WithArguments("get harness modular").Should(ContainSubstring("2/3"))
		Expect(a.condition(v1.PluginConditionPrefix + "hello-tools")).To(HavePrefix(v1.ReasonExited))
	})
})
