package agent

import (
	"errors"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// timeline divides a turn's time by its records alone, so a restart changes nothing. Each record accounts for the time
// since the one before.
type timeline struct {
	start, last                                  time.Time
	queued, model, retry, tools, waiting, paused time.Duration
	openQuestions                                int
	// lastModel is the one that last answered the session's own agent.
	lastModel string
}

func (l *timeline) apply(record store.Record) {
	if record.Type == api.EventTurnStarted {
		*l = timeline{start: record.Time, last: record.Time, queued: record.Spent.Queued}
		return
	}
	l.model += record.Spent.Model
	l.retry += record.Spent.Retry
	rest := max(record.Time.Sub(l.last)-record.Spent.Model-record.Spent.Retry, 0)
	l.last = record.Time
	switch {
	case l.openQuestions > 0:
		l.waiting += rest
	case record.TakenUp:
		l.paused += rest
	case isAboutCall(record.Type):
		l.tools += rest
	}
	switch {
	case record.Type == api.EventInteractionOpened:
		l.openQuestions++
	case record.Type == api.EventInteractionClosed:
		l.openQuestions--
	case record.Type == api.EventMessage && record.ParentCallID == "":
		l.lastModel = record.Model
	}
}

func isAboutCall(kind api.EventType) bool {
	return kind == api.EventToolStarted || kind == api.EventToolResult ||
		kind == api.EventPermission || kind == api.EventInteractionOpened
}

// recorder sees each record that this process adds to a turn. It keeps the turn's timeline, and its trace.
type recorder struct {
	// trace is nil when nobody listens.
	trace *trace

	mu       sync.Mutex
	timeline timeline
	// spent and takenUp go into the next record.
	spent   store.Spent
	takenUp bool
}

// newRecorder goes on from the turn's progress.
func (r *Runner) newRecorder(session store.Session, p *progress) *recorder {
	return &recorder{trace: r.newTrace(session, p), timeline: p.timeline, takenUp: p.isResumed()}
}

func (r *recorder) spend(model, retry time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spent.Model += model
	r.spent.Retry += retry
}

// observe completes a record that is being staged.
func (r *recorder) observe(record *store.Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	record.Spent.Model = r.spent.Model
	record.Spent.Retry = r.spent.Retry
	record.TakenUp = r.takenUp
	r.spent = store.Spent{}
	r.takenUp = false
	r.timeline.apply(*record)
	if record.Turn != nil {
		r.timeline.describe(record.Turn)
	}
	r.trace.observe(record)
}

func (l *timeline) describe(outcome *api.Turn) {
	outcome.Model = l.lastModel
	outcome.Timing = api.Timing{
		TotalMS:  (l.queued + max(l.last.Sub(l.start), 0)).Milliseconds(),
		QueuedMS: l.queued.Milliseconds(), ModelMS: l.model.Milliseconds(), RetryMS: l.retry.Milliseconds(),
		ToolMS: l.tools.Milliseconds(), WaitingMS: l.waiting.Milliseconds(), PausedMS: l.paused.Milliseconds(),
	}
}

// timeModelCall counts a call that has just ended, and traces it.
func (a *agent) timeModelCall(began time.Time, reply modelReply, err error) {
	if _, failed := errors.AsType[*plugin.ModelError](err); failed {
		a.recorder.spend(0, time.Since(began))
	} else {
		a.recorder.spend(time.Since(began), 0)
	}
	a.recorder.trace.modelCalled(a.parentCallID, began, reply, err)
}
