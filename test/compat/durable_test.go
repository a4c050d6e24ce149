//go:build compat

package compat_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/compat/release"
	"github.com/oharness/oharness-operator/test/testbed"
)

// The sessions of [site.leaveDurableTurns], by what their first turn does. Each has a second turn in its queue.
const (
	waiting  = "waiting"
	answered = "answered"
	paused   = "paused"
	queued   = "queued"
	// doomed waits too, and the release deletes it.
	doomed = "doomed"
)

func describeDurableRollback(r release.Release) {
	It("a session with mended answers goes on after a rollback to it", Label("rollback"), func(ctx context.Context) {
		s := newSite(filepath.Join(r.Fixtures(), homeDir))
		s.startGateway(ctx, today)
		s.startHarness(ctx, today)
		id := s.newSession(ctx, "mended")
		request := api.TurnRequest{Text: `{"a": 1}`, OutputSchema: `{"required": ["b"]}`}
		Expect(s.agent.Run(ctx, id, request)).To(HaveField("Error.Code", api.CodeInvalidOutput))
		request.Text = `{"b": 1}`
		Expect(s.agent.Run(ctx, id, request)).To(HaveField("Output", api.JSON(`{"b":1}`)))
		stop(s.harness)

		s.startHarness(ctx, programsOf(ctx, r))
		Expect(s.agent.Run(ctx, id, api.TurnRequest{Text: "Hello"})).To(HaveField("Text", "You said: Hello"))
		Expect(s.model.Refusals()).To(BeEmpty())
	})

	It("a session with attachments goes on after a rollback to it", Label("rollback"), func(ctx context.Context) {
		s := newSite(filepath.Join(r.Fixtures(), homeDir))
		s.startGateway(ctx, today)
		s.startHarness(ctx, today)
		id := s.newSession(ctx, "attached")
		files := api.Attachments{{Name: "a.png", Data: testbed.PNG(3, 2)}, {Name: "a.txt", Data: []byte("Notes")}}
		Expect(s.agent.Run(ctx, id, api.TurnRequest{Attachments: &files})).To(HaveField("Text", HaveSuffix("[3x2]")))
		stop(s.harness)

		s.startHarness(ctx, programsOf(ctx, r))
		Expect(s.say(ctx, id, "Hello")).To(Equal("You said: Hello"))
		Expect(s.model.Refusals()).To(BeEmpty())
		Expect(s.agent.DeleteSession(ctx, id)).To(Succeed())
	})

	It("durable turns run at most once across a rollback to it and an upgrade", Label("rollback"),
		func(ctx context.Context) {
			if slices.ContainsFunc(load[routes](r.Fixtures(), routesFile)["harness"], isDurableTurnRoute) {
				Skip("this release resumes durable turns itself")
			}
			s := newSite(filepath.Join(r.Fixtures(), homeDir))
			s.startGateway(ctx, today)
			s.startHarness(ctx, today)
			questions := s.leaveDurableTurns(ctx)
			Expect(s.takeFiles()).To(ConsistOf("before-pause"))

			s.startHarness(ctx, programsOf(ctx, r))
			questions = append(questions, s.workAfterRollback(ctx))
			s.harness.Kill()
			Expect(s.takeFiles()).To(ConsistOf("posted-"+paused, "posted-"+queued))

			s.startHarness(ctx, today)
			s.expectDurableTurnsSettled(ctx)
			Expect(s.agent.Interactions(ctx)).To(BeEmpty())
			for _, question := range questions {
				Expect(s.agent.Answer(ctx, question.ID, api.ActionAllow)).Error().
					To(HaveField("Code", api.CodeNotPending))
			}
			Expect(s.agent.Session(ctx, doomed)).Error().To(HaveField("Code", api.CodeNotFound))
			must(s.agent.EnsureSession(ctx, doomed, api.SessionSettings{}))
			Expect(s.agent.Turns(ctx, doomed, "")).To(HaveField("Items", BeEmpty()))
			stop(s.harness)
			Expect(s.takeFiles()).To(ConsistOf("first-"+queued,
				"second-"+waiting, "second-"+answered, "second-"+paused, "second-"+queued))
			Expect(s.model.Refusals()).To(BeEmpty())
		}, SpecTimeout(15*time.Minute))
}

func isDurableTurnRoute(route string) bool {
	return strings.HasPrefix(route, "PUT ") && strings.Contains(route, "/turns/")
}

// durableRequest returns the request of the turn "first" or "second" of a session.
func durableRequest(sessionID, turnID string) api.TurnRequest {
	text := writeCall("workspace/" + turnID + "-" + sessionID)
	switch {
	case turnID == "second" || sessionID == queued:
	case sessionID == paused:
		text = writeCall("workspace/before-pause") + "\n" + writeCall("workspace/after-pause")
	default:
		text = writeCall("workspace/outbox/" + sessionID)
	}
	return api.TurnRequest{Text: text, Interactive: true}
}

