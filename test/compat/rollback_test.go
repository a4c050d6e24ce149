//go:build compat

package compat_test

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/compat/release"
)

func describeRollback(r release.Release) {
	Describe("after a rollback, its programs open", Label("rollback"), func() {
		It("what today's wrote", func(ctx context.Context) {
			dir := GinkgoT().TempDir()
			writeData(ctx, today, dir)
			s := restore(dir)
			s.template = filepath.Join(r.Fixtures(), homeDir) // A rollback brings back the old revision's home too.
			s.restoreGateway()
			s.start(ctx, programsOf(ctx, r))
			s.expectEverything(ctx)
		})

		It("a volume on which they spend, which today's then count once", func(ctx context.Context) {
			restore(r.Fixtures()).expectSpendCountedOnce(ctx, programsOf(ctx, r))
		})

		It("a volume with a search index, which today's then bring in line", func(ctx context.Context) {
			restore(r.Fixtures()).expectSearchInLine(ctx, programsOf(ctx, r))
		})

		It("their own data that today's have changed", func(ctx context.Context) {
			s := restore(r.Fixtures())
			s.restoreGateway()
			s.start(ctx, today)
			added := s.newSession(ctx, "added")
			s.say(ctx, added, "Good day.")
			s.Sessions["added"] = s.recordSession(ctx, added)
			deleted := s.newSession(ctx, "deleted")
			s.say(ctx, deleted, "Forget this.")
			Expect(s.agent.DeleteSession(ctx, deleted)).To(Succeed())
			stop(s.harness)
			stop(s.gateway)

			s.GatewayURL = s.gateway.API
			s.start(ctx, programsOf(ctx, r))
			s.expectEverything(ctx)
		})
	})
}

func (s *stored) expectEverything(ctx context.Context) {
	s.expectTranscripts(ctx)
	s.expectToolsRemembered(ctx)
	s.expectApprovalsRemembered(ctx)
	s.expectSummaryInPlaceOfOldMessages(ctx)
	s.expectOpenTurnClosed(ctx)
	s.expectNotes(ctx)
	s.expectCredential(ctx)
	Expect(s.memoryAtGateway(ctx).Notes).To(Equal(savedNotes))

	id := s.Sessions[withTools].ID
	Expect(s.agent.DeleteSession(ctx, id)).To(Succeed())
	Expect(s.agent.Session(ctx, id)).Error().To(HaveField("Code", api.CodeNotFound))
}
