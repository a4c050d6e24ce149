package connectorcloud_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/test/fakecomposio"
	"github.com/oharness/oharness-operator/test/fakeissuer"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestConnectorCloud(t *testing.T) { RunSuite(t, "connector-cloud") }

const (
	gmailTools = `/call cloud_app_tools {"app": "gmail"}` + "\n"
	sendMail   = `/call cloud_app_execute {"app": "gmail", "tool": "GMAIL_SEND_EMAIL", ` +
		`"version": "` + fakecomposio.Version + `", "arguments": {"text": "hi"}}` + "\n"
)

var _ = Describe("connector-cloud", func() {
	var s *Site
	var options harness.Options

	BeforeEach(func() {
		s = StartSite()
		options = OptionsWith()
		options.HomeDir = s.HomeOf("ann")
	})

	It("has two tools that need approval, starts offline, and lists apps at once", func(ctx context.Context) {
		a := StartAgent(ctx, options)
		Expect(a.ToolNames("connector-cloud")).To(ConsistOf("cloud_app_tools", "cloud_app_execute"))
		Expect(a.Context().Tools).
			NotTo(ContainElement(And(HaveField("Plugin", "connector-cloud"), HaveField("ReadOnly", true))))
		Expect(s.Requests.Load()).To(BeZero())
		Expect(a.Say(ctx, "/call cloud_app_tools {}")).To(ContainSubstring(`{"slug":"gmail"}`))
	})

	It("sends nothing for a call that nobody has approved", func(ctx context.Context) {
		options.Settings.Permissions.Mode = config.ModeDefault
		a := StartAgent(ctx, options)
		for _, call := range []string{gmailTools, sendMail} {
			Expect(a.Say(ctx, call)).To(ContainSubstring("needs a person's approval"))
		}
		Expect(s.Requests.Load()).To(BeZero())
	})

	It("picks its address by precedence, and sends a login to its own origin alone", func(ctx context.Context) {
		other := StartSite()
		list := func(home, settings string) string {
			options = OptionsWith(PluginEntry("connector-cloud", settings))
			options.HomeDir = home
			return StartAgent(ctx, options).Say(ctx, "/call cloud_app_tools {}")
		}
		Expect(list("", "")).To(ContainSubstring("no usable Cloud address"))
		Expect(list(s.HomeOf("ann"), fmt.Sprintf(`{"siteUrl": %q}`, other.URL))).
			To(ContainSubstring("no login for this Cloud address"))
		own := fmt.Sprintf(`{"siteUrl": %q, "token": %q}`, other.URL, other.Issuer.Token("ann", nil))
		Expect(list(s.HomeOf("ann"), own)).To(ContainSubstring("gmail"))
		Expect(s.Requests.Load()).To(BeZero())
		GinkgoT().Setenv("OHARNESS_SITE_URL", s.URL)
		Expect(list("", own)).To(ContainSubstring("no login for this Cloud address"))
		Expect(s.Requests.Load()).To(BeZero())
		Expect(list(s.HomeOf("ann"), own)).To(ContainSubstring("gmail"))
		Expect(other.Requests.Load()).To(BeEquivalentTo(1))
	})

	It("says that nothing was sent to a gateway whose certificate it does not trust", func(ctx context.Context) {
		untrusted := httptest.NewTLSServer(http.NotFoundHandler())
		defer untrusted.Close()
		options = OptionsWith(PluginEntry("connector-cloud", `{"siteUrl": "`+untrusted.URL+`", "token": "t"}`))
		Expect(StartAgent(ctx, options).Say(ctx, sendMail)).To(ContainSubstring("not trusted, so nothing was sent"))
	})

	It("explains a lapsed plan, a new version and a lost reply, and retries nothing", func(ctx context.Context) {
		for _, app := range []string{"slack", "github", "gmail"} {
			s.Connect("ann", app)
		}
		options.Entries = append(options.Entries,
			PluginEntry("connector-cloud", `{"pricingUrl": "https://example.com/plans"}`))
		a := StartAgent(ctx, options)
		Expect(a.Say(ctx, sendMail)).To(ContainSubstring("paid plan: https://example.com/plans"))
		WriteFile(filepath.Join(options.HomeDir, "token"), s.Issuer.Token("ann", fakeissuer.Claims{"ent": "pro"}))
		Expect(a.Say(ctx, strings.ReplaceAll(sendMail, "2026", "2025"))).
			To(ContainSubstring("Call cloud_app_tools again"))
		s.Change(func(state *fakecomposio.State) { state.Fail["execute"] = 0 })
		Expect(a.Say(ctx, sendMail)).To(ContainSubstring("outcome unknown"))
		Expect(s.State().Executions).To(HaveLen(1))
	})
})
