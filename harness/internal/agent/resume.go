package agent

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// maxCrashes is how often a turn may meet a crash at one place, so that one bad turn cannot keep an agent down.
const maxCrashes = 3

var (
	errCrashLoop = api.CodeInterrupted.Errorf(
		"the harness stopped %d times at the same point of this turn, which may be the cause", maxCrashes)
	errConnectInterrupted = errors.New("the harness restarted while it waited for the account to be connected")
)

// Resume takes up the session's open durable turn, which has no open request for approval.
func (r *Runner) Resume(ctx context.Context, session store.Session) (*Turn, error) {
	p, err := r.readProgress(ctx, session)
	if err != nil {
		return nil, err
	}
	request := Request{ID: p.start.TurnID, Durable: true, TurnRequest: p.start.Request()}
	return r.newTurn(ctx, session, request, p)
}

// enterResume records that the turn goes on, after answering the calls that must not be run. What remains unanswered
// is for the loop. The caller calls release in any case.
func (t *Turn) enterResume(ctx context.Context) (release func(), err error) {
	release = func() {}
	afterAnswer := t.progress.last.Type == api.EventInteractionClosed
	for _, record := range t.progress.recordsOfResume() {
		t.stageResumed(record)
	}
	if t.progress.crashes() >= maxCrashes {
		return release, errCrashLoop
	}
	if t.progress.crashes() == maxCrashes-1 {
		release, err = t.awaitLastAttempt(ctx)
		if err != nil {
			return release, err
		}
	}
	t.stageResumed(store.Record{Event: api.Event{Type: api.EventTurnResumed}})
	t.commit(ctx)
	t.onProgress = release
	t.runner.Metrics.TurnResumed(afterAnswer)
	return release, context.Cause(ctx)
}

func (t *Turn) stageResumed(record store.Record) {
	record = t.stage(record)
	t.progress.apply(record)
	t.history.applyOwn(record)
}

// awaitLastAttempt has the turns on their last attempt run one at a time, each until its next commit. A crash stops
// every turn of the process, and this way only the one that causes it is given up.
func (t *Turn) awaitLastAttempt(ctx context.Context) (release func(), err error) {
	select {
	case t.runner.lastAttempt <- struct{}{}:
		return sync.OnceFunc(func() { <-t.runner.lastAttempt }), nil
	case <-t.handover():
		return func() {}, errPaused
	case <-ctx.Done():
		return func() {}, context.Cause(ctx)
	}
}

// crashes returns how often the turn has been stopped at one place: with no commit between, or in the same call.
func (p *progress) crashes() int {
	most := p.idleResumes
	for _, count := range p.lostCalls {
		if count >= maxCrashes {
			most = maxCrashes
		}
	}
	return most
}

// recordsOfResume closes the questions that died with their process, and answers each call that must not run now. A
// task is taken up where it stopped, and any other call that has started is never run again.
func (p *progress) recordsOfResume() []store.Record {
	var results []store.Record
	for _, call := range p.unanswered {
		switch {
		case call.lacksConnection:
			results = append(results, call.result("The tool failed: "+errConnectInterrupted.Error(), true))
		case call.started && call.Tool != taskTool:
			results = append(results, call.result(outcomeUnknown, true))
		case call.approval != nil && call.approval.Outcome != api.OutcomeAllowed:
			results = append(results, call.notRunResult(refusedError{refusalOf(*call.approval)}))
		}
	}
	return slices.Concat(p.closedQuestions(api.OutcomeInterrupted), results)
}
