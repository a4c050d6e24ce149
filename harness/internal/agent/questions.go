package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// questions holds the open interactions, oldest first. They live as long as the call that waits, and no longer.
type questions struct {
	mu   sync.Mutex
	open []*question
}

type question struct {
	api.Interaction
	agent *agent
	// answer gets one value, from whoever takes the question off the list.
	answer chan api.Answer
	// committed is closed once the outcome is stored, or failed to be, which commitErr then says.
	committed chan struct{}
	closed    api.Interaction
	commitErr error
	// link is set in a connect question.
	link func(context.Context) (string, error)
}

func notPending() error {
	return api.CodeNotPending.Errorf("no such question is open: it was answered, its turn ended, " +
		"or the harness restarted; send a new turn to try again")
}

func (qs *questions) find(id string) (*question, error) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if i := slices.IndexFunc(qs.open, func(q *question) bool { return q.ID == id }); i >= 0 {
		return qs.open[i], nil
	}
	return nil, notPending()
}

// take removes a question from the list. It reports true to one caller only.
func (qs *questions) take(q *question) bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	before := len(qs.open)
	qs.open = slices.DeleteFunc(qs.open, func(other *question) bool { return other == q })
	return len(qs.open) < before
}

// Interactions lists the open questions of one session, or with an empty id of all.
func (e *Engine) Interactions(sessionID string) []api.Interaction {
	e.questions.mu.Lock()
	defer e.questions.mu.Unlock()
	items := []api.Interaction{}
	for _, q := range e.questions.open {
		// Connecting an account releases every session that waits for it, so the person is asked once.
		asked := q.Kind == api.KindConnect &&
			slices.ContainsFunc(items, func(other api.Interaction) bool { return other.Service == q.Service })
		if !asked && (sessionID == "" || q.SessionID == sessionID) {
			items = append(items, q.Interaction)
		}
	}
	return items
}

// Answer closes a question, and returns it once the answer is on disk. Connect returns it still open, with the link.
func (e *Engine) Answer(ctx context.Context, id string, answer api.Answer) (api.Interaction, error) {
	q, err := e.questions.find(id)
	switch {
	case err != nil:
		return api.Interaction{}, err
	case answer.Action == api.ActionCancel:
	case q.Kind == api.KindConnect && answer.Action == api.ActionConnect:
		return q.requestLink(ctx)
	case q.Kind == api.KindConnect:
		return api.Interaction{}, api.CodeInvalidRequest.Errorf(
			`a connect question takes the action "connect" or "cancel"`,
		)
	case answer.Action != api.ActionAllow && answer.Action != api.ActionDeny:
		return api.Interaction{}, api.CodeInvalidRequest.Errorf(
			`an approval takes the action "allow", "deny" or "cancel"`,
		)
	}
	if !e.questions.take(q) {
		return api.Interaction{}, notPending()
	}
	q.answer <- answer
	select {
	case <-q.committed:
		return q.closed, q.commitErr
	case <-ctx.Done():
		return api.Interaction{}, ctx.Err()
	}
}

// openQuestion lists a question and then announces it, so that whoever hears of it can answer it.
func (a *agent) openQuestion(
	ctx context.Context, interaction api.Interaction, link func(context.Context) (string, error),
) *question {
	interaction.ID, interaction.SessionID, interaction.CreatedAt = newID("ask"), a.session.ID, time.Now().UTC()
	q := &question{
		Interaction: interaction,
		agent:       a,
		link:        link,
		answer:      make(chan api.Answer, 1),
		committed:   make(chan struct{}),
	}
	qs := &a.engine.questions
	qs.mu.Lock()
	qs.open = append(qs.open, q)
	qs.mu.Unlock()
	a.record(store.Record{Event: api.Event{Type: api.EventInteractionOpened, Interaction: &interaction}})
	a.commit(ctx)
	return q
}

// await waits for the answer. Either way, the question is off the list when it returns.
func (q *question) await(ctx context.Context) (answer api.Answer, answered bool) {
	select {
	case answer = <-q.answer:
		return answer, true
	case <-ctx.Done():
	}
	if !q.agent.engine.questions.take(q) {
		return <-q.answer, true // An answer came first.
	}
	return answer, false
}

func (q *question) close(ctx context.Context, outcome api.Outcome) {
	q.closed = q.Interaction
	q.closed.Outcome = outcome
	q.agent.record(store.Record{Event: api.Event{Type: api.EventInteractionClosed, Interaction: &q.closed}})
	q.commitErr = q.agent.journal.commit(ctx)
	if q.commitErr != nil {
		q.agent.cancel(q.commitErr)
	}
	close(q.committed)
}

// outcomeOfEnded returns the outcome of a question whose turn has ended.
func outcomeOfEnded(ctx context.Context) api.Outcome {
	if userFacingError(context.Cause(ctx)).Code == api.CodeInterrupted {
		return api.OutcomeInterrupted
	}
	return api.OutcomeCancelled
}
