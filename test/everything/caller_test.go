package everything_test

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/test/binary"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = Describe("A module of a team's harness", func() {
	It("is called as the session's owner, whoever approves, and as whoever opens its page", func(ctx context.Context) {
		path := Must(binary.Build(ctx, "test/everything/witness-module", GinkgoT().TempDir()))
		options := OptionsWith(ModuleEntry("witness", path, ""))
		options.Settings.Permissions.Mode = config.ModeDefault
		team := StartTeam(ctx, options)
		ann, bob := team.Member("ann"), team.Member("bob")

		question, done := ann.RunUntilQuestion(ctx, "/call connect {}")
		Must(team.TokenHolder().Answer(ctx, question.ID, api.ActionAllow))
		Eventually(ann.Interactions).WithArguments(ctx).
			Should(ContainElement(HaveField("Kind", api.KindConnect), &question))
		Must(ann.Answer(ctx, question.ID, api.ActionConnect))
		Expect((<-done).State).To(Equal(api.TurnCompleted))
		Must(bob.ActOnPage(ctx, "seen", api.PageAction{Action: "any"}))

		Eventually(func() []string {
			seen := strings.Split(Must(bob.Page(ctx, "seen")).View.Sections[0].Text, "\n")
			slices.Sort(seen)
			return slices.Compact(seen)
		}).Should(ConsistOf(
			"sessionStart as key:ann", "turnStart as key:ann", "prompt as key:ann", "beforeTool as key:ann",
			"tool as key:ann", "link as key:ann", "wait as key:ann", "afterTool as key:ann", "turnEnd as key:ann",
			"audit of key:ann for key:ann as nobody", "audit of token for key:ann as nobody",
			"act as key:bob", "read as key:bob"))
	})
})
