package plugins_test

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins"
	"github.com/oharness/oharness-operator/plugins/connectorcomposio"
	"github.com/oharness/oharness-operator/test/cloudsite"
	"github.com/oharness/oharness-operator/test/fakecomposio"
	"github.com/oharness/oharness-operator/test/fakeissuer"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

const (
	gmailTools = `/call cloud_app_tools {"app": "gmail"}` + "\n"
	sendMail   = `/call cloud_app_execute {"app": "gmail", "tool": "GMAIL_SEND_EMAIL", "version": "` + fakecomposio.Version + `", "arguments": {"text": "hi"}}` + "\n"
)

type site struct {
	*cloudsite.Site
	logs *gbytes.Buffer
}

func newSite() *site {
	logs := gbytes.NewBuffer()
	s := must(cloudsite.Start(GinkgoT().TempDir(), slog.New(slog.NewTextHandler(logs, nil))))
	DeferCleanup(s.Close)
	return &site{s, logs}
}

// homeOf returns a home whose login is the file "token" in it.
func (s *site) homeOf(user string) string {
	home := dirWith("token", s.Issuer.Token(user, nil)+"\r\n")
	write(filepath.Join(home, "cloud.json"), fmt.Sprintf("\ufeff{\"siteUrl\": %q, \"tokenFile\": %q}", s.URL+"/", filepath.Join(home, "token")))
	return home
}

func consent(ctx context.Context, link string) {
	GinkgoHelper()
	response := must(http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodPost, link, nil))))
	defer response.Body.Close()
	Expect(response).To(HaveHTTPStatus(http.StatusOK))
}

// attend starts the first turn of a session, and returns its first question.
func (a agent) attend(ctx context.Context, text string) (api.Interaction, <-chan api.Turn) {
	GinkgoHelper()
	done := make(chan api.Turn, 1)
	stored := must(a.Events(ctx, a.session, ""))
	go func() {
		turn, _ := a.Run(ctx, a.session, api.TurnRequest{Text: text, Interactive: true})
		done <- turn
	}()
	for event := range stored {
		if event.Type == api.EventInteractionOpened {
			return *event.Interaction, done
		}
	}
	Fail("no question was asked")
	return api.Interaction{}, nil
}

func (a agent) answer(ctx context.Context, asked api.Interaction, action api.Action) api.Interaction {
	GinkgoHelper()
	return must(a.Answer(ctx, asked.ID, api.Answer{Action: action}))
}

