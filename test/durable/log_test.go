package durable_test

import (
	"encoding/json"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
)

// tally counts what a run has met.
type tally map[string]int

// checkLog holds a session's log against what its user sent and was told, and against what the tools saw.
func (u *user) checkLog(events []api.Event, seen tally) {
	runs := u.agent.toolRuns()
	for _, turn := range u.turns {
		end := slices.IndexFunc(events, func(event api.Event) bool { return event.Type == api.EventTurnEnded })
		Expect(end).To(BeNumerically(">", 0), "turn %s has an end", turn.id)
		log := turnLog{events: events[:end+1], runs: runs, answers: u.answers, seen: seen}
		events = events[end+1:]
		log.checkOutcome(turn)
		log.checkCalls(turn)
		log.countRecoveries()
	}
	Expect(events).To(BeEmpty(), "nothing follows the last turn")
}

// turnLog has the events from the end of one turn to the end of the next.
type turnLog struct {
	events  []api.Event
	runs    map[string]int
	answers map[string]api.Action
	seen    tally
}

func (l turnLog) checkOutcome(turn *sentTurn) {
	Expect(l.events).To(HaveEach(HaveField("TurnID", turn.id)), "turns run in order, and one at a time")
	Expect(ofType(l.events, api.EventTurnStarted)).To(Equal(l.events[:1]), "the prompt is entered once")
	Expect(l.events[0].Text).To(Equal(turn.request.Text))
	Expect(*l.events[len(l.events)-1].Turn).To(Equal(turn.outcome))
	l.seen[string(turn.outcome.State)+" turns"]++
	if turn.outcome.State == api.TurnCompleted {
		return
	}
	Expect(turn.outcome).To(haveState(api.TurnInterrupted))
	var types strings.Builder
	for _, event := range l.events {
		types.WriteString(string(event.Type) + " ")
	}
	Expect(types.String()).To(MatchRegexp(`(turn_resumed ){3}(tool_result )*turn_ended $`),
		"a turn is given up only after three resumes without progress")
}

func (l turnLog) checkCalls(turn *sentTurn) {
	var keys []string
	calls := 0
	for _, message := range ofType(l.events, api.EventMessage) {
		for _, made := range message.Calls {
			calls++
			results := l.ofCall(api.EventToolResult, made.ID)
			Expect(results).To(HaveLen(1), "results of %s %s", made.Tool, made.Input)
			if made.Tool == "task" {
				Expect(results[0].IsError && turn.outcome.State == api.TurnCompleted).To(BeFalse(), results[0].Text)
				continue
			}
			var input struct{ Key string }
			Expect(json.Unmarshal(made.Input, &input)).To(Succeed())
			keys = append(keys, input.Key)
			if made.Tool == readTool {
				l.checkRead(input.Key, results[0], turn.outcome.State)
			} else {
				l.checkSideEffect(input.Key, results[0], turn.outcome.State)
			}
		}
	}
	Expect(ofType(l.events, api.EventToolResult)).To(HaveLen(calls))
	if turn.outcome.State == api.TurnCompleted {
		Expect(keys).To(Equal(turn.keys), "the script is played once")
	}
}

func (l turnLog) checkRead(key string, result api.Event, state api.TurnState) {
	if state == api.TurnCompleted {
		Expect(result.Text).To(HavePrefix("done " + key))
	}
	if l.runs[key] > 1 {
		l.seen["reads run again"]++
	}
}

func (l turnLog) checkSideEffect(key string, result api.Event, state api.TurnState) {
	runs := l.runs[key]
	Expect(runs).To(BeNumerically("<=", 1), "runs of the side effect %s", key)
	if runs == 1 {
		l.seen["side effects"]++
	}
	allowed := result.Tool != publishTool || l.checkApproval(result.CallID)
	switch {
	case !allowed || state == api.TurnInterrupted && strings.HasPrefix(result.Text, "Not run"):
		Expect(result.Text).To(HavePrefix("Not run"))
		Expect(runs).To(BeZero(), "runs of the refused side effect %s", key)
	case result.IsError:
		Expect(result.Text).To(HavePrefix("Outcome unknown"))
		Expect(l.ofCall(api.EventToolStarted, result.CallID)).To(HaveLen(1))
		l.seen["side effects of unknown outcome"]++
	default:
		Expect(result.Text).To(Equal("done " + key))
		Expect(runs).To(Equal(1), "runs of the side effect %s", key)
	}
}

// checkApproval reports whether the user allowed a call. A turn that was given up may not have asked.
func (l turnLog) checkApproval(callID string) (allowed bool) {
	opened, closed := l.ofCall(api.EventInteractionOpened, callID), l.ofCall(api.EventInteractionClosed, callID)
	if len(opened) == 0 && l.events[len(l.events)-1].Turn.State == api.TurnInterrupted {
		return false
	}
	Expect(opened).To(HaveLen(1), "a question is asked once")
	id := opened[0].Interaction.ID
	Expect(l.answers).To(HaveKey(id))
	outcome := api.OutcomeDenied
	if l.answers[id] == api.ActionAllow {
		outcome = api.OutcomeAllowed
	}
	Expect(closed).To(ConsistOf(And(HaveField("Interaction.ID", id), HaveField("Interaction.Outcome", outcome))))
	l.seen["approvals "+string(outcome)]++
	return outcome == api.OutcomeAllowed
}

func (l turnLog) ofCall(kind api.EventType, callID string) []api.Event {
	return slices.DeleteFunc(ofType(l.events, kind), func(event api.Event) bool {
		if event.Interaction != nil {
			return event.Interaction.CallID != callID
		}
		return event.CallID != callID
	})
}

// countRecoveries leaves out the resumes that follow an answer.
func (l turnLog) countRecoveries() {
	for i, event := range l.events[1:] {
		before := l.events[i]
		switch {
		case event.Type == api.EventCompacted:
			l.seen["compactions"]++
			if event.ParentCallID != "" {
				l.seen["compactions in subagents"]++
			}
		case event.Type == api.EventTurnResumed && before.Type != api.EventInteractionClosed:
			l.seen["resumes"]++
			if before.ParentCallID != "" {
				l.seen["subagents resumed"]++
			}
		}
	}
}
