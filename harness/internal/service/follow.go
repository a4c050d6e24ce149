package service

import (
	"context"
	"iter"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/feed"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// Batch is a run of a session's events. It takes little memory, since it holds the large ones by reference alone.
type Batch struct {
	Items   []feed.Item
	Session int64
}

// Load returns an event of a batch, from the store if need be.
func (s *Service) Load(ctx context.Context, session int64, item feed.Item) (api.Event, error) {
	if item.Event != nil {
		return *item.Event, nil
	}
	record, err := s.Store.Record(ctx, session, item.At.Seq)
	return record.Event, err
}

func (s *Service) locate(ctx context.Context, sessionID, after string) (store.Session, feed.Cursor, error) {
	session, err := s.sessionFor(ctx, sessionID, toRead)
	at, ok := feed.ParseCursor(after)
	if err == nil && (!ok || at.Seq > session.LastSeq) {
		err = api.CodeInvalidRequest.Errorf("the cursor must be the id of one of the session's events")
	}
	return session, at, err
}

// Events returns a page of the stored events that follow the one with the id after, and whether there are more.
func (s *Service) Events(ctx context.Context, sessionID, after string, limit int) (page Batch, more bool, err error) {
	limit, err = pageSize(limit)
	if err != nil {
		return page, false, err
	}
	session, at, err := s.locate(ctx, sessionID, after)
	if err != nil || at.Seq == session.LastSeq {
		return page, false, err
	}
	page, err = s.storedBatch(ctx, session.Number, at.Seq+1, min(at.Seq+int64(limit), session.LastSeq), pageBytes)
	return page, at.Seq+int64(len(page.Items)) < session.LastSeq, err
}

func (s *Service) storedBatch(ctx context.Context, session, from, to int64, size int) (Batch, error) {
	return s.pageOf(ctx, session, from, to, store.PageSize{Listed: size, Loaded: feed.BatchBytes})
}

func (s *Service) pageOf(ctx context.Context, session, from, to int64, size store.PageSize) (Batch, error) {
	rows, err := s.Store.Page(ctx, session, from, to, size)
	batch := Batch{Session: session, Items: make([]feed.Item, len(rows))}
	for i, row := range rows {
		batch.Items[i] = feed.Item{At: feed.Cursor{Seq: row.Seq}, Event: row.Event, Size: row.Size}
	}
	return batch, err
}

// EndOfLog returns the id of a session's newest stored event, from which [Service.Follow] gives only what is new.
func (s *Service) EndOfLog(ctx context.Context, sessionID string) (string, error) {
	session, err := s.sessionFor(ctx, sessionID, toRead)
	return feed.Cursor{Seq: session.LastSeq}.String(), err
}

// Follow yields the events after the one with the id after: first the stored ones, then new ones as they happen. The
// first batch comes at once, and may be empty. It ends with ctx, the session, the service or the caller's right to
// read, or with an error.
func (s *Service) Follow(ctx context.Context, sessionID, after string) (iter.Seq2[Batch, error], error) {
	session, at, err := s.locate(ctx, sessionID, after)
	if err != nil {
		return nil, err
	}
	return func(yield func(Batch, error) bool) {
		live := s.runner.Feeds.Open(session.Number)
		defer live.Release()
		// What is stored from here on is in the feed too.
		current, err := s.Store.Session(ctx, sessionID)
		if err == nil && current.Number != session.Number { // It was deleted, and another has taken its id.
			err = store.NoSuchSession()
		}
		if err != nil {
			yield(Batch{}, err)
			return
		}
		f := follower{service: s, sessionNumber: session.Number, feed: live, at: at, lastStored: current.LastSeq}
		f.run(ctx, func(batch Batch, err error) bool {
			return s.checkVisible(ctx, session) == nil && yield(batch, err)
		})
	}, nil
}

type follower struct {
	service       *Service
	sessionNumber int64
	feed          *feed.Feed
	at            feed.Cursor
	lastStored    int64
}

func (f *follower) run(ctx context.Context, yield func(Batch, error) bool) {
	for first := true; ctx.Err() == nil; first = false {
		next := f.feed.Read(f.at, f.lastStored)
		if next.Deleted {
			return
		}
		if next.Changed != nil {
			goOn := (!first || yield(Batch{}, nil)) && f.await(ctx, next.Changed)
			if !goOn {
				f.feed.StopWaiting(next.Changed)
				return
			}
			continue
		}
		batch, err := f.batchOf(ctx, next)
		if !yield(batch, err) || err != nil {
			return
		}
		f.at = batch.Items[len(batch.Items)-1].At
	}
}

func (f *follower) batchOf(ctx context.Context, next feed.Next) (Batch, error) {
	if next.StoredUpTo == 0 {
		return Batch{Session: f.sessionNumber, Items: next.Items}, nil
	}
	last := min(f.at.Seq+maxPage, next.StoredUpTo)
	return f.service.storedBatch(ctx, f.sessionNumber, f.at.Seq+1, last, feed.BatchBytes)
}

// await reports whether there is more to read.
func (f *follower) await(ctx context.Context, changed <-chan struct{}) bool {
	select {
	case <-changed:
		return true
	case <-ctx.Done():
		return false
	case <-f.service.closed:
	}
	select { // The ends of the interrupted turns come first.
	case <-changed:
		return true
	default:
		return false
	}
}
