//go:build compat

package compat_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/test/compat/breaks"
	"github.com/oharness/oharness-operator/test/compat/release"
)

func describeStoredData(r release.Release) {
	Describe("the data that it wrote", Label("data"), func() {
		var s *stored
		BeforeEach(func() { s = restore(r.Fixtures()) })

		DescribeTable("opens", func(ctx context.Context, expect func(*stored, context.Context)) {
			s.restoreGateway()
			s.start(ctx, today)
			expect(s, ctx)
		},
			Entry("with every transcript", (*stored).expectTranscripts),
			Entry("with every field of the API's replies", (*stored).expectSameReplies),
			Entry("with tool calls that the model still sees", (*stored).expectToolsRemembered),
			Entry("with its approvals", (*stored).expectApprovalsRemembered),
			Entry("with a summary in place of old messages", (*stored).expectSummaryInPlaceOfOldMessages),
			Entry("with the open turn closed and its call not run", (*stored).expectOpenTurnClosed),
			Entry("with its credential", (*stored).expectCredential),
			Entry("with the settings, plugins, rules and skills of its home", (*stored).expectHome),
			Entry("with audit lines that new ones follow", (*stored).expectAuditContinued),
		)

		It("has the notes on the volume, and sends them to a gateway that has none", func(ctx context.Context) {
			s.start(ctx, today)
			s.expectNotes(ctx)
			Eventually(ctx, s.memoryAtGateway).Should(HaveField("Notes", savedNotes))
		})

		It("has the notes at the gateway, for a harness with a new volume", func(ctx context.Context) {
			s.restoreGateway()
			s.volume = GinkgoT().TempDir()
			s.startGateway(ctx, today)
			Expect(s.memoryAtGateway(ctx).Notes).To(Equal(savedNotes))
			s.startHarness(ctx, today)
			Eventually(ctx, s.readNote).WithArguments("tea").Should(Equal(savedNotes["tea"].Text))
		})

		// A file without a lineage cannot tell a change from a restore, so the change may arrive as a conflict's copy.
		It("goes on syncing, and takes in a change from elsewhere", func(ctx context.Context) {
			s.restoreGateway()
			s.startGateway(ctx, today)
			memory := s.memoryAtGateway(ctx)
			memory.Notes["tea"] = wire.Note{Description: "What Ada drinks", Text: "Assam."}
			s.callGateway(ctx, wire.PathMemoryPut, wire.MemoryRequest{Revision: memory.Revision, Notes: memory.Notes})
			stop(s.gateway)

			s.start(ctx, today)
			memoryPage := func() []byte { return must(json.Marshal(s.get(ctx, "/v1/pages/memory"))) }
			Eventually(ctx, memoryPage).Should(ContainSubstring("Assam."))
			notes := s.memoryAtGateway(ctx).Notes
			Expect(notes).To(ContainElement(memory.Notes["tea"]))
			Expect(notes).To(HaveKeyWithValue("shelf", savedNotes["shelf"]))
			Expect(notes).NotTo(HaveKey(HavePrefix("shelf-conflict")))
		})
	})
}

func (s *stored) expectSameReplies(ctx context.Context) {
	for title, written := range s.Sessions {
		read := s.recordSession(ctx, written.ID)
		if title == withOpenTurn { // Closing the turn adds events, and changes the session.
			read.Events = read.Events[:len(written.Events)]
			read.Session = written.Session
		}
		Expect(breaks.InJSON(recode[any](written), recode[any](read))).To(BeEmpty(), title)
	}
}

func (s *stored) expectAuditContinued(ctx context.Context) {
	released := must(os.ReadFile(s.auditFile()))
	var events []plugin.AuditEvent
	for line := range bytes.Lines(released) {
		event := recode[plugin.AuditEvent](json.RawMessage(line))
		Expect(breaks.InJSON(recode[any](json.RawMessage(line)), recode[any](event))).To(BeEmpty())
		events = append(events, event)
	}
	Expect(events).To(ContainElements(
		And(HaveField("Source", "person"), HaveField("Principal", ContainSubstring(person))),
		And(HaveField("Decision", "deny"), HaveField("Rule", "files_write(workspace/locked/*)")),
		And(HaveField("Type", plugin.AuditToolExecution), HaveField("Outcome", "ok"))))

	s.say(ctx, s.newSession(ctx, "audit"), writeCall("workspace/audited.txt"))
	stop(s.harness)
	added, kept := bytes.CutPrefix(must(os.ReadFile(s.auditFile())), released)
	Expect(kept).To(BeTrue())
	Expect(string(added)).To(ContainSubstring("workspace/audited.txt"))
}