var _ = Describe("connector-cloud", func() {
	var s *site
	var options harness.Options

	BeforeEach(func() {
		s, options = newSite(), optionsWith()
		options.HomeDir = s.homeOf("ann")
	})

	It("has two tools that need approval, uses no network at start, and lists apps without waiting", func(ctx context.Context) {
		a := start(ctx, options)
		Expect(a.toolsOf("connector-cloud")).To(ConsistOf("cloud_app_tools", "cloud_app_execute"))
		Expect(a.Context().Tools).NotTo(ContainElement(And(HaveField("Plugin", "connector-cloud"), HaveField("ReadOnly", true))))
		Expect(s.Requests.Load()).To(BeZero())
		Expect(a.say(ctx, "/call cloud_app_tools {}")).To(ContainSubstring(`{"slug":"gmail"}`))
	})

	It("takes its address from the environment, its config or cloud.json, and sends a login to its own origin alone", func(ctx context.Context) {
		other := newSite()
		list := func(home, settings string) string {
			options = optionsWith(entry("connector-cloud", settings))
			options.HomeDir = home
			return start(ctx, options).say(ctx, "/call cloud_app_tools {}")
		}
		Expect(list("", "")).To(ContainSubstring("no usable Cloud address"))
		Expect(list(s.homeOf("ann"), fmt.Sprintf(`{"siteUrl": %q}`, other.URL))).To(ContainSubstring("no login for this Cloud address"))
		own := fmt.Sprintf(`{"siteUrl": %q, "token": %q}`, other.URL, other.Issuer.Token("ann", nil))
		Expect(list(s.homeOf("ann"), own)).To(ContainSubstring("gmail"))
		Expect(s.Requests.Load()).To(BeZero())
		GinkgoT().Setenv("OHARNESS_SITE_URL", s.URL)
		Expect(list("", own)).To(ContainSubstring("no login for this Cloud address"))
		Expect(s.Requests.Load()).To(BeZero())
		Expect(list(s.homeOf("ann"), own)).To(ContainSubstring("gmail"))
		Expect(other.Requests.Load()).To(BeEquivalentTo(1))
	})

	It("waits for Connect and consent, goes on in the same turn, and leaks no key, token or link", func(ctx context.Context) {
		model := &fakemodel.Server{}
		options.Entries = append(options.Entries, entry("audit-jsonl", ""), entry("model-openai", `{"baseURL": "`+serve(model)+`"}`))
		options.Settings.Model, options.Logger = "openai/fake", slog.New(slog.NewTextHandler(s.logs, nil))
		a := start(ctx, options)
		asked, done := a.attend(ctx, gmailTools+sendMail)
		Expect(asked).To(And(HaveField("Kind", api.KindConnect), HaveField("Service", "gmail")))
		Expect(a.Answer(ctx, asked.ID, api.Answer{Action: api.ActionAllow})).Error().To(HaveField("Code", api.CodeInvalidRequest))
		Expect(s.State().Accounts).To(BeEmpty(), "only Connect asks for a link")

		link := a.answer(ctx, asked, api.ActionConnect).URL
		Expect(a.Interactions()).To(ConsistOf(HaveField("URL", "")))
		Expect(a.answer(ctx, asked, api.ActionConnect).URL).To(Equal(link))
		consent(ctx, link)
		Expect((<-done).Text).To(And(ContainSubstring(`"inputSchema"`), HaveSuffix(`{"execution":1}`)))
		Expect(s.State().Executions).To(HaveLen(1))

		Expect(a.Close(ctx)).To(Succeed())
		everything := append(model.Requests(), string(s.logs.Contents()))
		Expect(filepath.WalkDir(options.DataDir, func(path string, file fs.DirEntry, err error) error {
			if err == nil && !file.IsDir() {
				everything = append(everything, read(path))
			}
			return err
		})).To(Succeed())
		for _, secret := range []string{cloudsite.Key, strings.TrimSpace(read(options.HomeDir, "token")), filepath.Base(link)} {
			Expect(strings.Join(everything, "")).NotTo(ContainSubstring(secret))
		}
	})

	It("says that nothing was sent to a gateway whose certificate it does not trust", func(ctx context.Context) {
		untrusted := httptest.NewTLSServer(http.NotFoundHandler())
		defer untrusted.Close()
		options = optionsWith(entry("connector-cloud", `{"siteUrl": "`+untrusted.URL+`", "token": "t"}`))
		Expect(start(ctx, options).say(ctx, sendMail)).To(ContainSubstring("not trusted, so nothing was sent"))
	})

	It("asks the gate first, and tells an unattended turn where to link", func(ctx context.Context) {
		options.Settings.Permissions.Deny = []string{"cloud_app_execute(gmail/*SEND*)"}
		a := start(ctx, options)
		Expect(a.say(ctx, sendMail)).To(ContainSubstring("denies it"))
		Expect(s.Requests.Load()).To(BeZero())
		Expect(a.say(ctx, gmailTools)).To(ContainSubstring("kubectl harness chat"))
	})

	It("asks once for calls that wait at the same time, and releases them all", func(ctx context.Context) {
		a := start(ctx, options)
		b := agent{a.Harness, must(a.CreateSession(ctx, api.SessionSettings{})).ID}
		_, first := a.attend(ctx, gmailTools+gmailTools)
		asked, second := b.attend(ctx, gmailTools)
		Expect(a.Interactions()).To(HaveLen(1))
		consent(ctx, a.answer(ctx, asked, api.ActionConnect).URL)
		Expect([]api.Turn{<-first, <-second}).To(HaveEach(HaveField("Text", ContainSubstring("GMAIL_SEND_EMAIL"))))
		Expect(s.State().Accounts).To(HaveLen(1))
	})

	DescribeTable("ends the wait without revoking a grant, which a later turn finds", func(ctx context.Context, state api.TurnState, end func(context.Context, agent, api.Interaction)) {
		a := start(ctx, options)
		asked, done := a.attend(ctx, gmailTools)
		link := a.answer(ctx, asked, api.ActionConnect).URL
		end(ctx, a, asked)
		Expect((<-done).State).To(Equal(state))
		Expect(a.Interactions()).To(BeEmpty())
		consent(ctx, link)
		Expect(a.Close(ctx)).To(Succeed())
		Expect(start(ctx, options).say(ctx, sendMail)).To(Equal(`{"execution":1}`))
	},
		Entry("on Cancel", api.TurnCompleted, func(ctx context.Context, a agent, asked api.Interaction) { a.answer(ctx, asked, api.ActionCancel) }),
		Entry("on an interrupt", api.TurnCancelled, func(ctx context.Context, a agent, _ api.Interaction) { Expect(a.Cancel(ctx, a.session)).To(Succeed()) }),
		Entry("on shutdown", api.TurnInterrupted, func(ctx context.Context, a agent, _ api.Interaction) { Expect(a.Close(ctx)).To(Succeed()) }),
	)

	It("cannot be resumed by another login", func(ctx context.Context) {
		s.Connect("bob", "gmail")
		a := start(ctx, options)
		asked, done := a.attend(ctx, gmailTools)
		a.answer(ctx, asked, api.ActionConnect)
		write(filepath.Join(options.HomeDir, "token"), s.Issuer.Token("bob", nil))
		Expect((<-done).Text).To(ContainSubstring("login changed"))
	})

	It("starts the flow for a revoked account, and leaves the execution to the next call", func(ctx context.Context) {
		s.Connect("ann", "gmail", func(a *fakecomposio.Account) { a.Status = "REVOKED" })
		a := start(ctx, options)
		asked, done := a.attend(ctx, sendMail)
		consent(ctx, a.answer(ctx, asked, api.ActionConnect).URL)
		Expect((<-done).Text).To(And(HavePrefix("Nothing was executed"), ContainSubstring("inputSchema")))
		Expect(s.State().Executions).To(BeEmpty())
	})

	It("explains a lapsed plan, a changed version and an unknown outcome, and retries nothing", func(ctx context.Context) {
		for _, app := range []string{"slack", "github", "gmail"} {
			s.Connect("ann", app)
		}
		options.Entries = append(options.Entries, entry("connector-cloud", `{"pricingUrl": "https://example.com/plans"}`))
		a := start(ctx, options)
		Expect(a.say(ctx, sendMail)).To(ContainSubstring("paid plan: https://example.com/plans"))
		write(filepath.Join(options.HomeDir, "token"), s.Issuer.Token("ann", fakeissuer.Claims{"ent": "pro"}))
		Expect(a.say(ctx, strings.ReplaceAll(sendMail, "2026", "2025"))).To(ContainSubstring("Call cloud_app_tools again"))
		s.Change(func(state *fakecomposio.State) { state.Fail["execute"] = 0 })
		Expect(a.say(ctx, sendMail)).To(ContainSubstring("outcome unknown"))
		Expect(s.State().Executions).To(HaveLen(1))
	})
})

