//go:build compat

package compat_test

import (
	"context"
	"path/filepath"

	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
)

// expectSearchInLine has the released harness write, rename and delete behind the back of the index.
func (s *stored) expectSearchInLine(ctx context.Context, released programs) {
	found := func(text string) []api.Session { return must(s.agent.SearchSessions(ctx, text, "")).Items }
	switchTo := func(next programs) {
		stop(s.harness)
		s.startHarness(ctx, next)
	}
	s.restoreGateway()
	s.start(ctx, today)
	session := s.newSession(ctx, "xylophone")
	Expect(found("xylophone")).To(HaveLen(1))

	switchTo(released)
	s.say(ctx, session, "zeppelin")
	must(s.agent.UpdateSession(ctx, session, api.SessionSettings{Title: new("quagga")}))
	switchTo(today)
	Expect(found("zeppelin quagga")).To(ConsistOf(HaveField("ID", session)))
	Expect(found("xylophone")).To(BeEmpty())
	index := filepath.Join(s.volume, "search.db")
	Expect(index).To(BeARegularFile())

	switchTo(released)
	Expect(s.agent.DeleteSession(ctx, session)).To(Succeed())
	switchTo(today)
	Expect(index).NotTo(BeAnExistingFile())
	Expect(found("zeppelin")).To(BeEmpty())
}