func (s *site) submitBoth(ctx context.Context, sessionID string) {
	GinkgoHelper()
	must(s.agent.EnsureSession(ctx, sessionID, api.SessionSettings{}))
	must(s.agent.Submit(ctx, sessionID, "first", durableRequest(sessionID, "first")))
	Expect(s.agent.Submit(ctx, sessionID, "second", durableRequest(sessionID, "second"))).
		To(HaveField("State", api.TurnQueued))
}

// leaveDurableTurns hands over a turn in each state, and returns the questions that were asked.
func (s *site) leaveDurableTurns(ctx context.Context) []api.Interaction {
	for _, id := range []string{answered, waiting, doomed} {
		s.submitBoth(ctx, id)
		Expect(s.agent.WaitTurn(ctx, id, "first")).To(HaveField("State", api.TurnWaiting))
	}
	questions := must(s.agent.Interactions(ctx))
	Expect(questions).To(HaveExactElements(
		HaveField("SessionID", answered), HaveField("SessionID", waiting), HaveField("SessionID", doomed)))

	var requests atomic.Int32
	held, release := context.WithCancel(ctx)
	defer release()
	s.beforeModel = func(*http.Request) {
		if requests.Add(1) == 2 {
			<-held.Done()
		}
	}
	s.submitBoth(ctx, paused)
	Eventually(ctx, requests.Load).Should(BeEquivalentTo(2))
	Expect(s.harness.Process.Signal(syscall.SIGTERM)).To(Succeed())
	Eventually(ctx, func() error {
		_, err := s.agent.Run(ctx, paused, api.TurnRequest{Text: "Hello."})
		return err
	}).Should(HaveField("Code", api.CodeShuttingDown))
	s.submitBoth(ctx, queued)
	must(s.agent.Answer(ctx, questions[0].ID, api.ActionAllow))
	release()
	Expect(s.harness.ExitCode()).To(BeZero())
	return questions
}

// workAfterRollback uses the sessions as a client of the release would, and leaves a question open in one.
func (s *site) workAfterRollback(ctx context.Context) (open api.Interaction) {
	Expect(s.agent.Interactions(ctx)).To(BeEmpty())
	Expect(s.eventsOfType(ctx, paused, api.EventTurnPaused)).To(HaveLen(1))
	for _, id := range []string{paused, queued} {
		s.say(ctx, id, writeCall("workspace/posted-"+id))
	}
	Expect(s.agent.DeleteSession(ctx, doomed)).To(Succeed())
	turn := api.TurnRequest{Text: writeCall(unapprovedFile), Interactive: true}
	for event, err := range s.agent.Stream(ctx, answered, turn) {
		Expect(err).NotTo(HaveOccurred())
		if event.Type == api.EventInteractionOpened {
			open = *event.Interaction
			break
		}
	}
	Expect(open.ID).NotTo(BeEmpty())
	return open
}

// expectDurableTurnsSettled expects that the release has ended the turns that had started, and that the queued ones
// run now.
func (s *site) expectDurableTurnsSettled(ctx context.Context) {
	posted := HavePrefix("turn_")
	for id, order := range map[string][]any{
		waiting:  {"first", "second"},
		answered: {"first", posted, "second"},
		paused:   {"first", posted, "second"},
		queued:   {posted, "first", "second"},
	} {
		Expect(s.agent.WaitTurn(ctx, id, "second")).To(HaveField("State", api.TurnCompleted), id)
		state := api.TurnInterrupted
		if id == queued {
			state = api.TurnCompleted
		}
		Expect(s.agent.Submit(ctx, id, "first", durableRequest(id, "first"))).To(HaveField("State", state), id)
		Expect(s.agent.Session(ctx, id)).To(HaveField("Busy", false), id)
		Expect(s.agent.Turns(ctx, id, "")).To(HaveField("Items", HaveLen(len(order))), id)
		for _, kind := range []api.EventType{api.EventTurnStarted, api.EventTurnEnded} {
			var turnIDs []string
			for _, event := range s.eventsOfType(ctx, id, kind) {
				turnIDs = append(turnIDs, event.TurnID)
			}
			Expect(turnIDs).To(HaveExactElements(order...), "%s in %s", kind, id)
		}
	}
}

// takeFiles removes what the tools have written and returns the names, so that a call which runs again shows again.
func (s *site) takeFiles() (names []string) {
	GinkgoHelper()
	Expect(filepath.WalkDir(filepath.Join(s.volume, "workspace"), func(path string, file os.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		names = append(names, file.Name())
		return os.Remove(path)
	})).To(Succeed())
	return names
}
