package connectorcloud_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/api"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("The connected apps of a team", func() {
	startTeamAt := func(ctx context.Context, s *Site) Team {
		s.Connect("agent", "gmail")
		options := OptionsWith()
		options.HomeDir = s.HomeOf("agent")
		return StartTeam(ctx, options)
	}

	It("are each caller's own, also while two wait for the same app", func(ctx context.Context) {
		s := StartSite("agent")
		team := startTeamAt(ctx, s)
		ann, other := team.Member("ann"), team.Member("Ann")
		annsQuestion, annsTurn := ann.RunUntilQuestion(ctx, gmailTools+sendMail)
		othersQuestion, othersTurn := other.RunUntilQuestion(ctx, gmailTools)
		link := Must(ann.Answer(ctx, annsQuestion.ID, api.ActionConnect)).URL
		Expect(Must(other.Answer(ctx, othersQuestion.ID, api.ActionConnect)).URL).NotTo(Equal(link))

		consent(ctx, link)
		Expect((<-annsTurn).Text).To(HaveSuffix(`{"execution":1}`))
		Must(other.Answer(ctx, othersQuestion.ID, api.ActionCancel))
		Expect((<-othersTurn).Text).To(ContainSubstring("gmail is not connected"))
		Expect(other.Say(ctx, sendMail)).To(ContainSubstring("gmail is not connected"))
		Expect(team.TokenHolder().Say(ctx, sendMail)).To(Equal(`{"execution":2}`))
		Expect(s.State().Executions).To(HaveExactElements(
			HaveField("User", wire.PersonUser("agent", "key:ann")), HaveField("User", "agent")))
	})

	It("are the token's alone at a gateway without --allow-subject", func(ctx context.Context) {
		s := StartSite()
		team := startTeamAt(ctx, s)
		Expect(team.Member("ann").Say(ctx, sendMail)).To(ContainSubstring("--allow-subject"))
		Expect(s.State().Executions).To(BeEmpty())
		Expect(team.TokenHolder().Say(ctx, sendMail)).To(Equal(`{"execution":1}`))
	})
})
