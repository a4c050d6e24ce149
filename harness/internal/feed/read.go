package feed

import (
	"sort"

	"github.com/oharness/oharness-operator/harness/api"
)

// Next is what a feed has for a follower. One field is set.
type Next struct {
	Items []Item
	// StoredUpTo is the Seq up to which the follower has to catch up from the store.
	StoredUpTo int64
	// Changed is closed when there is more. A follower that gives up waiting for it calls [Feed.StopWaiting].
	Changed <-chan struct{}
	Deleted bool
}

// Read returns what follows a place. The store's last Seq, read after the feed was opened, counts until something is
// published.
func (f *Feed) Read(at Cursor, lastStored int64) Next {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.end.Seq > 0 {
		lastStored = f.start.Seq
	}
	switch {
	case f.deleted:
		return Next{Deleted: true}
	case at.Seq < lastStored:
		return Next{StoredUpTo: lastStored}
	case at.before(f.end) && len(f.entries) > 0:
		return Next{Items: f.batchAfter(at)}
	}
	if f.changed == nil {
		f.changed = make(chan struct{})
	}
	f.idle++
	f.forgetIfAllRead()
	return Next{Changed: f.changed}
}

// StopWaiting says that a follower no longer waits for a channel of [Feed.Read].
func (f *Feed) StopWaiting(changed <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if changed == f.changed {
		f.idle--
	}
}

func (f *Feed) batchAfter(at Cursor) []Item {
	first := sort.Search(len(f.entries), func(i int) bool { return at.before(f.entries[i].At) })
	var items []Item
	size := 0
	for _, e := range f.entries[first:] {
		items = append(items, e.after(at))
		size += e.footprint()
		if size >= BatchBytes {
			break
		}
	}
	return items
}

// after returns the entry without what a reader at that place has had.
func (e entry) after(at Cursor) Item {
	if e.delta == nil {
		return e.Item
	}
	text := e.delta.text
	if at.Seq == e.At.Seq {
		unread := int(min(e.At.Offset-at.Offset, int64(len(text))))
		text = text[len(text)-unread:]
	}
	event := &api.Event{ID: e.At.String(), Type: api.EventDelta, Time: e.delta.time, TurnID: e.delta.turnID}
	if e.delta.reasoning {
		event.Reasoning = string(text)
	} else {
		event.Text = string(text)
	}
	return Item{At: e.At, Event: event, Size: len(text)}
}
