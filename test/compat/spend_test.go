//go:build compat

package compat_test

import (
	"context"

	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
)

// countedTokens returns all the tokens that today's harness has in its usage.
func (s *site) countedTokens(ctx context.Context) (tokens int64) {
	for _, row := range must(s.agent.Usage(ctx, api.UsageQuery{From: "2000-01-01"}, "")).Items {
		tokens += row.Usage.InputTokens + row.Usage.OutputTokens
	}
	return tokens
}

// expectSpendCountedOnce has the versions take turns in one session.
func (s *stored) expectSpendCountedOnce(ctx context.Context, released programs) {
	s.restoreGateway()
	s.start(ctx, today)
	tokens := s.countedTokens(ctx)
	Expect(tokens).To(BeNumerically(">", 0), "what was spent before the upgrade")
	session := s.newSession(ctx, "spend")
	for _, next := range []programs{released, today, released, today, today} {
		usage := must(s.agent.Run(ctx, session, api.TurnRequest{Text: "Good day."})).Usage
		Expect(usage.InputTokens).To(BeNumerically(">", 0))
		tokens += usage.InputTokens + usage.OutputTokens
		stop(s.harness)
		s.startHarness(ctx, next)
	}
	Expect(s.countedTokens(ctx)).To(Equal(tokens))
}
