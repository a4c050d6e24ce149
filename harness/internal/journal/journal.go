// Package journal writes the events of one turn to the store, and passes them on to the session's followers.
package journal

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/feed"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// Journal stages events and then commits them together, since each commit costs a sync. Nobody sees a staged event. A
// commit that fails leaves its events staged, so the log never has a hole. A session has one open journal at a time.
type Journal struct {
	store   *store.Store
	feed    *feed.Feed
	session int64
	turnID  string
	durable bool
	// OnStage, if it is set before the first record, may complete each one once it is stamped.
	OnStage func(*store.Record)

	mu      sync.Mutex
	lastSeq int64
	staged  []store.Record
	// charges wait for the next record.
	charges []store.Charge
}

// Open returns a journal that goes on from the session's last event. The caller closes it.
func Open(events *store.Store, feeds *feed.Feeds, session store.Session, turnID string, durable bool) *Journal {
	return &Journal{
		store: events, feed: feeds.Open(session.Number),
		session: session.Number, turnID: turnID, durable: durable, lastSeq: session.LastSeq,
	}
}

// Close drops what is still staged.
func (j *Journal) Close() { j.feed.Release() }

// Feed returns the session's feed, which the journal holds until it is closed.
func (j *Journal) Feed() *feed.Feed { return j.feed }

// LastSeq returns that of the last event that was stored.
func (j *Journal) LastSeq() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.lastSeq
}

// Staged returns the records that wait for the next commit.
func (j *Journal) Staged() []store.Record {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.staged)
}

// Charge has the spend of a model call stored with the next record that is staged.
func (j *Journal) Charge(charge store.Charge) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.charges = append(j.charges, charge)
}

// Stage stamps a record and queues it for the next commit.
func (j *Journal) Stage(record store.Record) store.Record {
	j.mu.Lock()
	defer j.mu.Unlock()
	record.Seq = j.lastSeq + int64(len(j.staged)) + 1
	record.ID = strconv.FormatInt(record.Seq, 10)
	record.TurnID = j.turnID
	record.Time = time.Now().UTC()
	record.Charges = j.charges
	record.Cost = record.ShownCost()
	j.charges = nil
	j.staged = append(j.staged, record)
	staged := &j.staged[len(j.staged)-1]
	if j.OnStage != nil {
		j.OnStage(staged)
	}
	return *staged
}

// Commit stores the staged records and publishes them.
func (j *Journal) Commit(ctx context.Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	items, err := j.write(ctx)
	if len(items) > 0 {
		j.feed.Publish(items...)
	}
	return err
}

// CommitLast stores the staged records, which end the turn, and leaves it to the caller when to publish them.
func (j *Journal) CommitLast(ctx context.Context) (publish func(), err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	items, err := j.write(ctx)
	return func() { j.feed.Publish(items...) }, err
}

// write is called with mu held.
func (j *Journal) write(ctx context.Context) ([]feed.Item, error) {
	if len(j.staged) == 0 {
		return nil, nil
	}
	sizes, err := j.store.Append(ctx, store.Commit{Session: j.session, Records: j.staged, Durable: j.durable})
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

// Announce publishes an event that is not stored.
func (j *Journal) Announce(event api.Event) {
	event.TurnID = j.turnID
	event.Time = time.Now().UTC()
	j.feed.Announce(event)
}

// Delta publishes a piece of the reply that is being written.
func (j *Journal) Delta(text, reasoning string) { j.feed.Delta(j.turnID, text, reasoning) }
