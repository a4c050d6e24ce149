package agent

import (
	"context"
	"slices"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const outcomeUnknown = "Outcome unknown: the harness stopped before this call's result was recorded. " +
	"It may or may not have run, and was not run again. Check before repeating it."

// progress is how far a turn has come, as its records tell. It is empty for a turn that has only just begun.
type progress struct {
	start, last store.Record
	steps       int
	usage       plugin.Usage
	cost        store.Cost
	// mends counts the answers that did not fit the turn's schema.
	mends        int
	refusedCalls int
	// worked leaves out the time that the turn waited, or had no process.
	worked   time.Duration
	working  bool
	timeline timeline
	// idleResumes counts the times that the turn was resumed since it last committed anything else.
	idleResumes int

	// unanswered are the calls without a result, in the order of the log.
	unanswered []pendingCall
	// questions are the records that opened those which are still open.
	questions []store.Record
	// ofSubagent has the records of each subagent, by the call that started it.
	ofSubagent map[string][]store.Record
	// callIDs has the ids of all calls of the turn, its subagents' too.
	callIDs map[string]bool
	// lostCalls counts how often a crash has taken the result of a call, by its tool and input.
	lostCalls map[string]int
}

func newProgress() *progress {
	return &progress{ofSubagent: map[string][]store.Record{}, callIDs: map[string]bool{}, lostCalls: map[string]int{}}
}

func progressOf(records []store.Record) *progress {
	p := newProgress()
	for _, record := range records {
		p.apply(record)
	}
	return p
}

// readProgress reads that of the session's open turn.
func (r *Runner) readProgress(ctx context.Context, session store.Session) (*progress, error) {
	records, err := r.Store.Records(ctx, session.Number, session.OpenSeq, session.LastSeq)
	return progressOf(records), err
}

func (p *progress) isResumed() bool { return p.start.Seq > 0 }

func (p *progress) apply(record store.Record) {
	p.countTime(record)
	p.timeline.apply(record)
	p.last = record
	p.cost = p.cost.Plus(record.Charges...)
	if record.Usage != nil {
		addUsage(&p.usage, *record.Usage)
	}
	if record.ParentCallID != "" {
		p.ofSubagent[record.ParentCallID] = append(p.ofSubagent[record.ParentCallID], record)
	}
	if record.Type == api.EventTurnResumed {
		p.idleResumes++
	} else {
		p.idleResumes = 0
	}
	switch record.Type {
	case api.EventTurnStarted:
		p.start = record
	case api.EventMessage:
		p.addCalls(record)
	case api.EventToolStarted:
		p.updateCall(record.ParentCallID, record.CallID, func(call *pendingCall) {
			call.started = true
			call.startedAt = record.Time
		})
	case api.EventToolResult:
		p.removeCall(record)
		if record.Refused {
			p.refusedCalls++
		}
	case api.EventOutputRejected:
		p.mends++
	case api.EventInteractionOpened, api.EventInteractionClosed:
		p.trackQuestion(record)
	default:
	}
}

func (p *progress) countTime(record store.Record) {
	if record.Type == api.EventTurnStarted || record.Type == api.EventTurnResumed {
		p.working = true
		return
	}
	if p.working {
		p.worked += max(record.Time.Sub(p.last.Time), 0)
	}
	asksApproval := record.Type == api.EventInteractionOpened && record.Interaction.Kind == api.KindApproval
	if asksApproval || record.Type == api.EventTurnPaused {
		p.working = false
	}
}

func (p *progress) addCalls(message store.Record) {
	p.steps++
	for _, call := range message.Calls {
		p.callIDs[call.ID] = true
		p.unanswered = append(p.unanswered, pendingCall{
			ToolCall: call, parentCallID: message.ParentCallID, malformed: slices.Contains(message.Malformed, call.ID),
		})
	}
}

func (p *progress) indexOfCall(parentCallID, id string) int {
	isCall := func(c pendingCall) bool { return c.ID == id && c.parentCallID == parentCallID }
	return slices.IndexFunc(p.unanswered, isCall)
}

func (p *progress) updateCall(parentCallID, id string, update func(*pendingCall)) {
	if i := p.indexOfCall(parentCallID, id); i >= 0 {
		update(&p.unanswered[i])
	}
}

func (p *progress) removeCall(result store.Record) {
	i := p.indexOfCall(result.ParentCallID, result.CallID)
	if i < 0 {
		return
	}
	if call := p.unanswered[i]; call.started && result.Text == outcomeUnknown {
		p.lostCalls[call.Tool+" "+string(call.Input)]++
	}
	p.unanswered = slices.Delete(p.unanswered, i, i+1)
}

func (p *progress) trackQuestion(record store.Record) {
	question := record.Interaction
	if record.Type == api.EventInteractionOpened {
		p.questions = append(p.questions, record)
	} else {
		opensIt := func(q store.Record) bool { return q.Interaction.ID == question.ID }
		p.questions = slices.DeleteFunc(p.questions, opensIt)
	}
	p.updateCall(record.ParentCallID, question.CallID, func(call *pendingCall) {
		if question.Kind == api.KindApproval {
			call.approval = question
		} else {
			call.lacksConnection = question.Outcome != api.OutcomeConnected
		}
	})
}

// unansweredOf returns the calls that the session's agent, or the subagent of a call, has yet to answer.
func (p *progress) unansweredOf(parentCallID string) []pendingCall {
	ofAnother := func(c pendingCall) bool { return c.parentCallID != parentCallID }
	return slices.DeleteFunc(slices.Clone(p.unanswered), ofAnother)
}

// closingRecords returns what the turn's records lack to be whole. Only a durable turn records which calls started.
func (p *progress) closingRecords(cause error, durable bool) []store.Record {
	records := p.closedQuestions(outcomeOfStopped(cause))
	for _, call := range p.unanswered {
		text := outcomeUnknown
		if durable && !call.started {
			text = notRun(cause)
		}
		result := call.result(text, true)
		result.Refused = call.wasDenied()
		records = append(records, result)
	}
	return records
}

func (p *progress) closedQuestions(outcome api.Outcome) []store.Record {
	var records []store.Record
	for _, opened := range p.questions {
		records = append(records, closingOf(opened, outcome, Answer{}))
	}
	return records
}
