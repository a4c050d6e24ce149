//go:build e2e

package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// deployDurable serves an agent whose key can be rotated, and whose client outwaits a restart. A post needs an
// approval, unless its channel starts with "busy".
func deployDurable(name string) *agent {
	GinkgoHelper()
	setKey(name, "key-0000")
	entries := "{id: demo-connector}, {id: audit-jsonl}, {id: model-anthropic, configSecretRef: {name: " + name + "}}"
	a := deploy(name, entries, `model: anthropic/fake, permissions: {allow: ["demo_connector_post(busy*)"]}`)
	a.RetryFor = 2 * time.Minute
	return a
}

func setKey(name, key string) {
	GinkgoHelper()
	secret(name, `baseURL: "`+outside+`/model/", apiKey: `+key)
}

// rotateKey returns once the model has seen the new key.
func (a *agent) rotateKey(number int) {
	GinkgoHelper()
	suffix := fmt.Sprintf("%04d", number)
	a.replace(func() { setKey(a.name, "key-"+suffix) })
	must(a.EnsureSession(bg, "keys", api.SessionSettings{}))
	must(a.Submit(bg, "keys", suffix, api.TurnRequest{Text: "/key"}))
	Expect(a.WaitTurn(bg, "keys", suffix)).To(HaveField("Text", suffix))
}

// postPrompt takes a slow model call, a tool with a side effect, and another model call.
func postPrompt(channel string) string {
	return "/sleep 1s\n" + `/call demo_connector_post {"channel": "` + channel + `", "text": "Hello"}`
}

func havePosted(channel string) OmegaMatcher {
	return And(HaveField("State", api.TurnCompleted),
		HaveField("Text", MatchRegexp(`^Posted message \d+ to %s\.$`, channel)))
}

// busySession always has one durable turn running and one queued. Each posts to the channel that its id names.
type busySession struct {
	id      string
	turnIDs []string
}

func (s *busySession) run(ctx context.Context, a *agent, stop <-chan struct{}) error {
	if _, err := a.EnsureSession(ctx, s.id, api.SessionSettings{}); err != nil {
		return err
	}
	if err := s.submit(ctx, a); err != nil {
		return err
	}
	for next := 0; next < len(s.turnIDs); next++ {
		select {
		case <-stop:
		default:
			if err := s.submit(ctx, a); err != nil {
				return err
			}
		}
		if _, err := a.WaitTurn(ctx, s.id, s.turnIDs[next]); err != nil {
			return err
		}
	}
	return nil
}

func (s *busySession) submit(ctx context.Context, a *agent) error {
	id := fmt.Sprintf("%s-%d", s.id, len(s.turnIDs))
	s.turnIDs = append(s.turnIDs, id)
	_, err := a.Submit(ctx, s.id, id, api.TurnRequest{Text: postPrompt(id)})
	return err
}

// whileBusy keeps that many sessions busy during work, and returns them once all their turns have ended.
func (a *agent) whileBusy(count int, work func()) []busySession {
	GinkgoHelper()
	ctx, cancel := context.WithCancel(bg)
	var clients errgroup.Group
	defer func() {
		cancel()
		_ = clients.Wait() // Either it is checked below, or work has failed.
	}()
	stop := make(chan struct{})
	sessions := make([]busySession, count)
	for i := range sessions {
		sessions[i].id = fmt.Sprint("busy-", i)
		clients.Go(func() error { return sessions[i].run(ctx, a, stop) })
	}
	work()
	close(stop)
	defer time.AfterFunc(2*time.Minute, cancel).Stop()
	Expect(clients.Wait()).To(Succeed())
	return sessions
}

// eventsByType returns all of a session's stored events, each type in its order.
func (a *agent) eventsByType(session string) map[api.EventType][]api.Event {
	GinkgoHelper()
	events := map[api.EventType][]api.Event{}
	for page := (api.List[api.Event]{Next: "0"}); page.Next != ""; {
		page = must(a.History(bg, session, page.Next))
		for _, event := range page.Items {
			events[event.Type] = append(events[event.Type], event)
		}
	}
	return events
}

// expectPostedInOrder holds a session to exactly these turns, and returns how often one was handed over.
func (a *agent) expectPostedInOrder(session string, turnIDs []string) (handovers int) {
	GinkgoHelper()
	events := a.eventsByType(session)
	Expect(events[api.EventTurnStarted]).To(HaveLen(len(turnIDs)), session)
	Expect(events[api.EventTurnEnded]).To(HaveLen(len(turnIDs)), session)
	for i, id := range turnIDs {
		Expect(events[api.EventTurnStarted][i].Text).To(Equal(postPrompt(id)))
		Expect(events[api.EventTurnEnded][i].Turn).To(havePosted(id))
	}
	return len(events[api.EventTurnPaused])
}

// toolRuns counts the calls that each turn has executed, from the audit file.
func (a *agent) toolRuns() map[string]int {
	GinkgoHelper()
	_, file, _ := strings.Cut(a.onVolume("cat", "audit/events.jsonl"), "\n")
	return countToolRuns(file)
}

func countToolRuns(file string) map[string]int {
	GinkgoHelper()
	runs := map[string]int{}
	for line := range strings.Lines(file) {
		var event plugin.AuditEvent
		Expect(json.Unmarshal([]byte(line), &event)).To(Succeed())
		if event.Type == plugin.AuditToolExecution {
			runs[event.TurnID]++
		}
	}
	return runs
}

var _ = It("Durable turns of 16 busy sessions, and an open approval, outlive 2 key rotations and an eviction", func() {
	a := deployDurable("durable")
	DeferCleanup(func() { kubectl("delete ohar " + a.name) })
	must(a.EnsureSession(bg, "patient", api.SessionSettings{}))
	must(a.Submit(bg, "patient", "ops", api.TurnRequest{Text: postPrompt("ops"), Interactive: true}))
	must(a.Submit(bg, "patient", "busy-behind", api.TurnRequest{Text: postPrompt("busy-behind")}))
	Expect(a.WaitTurn(bg, "patient", "ops")).To(HaveField("State", api.TurnWaiting))
	questions := must(a.Interactions(bg))
	Expect(questions).To(HaveLen(1))

	sessions := a.whileBusy(16, func() {
		a.rotateKey(1)
		a.rotateKey(2)
		a.replace(a.evict)
	})

	Expect(a.Interactions(bg)).To(Equal(questions))
	Expect(a.Turn(bg, "patient", "busy-behind")).To(HaveField("State", api.TurnQueued))
	must(a.Answer(bg, questions[0].ID, api.ActionAllow))
	Expect(a.WaitTurn(bg, "patient", "busy-behind")).To(havePosted("busy-behind"))
	a.expectPostedInOrder("patient", []string{"ops", "busy-behind"})

	wantedRuns := map[string]int{"ops": 1, "busy-behind": 1}
	handovers := 0
	for _, session := range sessions {
		handovers += a.expectPostedInOrder(session.id, session.turnIDs)
		for _, id := range session.turnIDs {
			wantedRuns[id] = 1
		}
	}
	Expect(handovers).To(BeNumerically(">=", 3), "the pods were stopped in the middle of turns")
	Eventually(a.toolRuns).Should(Equal(wantedRuns))
	AddReportEntry("turns", fmt.Sprintf("%d, with %d handovers", len(wantedRuns), handovers))
})
