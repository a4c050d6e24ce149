//go:build compat

package compat_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/report"
)

// stored is a site on a copy of what [writeData] left. Its checks hold whichever version wrote and whichever reads.
type stored struct {
	*site
	record
	dir string
}

func restore(dir string) *stored {
	s := &stored{site: newSite(filepath.Join(dir, homeDir)), record: load[record](dir, recordFile), dir: dir}
	copyDir(s.volume, filepath.Join(dir, volumeDir))
	return s
}

func (s *stored) restoreGateway() { copyDir(s.gatewayData, filepath.Join(s.dir, gatewayDir)) }

// start runs both programs. The notes are tied to the gateway's address, which has another port in every run.
func (s *stored) start(ctx context.Context, version programs) {
	s.startGateway(ctx, version)
	path := filepath.Join(s.volume, "memory", "notes.json")
	notes := bytes.ReplaceAll(must(os.ReadFile(path)), []byte(s.GatewayURL), []byte(s.gateway.API))
	Expect(os.WriteFile(path, notes, 0o600)).To(Succeed())
	s.startHarness(ctx, version)
}

func (s *stored) lastModelRequest() string {
	requests := s.model.Requests()
	return requests[len(requests)-1]
}

func (s *stored) readNote(ctx context.Context, name string) string {
	return s.say(ctx, s.newSession(ctx, "notes"), fmt.Sprintf(`/call memory {"action": "read", "name": %q}`, name))
}

// gist is the part of an event that every version knows.
type gist struct {
	ID, Type, TurnID, ParentCallID, CallID, Tool, Text string
	IsError                                            bool
}

func (s *stored) expectTranscripts(ctx context.Context) {
	Expect(must(s.agent.Sessions(ctx, "")).Items).To(HaveLen(len(s.Sessions)))
	for title, written := range s.Sessions {
		read := s.recordSession(ctx, written.ID)
		Expect(read.Session).To(HaveKeyWithValue("title", title))
		Expect(len(read.Events)).To(BeNumerically(">=", len(written.Events)), title)
		Expect(recode[[]gist](read.Events[:len(written.Events)])).To(Equal(recode[[]gist](written.Events)), title)
	}
}

func (s *stored) expectToolsRemembered(ctx context.Context) {
	id := s.Sessions[withTools].ID
	Expect(must(s.agent.Session(ctx, id)).PlanMode).To(BeTrue())
	s.say(ctx, id, "Go on.")
	Expect(s.lastModelRequest()).To(And(ContainSubstring("workspace/locked/letter.txt"), ContainSubstring("Saved.")))
	Expect(s.say(ctx, id, `/call files_read {"path": "workspace/letter.txt"}`)).To(ContainSubstring("Dear reader"))
}

func (s *stored) expectApprovalsRemembered(ctx context.Context) {
	id := s.Sessions[withApprovals].ID
	Expect(s.eventsOfType(ctx, id, api.EventInteractionClosed)).To(HaveExactElements(
		HaveField("Interaction.Outcome", api.OutcomeAllowed), HaveField("Interaction.Outcome", api.OutcomeDenied)))
	s.say(ctx, id, "Go on.")
	Expect(s.lastModelRequest()).To(ContainSubstring("workspace/outbox/denied.txt"))
}

func (s *stored) expectSummaryInPlaceOfOldMessages(ctx context.Context) {
	id := s.Sessions[withCompaction].ID
	compactions := s.eventsOfType(ctx, id, api.EventCompacted)
	Expect(compactions).To(HaveLen(1))
	Expect(must(s.agent.Session(ctx, id)).Model).To(Equal("openai/small"))
	must(s.agent.UpdateSession(ctx, id, api.SessionSettings{Model: new("openai/large")})) // It needs no new summary.
	s.say(ctx, id, "Go on.")

	sent := recode[struct{ Messages []struct{ Content string } }](json.RawMessage(s.lastModelRequest())).Messages
	prompts := s.eventsOfType(ctx, id, api.EventTurnStarted)
	first, lastBeforeRestart := prompts[0].Text, prompts[len(prompts)-2].Text
	Expect(sent).To(ContainElement(HaveField("Content", ContainSubstring(compactions[0].Text))))
	Expect(sent).To(ContainElement(HaveField("Content", ContainSubstring(lastBeforeRestart))))
	Expect(sent).NotTo(ContainElement(HaveField("Content", "You said: "+first)))
}

func (s *stored) expectOpenTurnClosed(ctx context.Context) {
	id := s.Sessions[withOpenTurn].ID
	Expect(s.agent.Interactions(ctx)).To(BeEmpty())
	Expect(s.eventsOfType(ctx, id, api.EventInteractionClosed)).
		To(ConsistOf(HaveField("Interaction.Outcome", api.OutcomeInterrupted)))
	Expect(s.eventsOfType(ctx, id, api.EventToolResult)).To(ConsistOf(HaveField("IsError", true)))
	Expect(s.eventsOfType(ctx, id, api.EventTurnEnded)).To(ConsistOf(HaveField("Turn.State", api.TurnInterrupted)))
	s.say(ctx, id, "Go on.")
	Expect(filepath.Join(s.volume, unapprovedFile)).NotTo(BeAnExistingFile())
}

func (s *stored) expectNotes(ctx context.Context) {
	for name, note := range savedNotes {
		Expect(s.readNote(ctx, name)).To(Equal(note.Text))
		Expect(s.lastModelRequest()).To(ContainSubstring(note.Description))
	}
}

func (s *stored) expectCredential(ctx context.Context) {
	Expect(s.say(ctx, s.newSession(ctx, "key"), "/key")).To(Equal(s.KeyEnding))
}

func (s *stored) expectHome(ctx context.Context) {
	described := must(s.agent.Context(ctx))
	Expect(described.Model).To(Equal("openai/large"))
	Expect(described.Instructions).To(ContainSubstring("librarian"))
	Expect(described.Skills).To(ContainElement(HaveField("Name", "greet")))
	Expect(described.Plugins).To(ContainElements(
		And(HaveField("ID", "keeper"), HaveField("State", report.StateActive)),
		And(HaveField("ID", "audit-jsonl"), HaveField("State", report.StateActive), HaveField("Required", false)),
		And(HaveField("ID", "demo-tool"), HaveField("State", report.StateDisabled))))

	id := s.newSession(ctx, "rules")
	for path, allowed := range map[string]bool{"new.txt": true, "locked/new.txt": false, "outbox/new.txt": false} {
		s.say(ctx, id, writeCall("workspace/"+path))
		_, err := os.Stat(filepath.Join(s.volume, "workspace", path))
		Expect(err == nil).To(Equal(allowed), path)
	}
}
