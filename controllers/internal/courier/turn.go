package courier

import (
	"context"
	"errors"
	"fmt"
	"time"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/runs"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
)

const (
	firstWait = 500 * time.Millisecond
	// maxWait is how long a turn is waited on before the agent has to show that it still answers.
	maxWait = 25 * time.Second
	// pollPeriod is how often the agent is asked about a turn that cannot be waited on. Each further one that is
	// running adds pollSpacing, which bounds the rate.
	pollPeriod  = time.Second
	pollSpacing = 5 * time.Millisecond
	// waitSpacing keeps an agent that does not hold its replies from being asked without pause.
	waitSpacing = 100 * time.Millisecond
)

// turn is a run's turn at one agent.
type turn struct {
	agent       *agent
	run         *v1.HarnessRun
	session, id string
}

func turnOf(a *agent, run *v1.HarnessRun) turn {
	return turn{agent: a, run: run, session: runs.SessionID(run), id: string(run.UID)}
}

// turnCall is a request that returns the turn.
type turnCall func(context.Context, *client.Client) (api.Turn, error)

func (t turn) request(ctx context.Context, request runs.Request, known runs.Heard) runs.Reply {
	switch request {
	case runs.OpenSession:
		return t.openSession(ctx)
	case runs.Submit:
		return t.withQuestion(ctx, t.start(ctx))
	case runs.Cancel:
		return t.find(ctx, t.cancel)
	default:
		return t.withQuestion(ctx, t.follow(ctx, known))
	}
}

func (t turn) openSession(ctx context.Context) (reply runs.Reply) {
	reply.Err = t.agent.do(ctx, func(ctx context.Context, c *client.Client) error {
		session, err := c.EnsureSession(ctx, t.session, api.SessionSettings{})
		reply.SessionCreated = session.CreatedAt.Format(time.RFC3339Nano)
		return err
	})
	return reply
}

// start sends the turn, and gives it a moment to end. Under load, the next reconcile could come so late that a quick
// turn would be written down as running.
func (t turn) start(ctx context.Context) runs.Reply {
	reply := t.fetch(ctx, t.submit)
	if reply.Turn == nil || reply.Turn.State.Ended() {
		return reply
	}
	ctx, cancel := context.WithTimeout(ctx, firstWait)
	defer cancel()
	if ended, ok := t.awaitEnd(ctx); ok {
		reply.Turn = &ended
	}
	return reply
}

func (t turn) submit(ctx context.Context, c *client.Client) (api.Turn, error) {
	spec := t.run.Spec
	request := api.TurnRequest{Text: spec.Prompt, Interactive: spec.Approvals == v1.ApprovalsWait}
	if spec.OutputSchema != nil {
		request.OutputSchema = api.JSON(spec.OutputSchema.Raw)
	}
	c.User = fmt.Sprintf("run/%.124s", t.run.Name)
	return c.Submit(ctx, t.session, t.id, request)
}

func (t turn) read(ctx context.Context, c *client.Client) (api.Turn, error) {
	return c.Turn(ctx, t.session, t.id)
}

func (t turn) cancel(ctx context.Context, c *client.Client) (api.Turn, error) {
	return c.CancelTurn(ctx, t.session, t.id)
}

func (t turn) fetch(ctx context.Context, call turnCall) runs.Reply {
	var fetched api.Turn
	err := t.agent.do(ctx, func(ctx context.Context, c *client.Client) (err error) {
		fetched, err = call(ctx, c)
		return err
	})
	if err != nil {
		return runs.Reply{Err: err}
	}
	fetched.Prompt = ""
	return runs.Reply{Turn: &fetched}
}

// find is fetch for a turn that may not be there. The reply then says what has become of its session.
func (t turn) find(ctx context.Context, call turnCall) runs.Reply {
	reply := t.fetch(ctx, call)
	if !isNotFound(reply.Err) {
		return reply
	}
	err := t.agent.do(ctx, func(ctx context.Context, c *client.Client) error {
		_, err := c.Session(ctx, t.session)
		return err
	})
	switch {
	case isNotFound(err):
		return runs.Reply{}
	case err != nil:
		return runs.Reply{Err: err}
	}
	// An image without durable turns finds none, although the volume may have it. This request it refuses.
	opened := t.openSession(ctx)
	if opened.Err != nil {
		return opened
	}
	// The first request may have reached such an image, and this one the image that has replaced it.
	if reply := t.fetch(ctx, call); !isNotFound(reply.Err) {
		return reply
	}
	return opened
}

func isNotFound(err error) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	return ok && refusal.Code == api.CodeNotFound
}

// follow returns the turn once it may differ from what is known.
func (t turn) follow(ctx context.Context, known runs.Heard) runs.Reply {
	switch {
	case known.Turn == nil || known.Failed != "":
	case known.Turn.State == api.TurnWaiting:
		t.awaitAnswer(ctx, known.Question)
	default:
		if ended, ok := t.awaitEnd(ctx); ok {
			return runs.Reply{Turn: &ended}
		}
	}
	return t.find(ctx, t.read)
}

// awaitEnd waits a while for a running turn, and returns it if it has ended. A failure is left for the next request to
// find.
func (t turn) awaitEnd(ctx context.Context) (waited api.Turn, ended bool) {
	if !t.agent.takeWait(ctx) {
		return waited, false
	}
	defer func() { <-t.agent.waits }()
	err := t.agent.within(ctx, maxWait, func(ctx context.Context, c *client.Client) (err error) {
		waited, err = c.WaitTurn(ctx, t.session, t.id)
		return err
	})
	if err == nil && waited.State.Ended() {
		return waited, true
	}
	sleep(ctx, waitSpacing)
	return waited, false
}

// takeWait takes one of the agent's waits, unless the time to poll comes first.
func (a *agent) takeWait(ctx context.Context) bool {
	pause := pollPeriod + time.Duration(a.pollers.Add(1))*pollSpacing
	defer a.pollers.Add(-1)
	select {
	case a.waits <- struct{}{}:
		return true
	case <-time.After(pause):
		return false
	case <-ctx.Done():
		return false
	}
}

// awaitAnswer returns when the question is no longer known to be open.
func (t turn) awaitAnswer(ctx context.Context, question *runs.Question) {
	for since := time.Now(); sleep(ctx, pollPeriod); since = time.Now() {
		open, _ := t.agent.question(ctx, t.session, since) // A failure is left for the next request to find.
		if open == nil || question == nil || *open != *question {
			return
		}
	}
}

// withQuestion adds what a waiting turn asks.
func (t turn) withQuestion(ctx context.Context, reply runs.Reply) runs.Reply {
	if reply.Turn == nil || reply.Turn.State != api.TurnWaiting {
		return reply
	}
	question, err := t.agent.question(ctx, t.session, time.Now())
	if question == nil && err == nil { // It was answered meanwhile.
		reply.Turn.State = api.TurnRunning
	}
	reply.Question = question
	return reply
}
