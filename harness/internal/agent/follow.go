package agent

import (
	"context"
	"iter"
	"slices"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
)

// pageBytes ends a page of events early, so that reading a session of large ones takes no more memory than any other.
const pageBytes = 2 << 20

func (e *Engine) locate(ctx context.Context, sessionID, after string) (store.Session, cursor, error) {
	session, err := e.Store.Session(ctx, sessionID)
	at, ok := parseCursor(after)
	if err == nil && (!ok || at.seq > session.LastSeq) {
		err = api.CodeInvalidRequest.Errorf("the cursor must be the id of one of the session's events")
	}
	return session, at, err
}

// Events returns a page of the stored events that follow the one with the id after.
func (e *Engine) Events(ctx context.Context, sessionID, after string, limit int) (api.List[api.Event], error) {
	var list api.List[api.Event]
	limit, err := pageSize(limit)
	if err != nil {
		return list, err
	}
	session, at, err := e.locate(ctx, sessionID, after)
	if err != nil {
		return list, err
	}
	list.Items, err = e.storedEvents(ctx, session, at.seq+1, min(at.seq+int64(limit), session.LastSeq))
	if n := len(list.Items); n > 0 && at.seq+int64(n) < session.LastSeq {
		list.Next = list.Items[n-1].ID
	}
	return list, err
}

func (e *Engine) storedEvents(ctx context.Context, session store.Session, from, to int64) ([]api.Event, error) {
	records, err := e.Store.FirstRecords(ctx, session.Number, from, to, pageBytes)
	events := make([]api.Event, len(records))
	for i, record := range records {
		events[i] = record.Event
	}
	return events, err
}

// Follow yields, in batches, the events after the one with the id after: first the stored ones, then new ones as they
// happen. It ends with ctx, the session or the engine.
func (e *Engine) Follow(ctx context.Context, sessionID, after string) (iter.Seq[[]api.Event], error) {
	_, at, err := e.locate(ctx, sessionID, after)
	if err != nil {
		return nil, err
	}
	return func(yield func([]api.Event) bool) {
		f := follower{engine: e, sessionID: sessionID, at: at, yield: yield}
		for f.advance(ctx) {
			continue
		}
	}, nil
}

type follower struct {
	engine    *Engine
	sessionID string
	at        cursor
	yield     func([]api.Event) bool
}

// advance catches up from the store, and then follows the running turn or waits for one. It reports whether to go on.
func (f *follower) advance(ctx context.Context) bool {
	run, firstSeq, wake := f.engine.watch(f.sessionID)
	session, err := f.engine.Store.Session(ctx, f.sessionID)
	if err != nil {
		return false
	}
	stored := session.LastSeq
	if run != nil {
		stored = firstSeq - 1 // The run has the rest, with its deltas.
	}
	for f.at.seq < stored {
		events, err := f.engine.storedEvents(ctx, session, f.at.seq+1, min(f.at.seq+defaultPage, stored))
		if err != nil || len(events) == 0 || !f.send(events) {
			return false
		}
	}
	if run != nil {
		for batch := range run.Batches(ctx) {
			if !f.send(batch) {
				return false
			}
		}
		return ctx.Err() == nil
	}
	select {
	case <-wake:
		return true
	case <-f.engine.closed:
		return false
	case <-ctx.Done():
		return false
	}
}

// send yields the events that the follower has not had yet.
func (f *follower) send(events []api.Event) bool {
	first := slices.IndexFunc(events, func(event api.Event) bool {
		at, _ := parseCursor(event.ID)
		return f.at.before(at)
	})
	if first < 0 {
		return true
	}
	f.at, _ = parseCursor(events[len(events)-1].ID)
	return f.yield(events[first:])
}

// watch returns the session's running turn, or else a channel that is closed when there is more to see.
func (e *Engine) watch(sessionID string) (run *Run, firstSeq int64, wake <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if run := e.busy[sessionID]; run != nil && run.firstSeq > 0 {
		return run, run.firstSeq, nil
	}
	if e.wake[sessionID] == nil {
		e.wake[sessionID] = make(chan struct{})
	}
	return nil, 0, e.wake[sessionID]
}