var _ = Describe("connector-composio", func() {
	It("offers the allowed tools of connected apps with the environment's key, and does not run in a pod", func(ctx context.Context) {
		s := newSite()
		s.Connect("ann", "slack")
		GinkgoT().Setenv("COMPOSIO_API_KEY", cloudsite.Key)
		GinkgoT().Setenv("COMPOSIO_BASE_URL", s.ComposioURL)
		GinkgoT().Setenv("KUBERNETES_SERVICE_HOST", "")
		plugintest.Check(GinkgoT(), connectorcomposio.Plugin(), `{"userId": "ann"}`)
		options := optionsWith(entry("connector-composio", `{"userId": "ann"}`))
		a := start(ctx, options)
		Expect(a.toolsOf("connector-composio")).To(ConsistOf("composio__SLACK_SEND_MESSAGE"))
		Expect(a.say(ctx, `/call composio__SLACK_SEND_MESSAGE {"text": "hi"}`)).To(Equal(`{"execution":1}`))
		Expect(a.say(ctx, `/call composio__SLACK_SEND_MESSAGE {"text": "fail"}`)).To(And(ContainSubstring("invalid_grant"), Not(ContainSubstring(cloudsite.Key))))

		GinkgoT().Setenv("KUBERNETES_SERVICE_HOST", "10.0.0.1")
		Expect(plugins.New(ctx, options)).Error().To(MatchError(ContainSubstring("ConfigInvalid")))
	})
})
