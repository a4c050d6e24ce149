package connectorcloud_test

import (
	"context"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/api"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func hasSection(text string) OmegaMatcher {
	return HaveField("View.Sections", ContainElement(HaveField("Text", ContainSubstring(text))))
}

var _ = Describe("The page Connections", func() {
	removal := func(account string) api.PageAction {
		return api.PageAction{Action: "remove", Values: map[string]string{"account": account}}
	}

	It("is absent without a gateway", func(ctx context.Context) {
		Expect(StartAgent(ctx, OptionsWith()).Pages()).NotTo(ContainElement(HaveField("ID", "connections")))
	})

	It("leads a person out of several accounts, and to nobody else's", func(ctx context.Context) {
		s := StartSite("agent")
		s.Connect(wire.PersonUser("agent", "key:ann"), "gmail")
		s.Connect(wire.PersonUser("agent", "key:ann"), "gmail")
		options := OptionsWith()
		options.HomeDir = s.HomeOf("agent")
		team := StartTeam(ctx, options)
		ann, bob := team.Member("ann"), team.Member("bob")
		Expect(ann.Say(ctx, sendMail)).To(ContainSubstring("remove all but one, on the page Connections"))
		Expect(ann.Page(ctx, "connections")).To(hasSection("2 accounts are connected"))
		Expect(bob.Page(ctx, "connections")).NotTo(hasSection("accounts are connected"))
		Expect(bob.ActOnPage(ctx, "connections", removal("ca_0"))).Error().
			To(MatchError(ContainSubstring("not among yours")))
		Expect(ann.ActOnPage(ctx, "connections", removal("ca_0"))).To(hasSection("Connected on 1 January 2026"))
		Expect(ann.Say(ctx, sendMail)).To(Equal(`{"execution":1}`))

		s.Down.Store(true)
		Expect(ann.Page(ctx, "connections")).To(hasSection("cannot be shown"))
		Expect(ann.ActOnPage(ctx, "connections", removal("ca_1"))).Error().
			To(MatchError(ContainSubstring("not confirmed")))
	})
})

var _ = Describe("Consents at the links of two waits", func() {
	It("make one account", func(ctx context.Context) {
		options := OptionsWith()
		options.HomeDir = StartSite().HomeOf("ann")
		a := StartAgent(ctx, options)
		question, done := a.RunUntilQuestion(ctx, gmailTools)
		earlier := a.AnswerWith(ctx, question, api.ActionConnect).URL
		a.AnswerWith(ctx, question, api.ActionCancel)
		<-done
		a.SessionID = Must(a.CreateSession(ctx, api.SessionSettings{})).ID
		question, done = a.RunUntilQuestion(ctx, gmailTools+sendMail)
		later := a.AnswerWith(ctx, question, api.ActionConnect).URL

		response := Must(http.DefaultClient.Do(Must(http.NewRequestWithContext(ctx, http.MethodPost, earlier, nil))))
		defer response.Body.Close()
		Expect(response).To(HaveHTTPStatus(http.StatusNotFound))
		consent(ctx, later)
		Expect((<-done).Text).To(HaveSuffix(`{"execution":1}`))
	})
})
