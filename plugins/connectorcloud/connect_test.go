package connectorcloud_test

import (
	"context"
	"io/fs"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/cloudsite"
	"github.com/oharness/oharness-operator/test/fakecomposio"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func consent(ctx context.Context, link string) {
	GinkgoHelper()
	response := Must(http.DefaultClient.Do(Must(http.NewRequestWithContext(ctx, http.MethodPost, link, nil))))
	defer response.Body.Close()
	Expect(response).To(HaveHTTPStatus(http.StatusOK))
}

var _ = Describe("The connect flow", func() {
	var s *Site
	var options harness.Options

	BeforeEach(func() {
		s = StartSite()
		options = OptionsWith()
		options.HomeDir = s.HomeOf("ann")
	})

	It("goes on in the same turn after consent, and leaks no key, token or link", func(ctx context.Context) {
		model := &fakemodel.Server{}
		options.Entries = append(options.Entries, PluginEntry("audit-jsonl", ""),
			PluginEntry("model-openai", `{"baseURL": "`+Serve(model)+`"}`))
		options.Settings.Model = "openai/fake"
		options.Logger = slog.New(slog.NewTextHandler(s.Logs, nil))
		a := StartAgent(ctx, options)
		question, done := a.RunUntilQuestion(ctx, gmailTools+sendMail)
		Expect(question).To(And(HaveField("Kind", api.KindConnect), HaveField("Service", "gmail")))
		Expect(a.Answer(ctx, question.ID, api.Answer{Action: api.ActionAllow})).Error().
			To(HaveField("Code", api.CodeInvalidRequest))
		Expect(s.State().Accounts).To(BeEmpty(), "only Connect asks for a link")

		link := a.AnswerWith(ctx, question, api.ActionConnect).URL
		Expect(a.Interactions()).To(ConsistOf(HaveField("URL", "")))
		Expect(a.AnswerWith(ctx, question, api.ActionConnect).URL).To(Equal(link))
		consent(ctx, link)
		Expect((<-done).Text).To(And(ContainSubstring(`"inputSchema"`), HaveSuffix(`{"execution":1}`)))
		Expect(s.State().Executions).To(HaveLen(1))

		Expect(a.Close(ctx)).To(Succeed())
		everything := append(model.Requests(), string(s.Logs.Contents()))
		Expect(filepath.WalkDir(options.DataDir, func(path string, file fs.DirEntry, err error) error {
			if err == nil && !file.IsDir() {
				everything = append(everything, ReadFile(path))
			}
			return err
		})).To(Succeed())
		token := strings.TrimSpace(ReadFile(options.HomeDir, "token"))
		for _, secret := range []string{cloudsite.Key, token, filepath.Base(link)} {
			Expect(strings.Join(everything, "")).NotTo(ContainSubstring(secret))
		}
	})

	It("asks the gate first, and tells an unattended turn where to link", func(ctx context.Context) {
		options.Settings.Permissions.Deny = []string{"cloud_app_execute(gmail/*SEND*)"}
		a := StartAgent(ctx, options)
		Expect(a.Say(ctx, sendMail)).To(ContainSubstring("denies it"))
		Expect(s.Requests.Load()).To(BeZero())
		Expect(a.Say(ctx, gmailTools)).To(ContainSubstring("kubectl harness chat"))
	})

	It("asks once for calls that wait at the same time, and releases them all", func(ctx context.Context) {
		a := StartAgent(ctx, options)
		b := Agent{Harness: a.Harness, SessionID: Must(a.CreateSession(ctx, api.SessionSettings{})).ID}
		_, first := a.RunUntilQuestion(ctx, gmailTools+gmailTools)
		question, second := b.RunUntilQuestion(ctx, gmailTools)
		Expect(a.Interactions()).To(HaveLen(1))
		consent(ctx, a.AnswerWith(ctx, question, api.ActionConnect).URL)
		Expect([]api.Turn{<-first, <-second}).To(HaveEach(HaveField("Text", ContainSubstring("GMAIL_SEND_EMAIL"))))
		Expect(s.State().Accounts).To(HaveLen(1))
	})

	DescribeTable("ends the wait without revoking a grant, which a later turn finds",
		func(ctx context.Context, state api.TurnState, end func(context.Context, Agent, api.Interaction)) {
			a := StartAgent(ctx, options)
			question, done := a.RunUntilQuestion(ctx, gmailTools)
			link := a.AnswerWith(ctx, question, api.ActionConnect).URL
			end(ctx, a, question)
			Expect((<-done).State).To(Equal(state))
			Expect(a.Interactions()).To(BeEmpty())
			consent(ctx, link)
			Expect(a.Close(ctx)).To(Succeed())
			Expect(StartAgent(ctx, options).Say(ctx, sendMail)).To(Equal(`{"execution":1}`))
		},
		Entry("on Cancel", api.TurnCompleted, func(ctx context.Context, a Agent, question api.Interaction) {
			a.AnswerWith(ctx, question, api.ActionCancel)
		}),
		Entry("on an interrupt", api.TurnCancelled, func(ctx context.Context, a Agent, _ api.Interaction) {
			Expect(a.Cancel(ctx, a.SessionID)).To(Succeed())
		}),
		Entry("on shutdown", api.TurnInterrupted,
			func(ctx context.Context, a Agent, _ api.Interaction) { Expect(a.Close(ctx)).To(Succeed()) }),
	)

	It("cannot be resumed by another login", func(ctx context.Context) {
		s.Connect("bob", "gmail")
		a := StartAgent(ctx, options)
		question, done := a.RunUntilQuestion(ctx, gmailTools)
		a.AnswerWith(ctx, question, api.ActionConnect)
		WriteFile(filepath.Join(options.HomeDir, "token"), s.Issuer.Token("bob", nil))
		Expect((<-done).Text).To(ContainSubstring("login changed"))
	})

	It("goes on waiting while the person has not consented", func(ctx context.Context) {
		a := StartAgent(ctx, options)
		question, done := a.RunUntilQuestion(ctx, gmailTools)
		a.AnswerWith(ctx, question, api.ActionConnect)
		afterTwoPolls := s.Requests.Load() + 2
		Eventually(s.Requests.Load, "20s").Should(BeNumerically(">=", afterTwoPolls))
		Expect(done).NotTo(Receive())
	})

	It("gives no link to another login", func(ctx context.Context) {
		a := StartAgent(ctx, options)
		question, done := a.RunUntilQuestion(ctx, gmailTools)
		WriteFile(filepath.Join(options.HomeDir, "token"), s.Issuer.Token("bob", nil))
		Expect(a.Answer(ctx, question.ID, api.Answer{Action: api.ActionConnect})).Error().
			To(MatchError(ContainSubstring("login changed")))
		Expect((<-done).Text).To(ContainSubstring("login changed"))
		Expect(s.State().Accounts).To(BeEmpty())
	})

	It("releases a waiting call although the one that got the link was cancelled", func(ctx context.Context) {
		a := StartAgent(ctx, options)
		b := Agent{Harness: a.Harness, SessionID: Must(a.CreateSession(ctx, api.SessionSettings{})).ID}
		question, first := a.RunUntilQuestion(ctx, gmailTools)
		_, second := b.RunUntilQuestion(ctx, gmailTools)
		link := a.AnswerWith(ctx, question, api.ActionConnect).URL
		a.AnswerWith(ctx, question, api.ActionCancel)
		Expect((<-first).Text).To(ContainSubstring("chose Cancel"))
		consent(ctx, link)
		Eventually(second, "20s").Should(Receive(HaveField("Text", ContainSubstring("GMAIL_SEND_EMAIL"))))
	})

	It("starts the flow for a revoked account, and leaves the execution to the next call", func(ctx context.Context) {
		s.Connect("ann", "gmail", func(a *fakecomposio.Account) { a.Status = "REVOKED" })
		a := StartAgent(ctx, options)
		question, done := a.RunUntilQuestion(ctx, sendMail)
		consent(ctx, a.AnswerWith(ctx, question, api.ActionConnect).URL)
		Expect((<-done).Text).To(And(HavePrefix("Nothing was executed"), ContainSubstring("inputSchema")))
		Expect(s.State().Executions).To(BeEmpty())
	})

	It("notices a consent at an earlier question's link, and asks for no other", func(ctx context.Context) {
		a := StartAgent(ctx, options)
		question, done := a.RunUntilQuestion(ctx, gmailTools)
		link := a.AnswerWith(ctx, question, api.ActionConnect).URL
		a.AnswerWith(ctx, question, api.ActionCancel)
		<-done
		_, done = a.RunUntilQuestion(ctx, gmailTools)
		consent(ctx, link)
		Eventually(done, "30s").Should(Receive(HaveField("Text", ContainSubstring("GMAIL_SEND_EMAIL"))))
		Expect(s.State().Accounts).To(HaveLen(1))
	})

	It("gives a fresh link after a failed consent", func(ctx context.Context) {
		a := StartAgent(ctx, options)
		question, done := a.RunUntilQuestion(ctx, gmailTools)
		failed := a.AnswerWith(ctx, question, api.ActionConnect).URL
		s.Change(func(state *fakecomposio.State) { state.Accounts[0].Status = "FAILED" })
		fresh := a.AnswerWith(ctx, question, api.ActionConnect).URL
		Expect(fresh).NotTo(Equal(failed))
		Expect(a.AnswerWith(ctx, question, api.ActionConnect).URL).To(Equal(fresh))
		consent(ctx, fresh)
		Expect((<-done).Text).To(ContainSubstring("GMAIL_SEND_EMAIL"))
	})

	It("names the pricing page when Connect would pass the free plan", func(ctx context.Context) {
		s.Connect("ann", "slack")
		s.Connect("ann", "github")
		a := StartAgent(ctx, options)
		question, done := a.RunUntilQuestion(ctx, gmailTools)
		nextStep := "needs a paid plan: " + s.URL + "/pricing"
		Expect(a.Answer(ctx, question.ID, api.Answer{Action: api.ActionConnect})).Error().
			To(MatchError(ContainSubstring(nextStep)))
		Expect(strings.Count((<-done).Text, nextStep)).To(Equal(1))
		Expect(s.State().Accounts).To(HaveLen(2))
	})
})
