package agent

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/internal/attachment"
	"github.com/oharness/oharness-operator/harness/internal/feed"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/journal"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/internal/traceparent"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// Request is a turn that has been accepted.
type Request struct {
	api.TurnRequest
	ID string
	// Files take the place of Attachments. The turn lets go of them once they are stored.
	Files []attachment.File
	// Durable has the turn go on after a restart, and wait for approvals without a goroutine.
	Durable bool
	// Instructions add to the agent's own. They are not stored, so a durable turn has none.
	Instructions string
	// Fingerprint is the same in a client's repeats of a request. It is stored before the turn changes anything.
	Fingerprint string
	TraceParent traceparent.Parent
	// Queued is how long the turn has waited to start.
	Queued time.Duration
}

// Turn is a turn that this process works on. Its owner calls [Turn.Run] and then [Turn.Release]. The agent of the
// session and its subagents share it.
type Turn struct {
	Request
	runner   *Runner
	session  store.Session
	journal  *journal.Journal
	history  *transcript
	recorder *recorder
	// progress is how far the turn had come before this process took it up.
	progress *progress
	// planModeSet says that the session has turned plan mode on since then.
	planModeSet atomic.Bool
	// refusedCalls goes on from the count in progress.
	refusedCalls atomic.Int64
	// acted is kept only in a turn that has a Fingerprint.
	acted atomic.Bool

	// cost goes on from that in progress.
	cost store.Cost

	// These are set by Run.
	cancel context.CancelCauseFunc
	// models are the session's own and then the fallbacks.
	models []*host.Model
	system string
	budget budget
	output outputCheck
	// approvals are the questions that a durable turn stores when it pauses.
	approvals pendingApprovals
	// onProgress is called at each commit once the turn is under way.
	onProgress func()
	result     result
}

// Begin enters a turn's prompt in the log of a session that has no open turn.
func (r *Runner) Begin(ctx context.Context, session store.Session, request Request) (*Turn, error) {
	t, err := r.newTurn(ctx, session, request, newProgress())
	if err != nil {
		return nil, err
	}
	started := store.Record{
		Event: api.Event{Type: api.EventTurnStarted, Text: request.Text},
		Details: store.Details{
			Owner: request.Principal, Interactive: request.Interactive, OutputSchema: string(request.OutputSchema),
			TraceParent: request.TraceParent, Spent: store.Spent{Queued: request.Queued},
		},
	}
	started.Attach(request.Files)
	t.Files = nil
	started = t.journal.Stage(started)
	if err := t.journal.Commit(ctx); err != nil {
		t.journal.Close()
		return nil, err
	}
	t.history.apply(started)
	t.session.OpenSeq = started.Seq
	return t, nil
}

func (r *Runner) newTurn(ctx context.Context, session store.Session, request Request, p *progress) (*Turn, error) {
	history, err := r.loadTranscript(ctx, session)
	if err != nil {
		return nil, err
	}
	t := &Turn{
		Request: request, runner: r, session: session, history: history, progress: p,
		journal:    journal.Open(r.Store, &r.Feeds, session, request.ID, request.Durable),
		budget:     budget{limits: r.Limits, steps: p.steps, used: p.usage},
		output:     outputCheck{mends: p.mends},
		cost:       p.cost,
		onProgress: func() {},
	}
	t.recorder = r.newRecorder(session, p)
	t.journal.OnStage = t.recorder.observe
	t.refusedCalls.Store(int64(p.refusedCalls))
	return t, nil
}

// Feed returns the feed of the turn's session.
func (t *Turn) Feed() *feed.Feed { return t.journal.Feed() }

// LastSeq returns that of the turn's newest stored event.
func (t *Turn) LastSeq() int64 { return t.journal.LastSeq() }

// SetPlanMode turns plan mode on for the rest of the turn.
func (t *Turn) SetPlanMode() { t.planModeSet.Store(true) }

// Run works on the turn until it ends or, if it is durable, has to pause. The cause of ctx says why it was stopped.
func (t *Turn) Run(ctx context.Context) {
	began := time.Now()
	t.runner.Metrics.TurnRunning(1)
	defer t.runner.Metrics.TurnRunning(-1)
	ctx, t.cancel = context.WithCancelCause(asOwner(ctx, t.session))
	defer t.cancel(nil)

	text, err := t.work(ctx)
	if t.mustPause(err) {
		t.result = result{paused: true}
		return
	}
	t.end(context.WithoutCancel(ctx), text, err, t.progress.worked+time.Since(began))
}

// work returns the model's last reply, or why there is none.
func (t *Turn) work(ctx context.Context) (text string, err error) {
	if t.progress.isResumed() {
		release, err := t.enterResume(ctx)
		defer release()
		if err != nil {
			return "", err
		}
	}
	timeout := time.Duration(t.runner.Limits.TurnTimeout)
	timedOut := api.CodeTurnTimeout.Errorf("the turn reached limits.turnTimeout, %s", timeout)
	ctx, stop := context.WithTimeoutCause(ctx, timeout-t.progress.worked, timedOut)
	defer stop()
	if !t.progress.isResumed() {
		t.runner.Registry.TurnStart(ctx, plugin.TurnStart{SessionID: t.session.ID, TurnID: t.ID, Text: t.Text})
	}

	t.models, err = t.runner.modelsOf(t.session)
	if err == nil {
		err = t.buildPrompt(ctx)
	}
	if err == nil {
		text, err = t.newAgent(t.history, "", 0).runLoop(ctx)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return text, err
}

func (t *Turn) inPlanMode() bool {
	return t.session.PlanMode || t.planModeSet.Load() || t.runner.Gate.Mode() == config.ModePlan
}

// stage queues a record of the turn for its next commit, and counts it if it is the result of a refused call.
func (t *Turn) stage(record store.Record) store.Record {
	if record.Refused {
		t.refusedCalls.Add(1)
	}
	return t.journal.Stage(record)
}

// commit stores what is staged. If it cannot, the turn stops, so that nothing happens which the disk does not know of.
func (t *Turn) commit(ctx context.Context) {
	if err := t.journal.Commit(ctx); err != nil {
		t.cancel(commitError{err})
		return
	}
	t.onProgress()
}
