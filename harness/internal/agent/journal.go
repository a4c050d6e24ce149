package agent

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/feed"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// journal writes the events of one turn. Events are staged and then committed together, since each commit costs a
// sync, and nobody sees a staged event. A commit that fails leaves them staged, so the log never has a hole.
type journal struct {
	store   *store.Store
	feed    *feed.Feed
	session int64
	turnID  string

	mu      sync.Mutex
	lastSeq int64 // of the last event that was stored
	staged  []store.Record
}

// openJournal returns a journal that goes on from the session's last event. The caller closes it.
func (e *Engine) openJournal(session store.Session, turnID string) *journal {
	return &journal{
		store: e.Store, feed: e.feeds.Open(session.Number),
		session: session.Number, turnID: turnID, lastSeq: session.LastSeq,
	}
}

func (j *journal) close() { j.feed.Release() }

// stage stamps a record and queues it for the next commit.
func (j *journal) stage(record store.Record) store.Record {
	j.mu.Lock()
	defer j.mu.Unlock()
	record.Seq = j.lastSeq + int64(len(j.staged)) + 1
	record.ID = strconv.FormatInt(record.Seq, 10)
	record.TurnID, record.Time = j.turnID, time.Now().UTC()
	j.staged = append(j.staged, record)
	return record
}

// commit stores the staged records and publishes them.
func (j *journal) commit(ctx context.Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	items, err := j.write(ctx)
	if len(items) > 0 {
		j.feed.Publish(items...)
	}
	return err
}

// write is called with mu held.
func (j *journal) write(ctx context.Context) ([]feed.Item, error) {
	if len(j.staged) == 0 {
		return nil, nil
	}
	sizes, err := j.store.Append(ctx, j.session, j.staged)
	if err != nil {
		return nil, err
	}
	items := make([]feed.Item, len(j.staged))
	for i, record := range j.staged {
		items[i] = feed.Item{At: feed.Cursor{Seq: record.Seq}, Event: new(record.Event), Size: sizes[i]}
	}
	j.lastSeq += int64(len(items))
	j.staged = nil
	return items, nil
}

// announce publishes an event that is not stored.
func (j *journal) announce(event api.Event) {
	event.TurnID, event.Time = j.turnID, time.Now().UTC()
	j.feed.Announce(event)
}

// end stores the outcome, and returns it with the function that publishes it. If it cannot be stored, the turn has
// failed; on disk it stays open, and is ended like one that a crash left.
func (j *journal) end(ctx context.Context, outcome api.Turn) (_ api.Turn, publish func()) {
	j.stage(store.Record{Event: api.Event{Type: api.EventTurnEnded, Turn: &outcome}})
	j.mu.Lock()
	defer j.mu.Unlock()
	items, err := j.write(ctx)
	if err != nil {
		failed := outcomeOf(outcome.ID, "", outcome.Usage, err)
		return failed, func() { j.announce(api.Event{Type: api.EventTurnEnded, Turn: &failed}) }
	}
	return outcome, func() { j.feed.Publish(items...) }
}
