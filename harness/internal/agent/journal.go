package agent

import (
	"context"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// journal writes the events of one turn. Events are staged and then committed together, since each commit costs a
// sync, and nobody sees a staged event. A commit that fails leaves them staged, so the log never has a hole.
type journal struct {
	store   *store.Store
	session int64
	turnID  string
	run     *Run

	mu     sync.Mutex
	last   cursor // of the last event that was published
	staged []store.Record
}

func newJournal(s *store.Store, session store.Session, turnID string, run *Run) *journal {
	return &journal{store: s, session: session.Number, turnID: turnID, run: run, last: cursor{seq: session.LastSeq}}
}

// stage stamps a record and queues it for the next commit.
func (j *journal) stage(record store.Record) store.Record {
	j.mu.Lock()
	defer j.mu.Unlock()
	record.Seq = j.last.seq + int64(len(j.staged)) + 1
	j.stamp(&record.Event, cursor{seq: record.Seq})
	j.staged = append(j.staged, record)
	return record
}

func (j *journal) stamp(event *api.Event, at cursor) {
	event.ID, event.TurnID, event.Time = at.String(), j.turnID, time.Now().UTC()
}

// commit stores the staged records and publishes them.
func (j *journal) commit(ctx context.Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	events, err := j.write(ctx)
	if len(events) > 0 {
		j.run.publish(events...)
	}
	return err
}

// write is called with mu held.
func (j *journal) write(ctx context.Context) ([]api.Event, error) {
	if len(j.staged) == 0 {
		return nil, nil
	}
	if err := j.store.Append(ctx, j.session, j.staged); err != nil {
		return nil, err
	}
	events := make([]api.Event, len(j.staged))
	for i, record := range j.staged {
		events[i] = record.Event
	}
	j.last, j.staged = cursor{seq: j.last.seq + int64(len(events))}, nil
	return events, nil
}

// flash publishes an event that is not stored.
func (j *journal) flash(event api.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.last.flash++
	j.stamp(&event, j.last)
	j.run.publish(event)
}

// end stores the outcome, and returns it with the function that publishes it. If it cannot be stored, the turn has
// failed; on disk it stays open, and is ended like one that a crash left.
func (j *journal) end(ctx context.Context, outcome api.Turn) (_ api.Turn, publish func()) {
	j.stage(store.Record{Event: api.Event{Type: api.EventTurnEnded, Turn: &outcome}})
	j.mu.Lock()
	defer j.mu.Unlock()
	events, err := j.write(ctx)
	if err != nil {
		failed := outcomeOf(outcome.ID, "", outcome.Usage, err)
		return failed, func() { j.flash(api.Event{Type: api.EventTurnEnded, Turn: &failed}) }
	}
	return outcome, func() { j.run.publish(events...) }
}
