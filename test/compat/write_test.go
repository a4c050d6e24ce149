//go:build compat

package compat_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/api"
)

// What [writeData] leaves in a directory.
const (
	homeDir    = "home"
	volumeDir  = "volume"
	gatewayDir = "gateway"
	recordFile = "record.yaml"
)

// The titles of the sessions.
const (
	withTools      = "tools"
	withApprovals  = "approvals"
	withCompaction = "compaction"
	withOpenTurn   = "open turn"
)

const unapprovedFile = "workspace/outbox/unapproved.txt"

var savedNotes = wire.Notes{
	"tea":   {Description: "What Ada drinks", Text: "Sencha, 緑茶, without sugar."},
	"shelf": {Description: "Where the atlases are", Text: "Third floor.\nAsk for the key."},
}

// record is what the programs that wrote the data said of it.
type record struct {
	Sessions map[string]recordedSession `json:"sessions"`
	// KeyEnding is how the key ended that the model was sent.
	KeyEnding string `json:"keyEnding"`
	// GatewayURL is the address to which the notes are tied.
	GatewayURL string `json:"gatewayURL"`
}

type recordedSession struct {
	ID      string         `json:"id"`
	Session map[string]any `json:"session"`
	Events  []any          `json:"events"`
}

// writeData has the programs of one version store something of every kind, and leaves it in dir as a crash would.
func writeData(ctx context.Context, version programs, dir string) {
	s := newSite(homeTemplate)
	s.startGateway(ctx, version)
	s.startHarness(ctx, version)
	written := record{Sessions: map[string]recordedSession{}, GatewayURL: s.gateway.API}
	tools := s.useTools(ctx)
	written.KeyEnding = s.say(ctx, tools, "/key")
	must(s.agent.UpdateSession(ctx, tools, api.SessionSettings{PlanMode: new(true)}))
	written.Sessions[withTools] = s.recordSession(ctx, tools)
	deleted := s.newSession(ctx, "deleted")
	s.say(ctx, deleted, strings.Repeat("Forget this. ", 500))
	written.Sessions[withApprovals] = s.recordSession(ctx, s.answerQuestions(ctx))
	written.Sessions[withCompaction] = s.recordSession(ctx, s.fillWindow(ctx))
	Expect(s.agent.DeleteSession(ctx, deleted)).To(Succeed())
	stop(s.harness) // This flushes the notes and the audit lines.
	Expect(s.memoryAtGateway(ctx).Notes).To(Equal(savedNotes))

	s.startHarness(ctx, version)
	written.Sessions[withOpenTurn] = s.recordSession(ctx, s.leaveQuestionOpen(ctx))
	s.harness.Kill()
	stop(s.gateway)

	copyDir(filepath.Join(dir, homeDir), s.template)
	copyDir(filepath.Join(dir, volumeDir), s.volume)
	copyDir(filepath.Join(dir, gatewayDir), s.gatewayData)
	save(written, dir, recordFile)
}

func (s *site) recordSession(ctx context.Context, id string) recordedSession {
	GinkgoHelper()
	page := s.get(ctx, "/v1/sessions/"+id+"/events?limit=500")
	Expect(page).NotTo(HaveKey("next"))
	return recordedSession{ID: id, Session: s.get(ctx, "/v1/sessions/"+id), Events: recode[[]any](page["items"])}
}

func writeCall(path string) string {
	return fmt.Sprintf(`/call files_write {"path": %q, "content": "Dear reader"}`, path)
}

func (s *site) useTools(ctx context.Context) string {
	id := s.newSession(ctx, withTools)
	for name, note := range savedNotes {
		const call = `/call memory {"action": "save", "name": %q, "description": %q, "text": %q}`
		s.say(ctx, id, fmt.Sprintf(call, name, note.Description, note.Text))
	}
	reply := s.say(ctx, id, strings.Join([]string{
		writeCall("workspace/letter.txt"),
		writeCall("workspace/locked/letter.txt"),
		`/call task {"prompt": "/call files_read {\"path\": \"workspace/letter.txt\"}"}`,
	}, "\n"))
	Expect(reply).To(ContainSubstring("Dear reader"))
	return id
}

func (s *site) answerQuestions(ctx context.Context) string {
	id := s.newSession(ctx, withApprovals)
	script := writeCall("workspace/outbox/allowed.txt") + "\n" + writeCall("workspace/outbox/denied.txt")
	answers := []api.Action{api.ActionAllow, api.ActionDeny}
	for event, err := range s.agent.Stream(ctx, id, api.TurnRequest{Text: script, Interactive: true}) {
		Expect(err).NotTo(HaveOccurred())
		if event.Type == api.EventInteractionOpened {
			must(s.agent.Answer(ctx, event.Interaction.ID, answers[0]))
			answers = answers[1:]
		}
	}
	Expect(answers).To(BeEmpty())
	return id
}

// fillWindow talks to a small model until the conversation is compacted.
func (s *site) fillWindow(ctx context.Context) string {
	settings := api.SessionSettings{Title: new(withCompaction), Model: new("openai/small")}
	id := must(s.agent.CreateSession(ctx, settings)).ID
	for chapter := 1; len(s.eventsOfType(ctx, id, api.EventCompacted)) == 0; chapter++ {
		Expect(chapter).To(BeNumerically("<", 20), "the conversation was never compacted")
		s.say(ctx, id, fmt.Sprintf("Chapter %d. %s", chapter, strings.Repeat("Words. ", 100)))
	}
	return id
}

func (s *site) leaveQuestionOpen(ctx context.Context) string {
	id := s.newSession(ctx, withOpenTurn)
	turn := api.TurnRequest{Text: writeCall(unapprovedFile), Interactive: true}
	for event, err := range s.agent.Stream(ctx, id, turn) {
		Expect(err).NotTo(HaveOccurred())
		if event.Type == api.EventInteractionOpened {
			break
		}
	}
	Expect(s.agent.Interactions(ctx)).To(HaveLen(1))
	Eventually(os.ReadFile).WithArguments(s.auditFile()).Should(ContainSubstring(unapprovedFile))
	return id
}

func (s *site) eventsOfType(ctx context.Context, sessionID string, kind api.EventType) (events []api.Event) {
	GinkgoHelper()
	for _, event := range recode[[]api.Event](s.recordSession(ctx, sessionID).Events) {
		if event.Type == kind {
			events = append(events, event)
		}
	}
	return events
}
