package courier

import (
	"context"
	"time"

	"github.com/oharness/oharness-operator/controllers/internal/runs"
	"github.com/oharness/oharness-operator/harness/client"
)

// questions is an agent's latest list of open questions, which all of its waiting runs share.
type questions struct {
	lock      chan struct{}
	askedAt   time.Time
	bySession map[string]*runs.Question
	err       error
}

// question returns a session's oldest open question, or nil, from a list that is no older than since.
func (a *agent) question(ctx context.Context, session string, since time.Time) (*runs.Question, error) {
	q := &a.questions
	select {
	case q.lock <- struct{}{}:
		defer func() { <-q.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if q.askedAt.Before(since) {
		askedAt := time.Now()
		bySession, err := a.listQuestions(ctx)
		if ctx.Err() != nil { // That is no news for the others.
			return nil, ctx.Err()
		}
		q.askedAt = askedAt
		q.bySession = bySession
		q.err = err
	}
	return q.bySession[session], q.err
}

func (a *agent) listQuestions(ctx context.Context) (map[string]*runs.Question, error) {
	bySession := map[string]*runs.Question{}
	return bySession, a.do(ctx, func(ctx context.Context, c *client.Client) error {
		open, err := c.Interactions(ctx)
		for _, one := range open {
			if bySession[one.SessionID] == nil {
				bySession[one.SessionID] = &runs.Question{ID: one.ID, Tool: one.Tool, Kind: one.Kind}
			}
		}
		return err
	})
}
