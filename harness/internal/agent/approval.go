package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/journal"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// maxReason is the size of the reason for a denial, in bytes.
const maxReason = 4096

// pendingApprovals collects the requests of calls that run in parallel.
type pendingApprovals struct {
	mu      sync.Mutex
	records []store.Record
}

func (p *pendingApprovals) add(opened store.Record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.records = append(p.records, opened)
}

// requestApproval asks a person about a call, and returns why it must not run. A durable turn pauses instead of
// waiting, and finds the answer in its log when it is resumed.
func (a *agent) requestApproval(ctx context.Context, call pendingCall, asked decision) error {
	opened := a.openingOf(api.Interaction{
		Kind: api.KindApproval, CallID: call.ID, Tool: call.Tool, Input: call.Input, Subject: asked.permission.Subject,
	})
	opened.Rule = asked.permission.Rule
	opened.Plugin = asked.site.plugin
	if a.Durable {
		a.approvals.add(opened)
		return errPaused
	}

	q := a.ask(ctx, opened, nil)
	answer, answered := q.await(ctx)
	if !answered {
		a.recordDecision(decisionOn(opened, api.OutcomeCancelled, sourceCancelled, a.Principal))
		q.close(ctx, outcomeOfStopped(context.Cause(ctx)), Answer{})
		return context.Cause(ctx)
	}
	a.recordDecision(decisionBy(opened, answer))
	q.close(ctx, outcomeOfAction(answer.Action), answer)
	return refusalOf(q.closed)
}

// AnswerApproval stores a person's answer to a request on which a durable turn waits, and returns the request closed.
func (r *Runner) AnswerApproval(
	ctx context.Context, session store.Session, opened store.Record, answer Answer,
) (api.Interaction, error) {
	if err := checkAnswer(api.KindApproval, answer); err != nil {
		return api.Interaction{}, err
	}
	closed := closingOf(opened, outcomeOfAction(answer.Action), answer)
	if err := r.closeApproval(ctx, session, closed, decisionBy(opened, answer)); err != nil {
		return api.Interaction{}, err
	}
	return *closed.Interaction, nil
}

// ExpireApproval closes a request on which a durable turn has waited for too long, as if it were denied.
func (r *Runner) ExpireApproval(ctx context.Context, session store.Session, opened store.Record) error {
	closed := closingOf(opened, api.OutcomeExpired, Answer{})
	return r.closeApproval(ctx, session, closed, decisionOn(opened, api.OutcomeExpired, sourceExpired, ""))
}

func (r *Runner) closeApproval(ctx context.Context, session store.Session, closed store.Record, made decision) error {
	j := journal.Open(r.Store, &r.Feeds, session, made.site.turnID, true)
	defer j.Close()
	r.stageDecision(j, made)
	j.Stage(closed)
	if err := j.Commit(ctx); err != nil {
		return err
	}
	r.auditDecision(made)
	return nil
}

func checkAnswer(kind api.InteractionKind, answer Answer) error {
	switch {
	case answer.Reason != "" && answer.Action != api.ActionDeny:
		return api.CodeInvalidRequest.Errorf(`only the action "deny" takes a reason`)
	case len(answer.Reason) > maxReason:
		return api.CodeTooLarge.Errorf("a reason has at most %d bytes", maxReason)
	case answer.Action == api.ActionCancel:
		return nil
	case kind == api.KindConnect && answer.Action != api.ActionConnect:
		return api.CodeInvalidRequest.Errorf(`a connect question takes the action "connect" or "cancel"`)
	case kind == api.KindApproval && answer.Action != api.ActionAllow && answer.Action != api.ActionDeny:
		return api.CodeInvalidRequest.Errorf(`an approval takes the action "allow", "deny" or "cancel"`)
	default:
		return nil
	}
}

func outcomeOfAction(action api.Action) api.Outcome {
	switch action {
	case api.ActionAllow:
		return api.OutcomeAllowed
	case api.ActionDeny:
		return api.OutcomeDenied
	default:
		return api.OutcomeCancelled
	}
}

// refusalOf returns what the model is told of a closed request for approval. It is nil if the call was allowed.
func refusalOf(closed api.Interaction) error {
	switch {
	case closed.Outcome == api.OutcomeAllowed:
		return nil
	case closed.Outcome == api.OutcomeExpired:
		return errors.New("nobody approved it within limits.approvalTimeout, which counts as a denial")
	case closed.Outcome != api.OutcomeDenied:
		return errors.New("the person dismissed the request for approval")
	case closed.Reason != "":
		return fmt.Errorf("the person denied it, with this reason: %s", closed.Reason)
	default:
		return errors.New("the person denied it")
	}
}
