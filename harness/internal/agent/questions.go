package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// liveQuestions holds the questions on which a goroutine waits, oldest first: each request to connect an account, and
// the approvals of turns that are not durable. They live as long as the call that waits, and no longer.
type liveQuestions struct {
	onOpen func(sessionID string)

	mu   sync.Mutex
	open []*LiveQuestion
}

// LiveQuestion is a question on which a running turn waits.
type LiveQuestion struct {
	opened store.Record
	turn   *Turn
	// requestLink is set in a connect question.
	requestLink func(context.Context) (string, error)
	// answer gets one value, from whoever takes the question off the list.
	answer chan Answer
	// committed is closed once the outcome is stored, or failed to be, which commitErr then says.
	committed chan struct{}
	closed    api.Interaction
	commitErr error
}

// Answer is an answer that its caller may give.
type Answer struct {
	api.Answer
	// By is the [Runner.ShownName] of that caller.
	By string
}

// NotPending is the error for an answer to a question that is not open.
func NotPending() error {
	return api.CodeNotPending.Errorf("no such question is open: it was answered, its turn ended, " +
		"or the harness restarted; send a new turn to try again")
}

func (qs *liveQuestions) add(q *LiveQuestion) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	qs.open = append(qs.open, q)
}

// take removes a question from the list. It reports true to one caller only.
func (qs *liveQuestions) take(q *LiveQuestion) bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	before := len(qs.open)
	qs.open = slices.DeleteFunc(qs.open, func(other *LiveQuestion) bool { return other == q })
	return len(qs.open) < before
}

func (qs *liveQuestions) find(matches func(*api.Interaction) bool) *LiveQuestion {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for _, q := range qs.open {
		if matches(q.opened.Interaction) {
			return q
		}
	}
	return nil
}

// LiveQuestion returns the live question with that id, or nil.
func (r *Runner) LiveQuestion(id string) *LiveQuestion {
	return r.questions.find(func(q *api.Interaction) bool { return q.ID == id })
}

// HasLiveQuestion reports whether the session's running turn waits for a person.
func (r *Runner) HasLiveQuestion(sessionID string) bool {
	return r.questions.find(func(q *api.Interaction) bool { return q.SessionID == sessionID }) != nil
}

// HasLiveApproval reports whether the session's running turn waits for approval.
func (r *Runner) HasLiveApproval(sessionID string) bool {
	asksApproval := func(q *api.Interaction) bool { return q.SessionID == sessionID && q.Kind == api.KindApproval }
	return r.questions.find(asksApproval) != nil
}

// LiveQuestions lists those of one session, or with an empty id of all.
func (r *Runner) LiveQuestions(sessionID string) []api.Interaction {
	r.questions.mu.Lock()
	defer r.questions.mu.Unlock()
	items := []api.Interaction{}
	for _, live := range r.questions.open {
		q := live.opened.Interaction
		// Connecting an account releases each of its owner's sessions that waits for it, so they are asked once.
		sameService := func(other api.Interaction) bool { return other.Service == q.Service && other.Owner == q.Owner }
		asked := q.Kind == api.KindConnect && slices.ContainsFunc(items, sameService)
		if !asked && (sessionID == "" || q.SessionID == sessionID) {
			items = append(items, *q)
		}
	}
	return items
}

// Kind says what the question asks for.
func (q *LiveQuestion) Kind() api.InteractionKind { return q.opened.Interaction.Kind }

// Owner is the caller whose session asks.
func (q *LiveQuestion) Owner() string { return q.turn.session.Owner }

// Answer closes the question, and returns it once the answer is on disk. Connect returns it still open, with the link.
func (q *LiveQuestion) Answer(ctx context.Context, answer Answer) (api.Interaction, error) {
	if err := checkAnswer(q.opened.Interaction.Kind, answer); err != nil {
		return api.Interaction{}, err
	}
	if answer.Action == api.ActionConnect {
		return q.withLink(ctx)
	}
	taken := q.turn.runner.questions.take(q)
	if !taken {
		return api.Interaction{}, NotPending()
	}
	q.answer <- answer
	select {
	case <-q.committed:
		return q.closed, q.commitErr
	case <-ctx.Done():
		return api.Interaction{}, ctx.Err()
	}
}

// openingOf returns the record that opens a question of this agent.
func (a *agent) openingOf(question api.Interaction) store.Record {
	question.ID = NewID("ask")
	question.SessionID = a.session.ID
	question.Owner = a.runner.ShownName(a.session.Owner)
	question.CreatedAt = time.Now().UTC()
	return store.Record{Event: api.Event{
		Type: api.EventInteractionOpened, TurnID: a.ID, ParentCallID: a.parentCallID, Interaction: &question,
	}}
}

// closingOf returns the record that closes a question.
func closingOf(opened store.Record, outcome api.Outcome, answer Answer) store.Record {
	closed := *opened.Interaction
	closed.Outcome = outcome
	closed.Reason = answer.Reason
	closed.AnsweredBy = answer.By
	return store.Record{Event: api.Event{
		Type: api.EventInteractionClosed, ParentCallID: opened.ParentCallID, Interaction: &closed,
	}}
}

// ask lists a question and then announces it, so that whoever hears of it can answer it.
func (t *Turn) ask(ctx context.Context, opened store.Record, link func(context.Context) (string, error)) *LiveQuestion {
	q := &LiveQuestion{
		opened: opened, turn: t, requestLink: link,
		answer: make(chan Answer, 1), committed: make(chan struct{}),
	}
	t.runner.questions.add(q)
	t.journal.Stage(opened)
	t.commit(ctx)
	if ctx.Err() == nil { // Otherwise it is closed at once, and may not even be on disk.
		t.reportQuestion(ctx, opened.Interaction)
	}
	t.runner.questions.onOpen(t.session.ID)
	return q
}

// await waits for the answer. Either way, the question is off the list when it returns.
func (q *LiveQuestion) await(ctx context.Context) (answer Answer, answered bool) {
	select {
	case answer = <-q.answer:
		return answer, true
	case <-ctx.Done():
	}
	taken := q.turn.runner.questions.take(q)
	if !taken {
		return <-q.answer, true // An answer came first.
	}
	return answer, false
}

func (q *LiveQuestion) close(ctx context.Context, outcome api.Outcome, answer Answer) {
	q.closed = *q.turn.journal.Stage(closingOf(q.opened, outcome, answer)).Interaction
	q.commitErr = q.turn.journal.Commit(ctx)
	if q.commitErr != nil {
		q.turn.cancel(commitError{q.commitErr})
	}
	close(q.committed)
}

// outcomeOfStopped returns the outcome of a question whose turn was stopped for that cause.
func outcomeOfStopped(cause error) api.Outcome {
	if userFacingError(cause).Code == api.CodeInterrupted {
		return api.OutcomeInterrupted
	}
	return api.OutcomeCancelled
}
