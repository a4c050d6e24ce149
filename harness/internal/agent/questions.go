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
	// settled is closed once the outcome is stored, or failed to be, which unsaved then says.
	settled chan struct{}
	unsaved error
}

// take removes the question with this id. Only one caller gets it.
func (qs *questions) take(id string, check func(*question) error) (*question, error) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	i := slices.IndexFunc(qs.open, func(q *question) bool { return q.ID == id })
	if i < 0 {
		return nil, api.CodeNotPending.Errorf(
			"no such question is open: it was answered, its turn ended, or the harness restarted; send a new turn to try again")
	}
	q := qs.open[i]
	if err := check(q); err != nil {
		return nil, err
	}
	qs.open = slices.Delete(qs.open, i, i+1)
	return q, nil
}

// Interactions lists the open questions of one session, or with an empty id of all.
func (e *Engine) Interactions(sessionID string) []api.Interaction {
	e.questions.mu.Lock()
	defer e.questions.mu.Unlock()
	items := []api.Interaction{}
	for _, q := range e.questions.open {
		if sessionID == "" || q.SessionID == sessionID {
			items = append(items, q.Interaction)
		}
	}
	return items
}

// Answer closes a question, and returns it once the answer is on disk.
func (e *Engine) Answer(ctx context.Context, id string, answer api.Answer) (api.Interaction, error) {
	q, err := e.questions.take(id, func(*question) error {
		if !slices.Contains([]api.Action{api.ActionAllow, api.ActionDeny, api.ActionCancel}, answer.Action) {
			return api.CodeInvalidRequest.Errorf(`an approval takes the action "allow", "deny" or "cancel"`)
		}
		return nil
	})
	if err != nil {
		return api.Interaction{}, err
	}
	q.answer <- answer
	select {
	case <-q.settled:
		return q.Interaction, q.unsaved
	case <-ctx.Done():
		return api.Interaction{}, ctx.Err()
	}
}

// openQuestion lists a question and then announces it, so that whoever hears of it can answer it.
func (a *agent) openQuestion(ctx context.Context, interaction api.Interaction) *question {
	interaction.ID, interaction.SessionID, interaction.CreatedAt = newID("ask"), a.session.ID, time.Now().UTC()
	q := &question{Interaction: interaction, agent: a, answer: make(chan api.Answer, 1), settled: make(chan struct{})}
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
	if _, err := q.agent.engine.questions.take(q.ID, func(*question) error { return nil }); err != nil {
		return <-q.answer, true // An answer came first.
	}
	return answer, false
}

func (q *question) close(ctx context.Context, outcome api.Outcome) {
	q.Outcome = outcome
	closed := q.Interaction
	q.agent.record(store.Record{Event: api.Event{Type: api.EventInteractionClosed, Interaction: &closed}})
	if q.unsaved = q.agent.journal.commit(ctx); q.unsaved != nil {
		q.agent.cancel(q.unsaved)
	}
	close(q.settled)
}

// outcomeOfEnded returns the outcome of a question whose turn has ended.
func outcomeOfEnded(ctx context.Context) api.Outcome {
	if shown(context.Cause(ctx)).Code == api.CodeInterrupted {
		return api.OutcomeInterrupted
	}
	return api.OutcomeCancelled
}
