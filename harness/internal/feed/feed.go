// Package feed passes the newest events of a session to its followers, and with them the deltas, which are not stored.
// A feed has a bounded size however many follow it and however slowly. A follower that has fallen behind it reads from
// the store instead, and so gets a reply whole and not in pieces.
package feed

import (
	"slices"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
)

const (
	// BatchBytes is about the most that a follower is handed at once. A larger event is handed over by reference.
	BatchBytes = 64 << 10
	// pastBytes bounds what is kept from before the reply that is being written.
	pastBytes = 128 << 10
	// draftBytes bounds that reply's deltas, with those of failed attempts. Any beyond it arrive with the message.
	draftBytes = 8 << 20
	// pieceBytes is the size up to which neighbouring deltas are joined.
	pieceBytes = 16 << 10
	// entryOverhead is about what an entry takes beside its text.
	entryOverhead = 128
)

// Item is an event on its way to a follower.
type Item struct {
	At Cursor
	// Event is nil when the follower has to read it from the store.
	Event *api.Event
	// Size is about the bytes that the event takes.
	Size int
}

// Feed is the end of one session's log.
type Feed struct {
	feeds   *Feeds
	session int64

	mu sync.Mutex
	// users counts the writer and the followers, and idle those followers that have read everything and wait.
	users, idle int
	changed     chan struct{}
	deleted     bool
	// entries lie between start, which is that of a stored event, and end.
	entries    []entry
	start, end Cursor
	// pastSize is that of the entries up to the last stored one, and draftSize that of the others.
	pastSize, draftSize int
}

// entry is an event, or deltas that were joined.
type entry struct {
	Item
	delta *piece
}

type piece struct {
	turnID    string
	time      time.Time
	reasoning bool
	text      []byte
}

// Publish adds events that have been stored.
func (f *Feed) Publish(items ...Item) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if previous := (Cursor{Seq: items[0].At.Seq - 1}); f.end.Seq != previous.Seq {
		f.restartAt(previous)
	}
	f.trim()
	f.pastSize += f.draftSize
	f.draftSize = 0
	for _, item := range items {
		if item.Size > BatchBytes {
			item.Event = nil
		}
		added := entry{Item: item}
		f.entries = append(f.entries, added)
		f.pastSize += added.footprint()
		f.end = item.At
	}
	f.wake()
}

// Announce adds an event that is not stored, and gives it its id.
func (f *Feed) Announce(event api.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.end.Offset++
	event.ID = f.end.String()
	added := entry{Item: Item{At: f.end, Event: &event, Size: len(event.Text)}}
	f.entries = append(f.entries, added)
	f.draftSize += added.footprint()
	f.wake()
}

// Delta adds a piece of the reply that is being written.
func (f *Feed) Delta(turnID, text, reasoning string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.addPiece(turnID, reasoning, true)
	f.addPiece(turnID, text, false)
	f.wake()
}

func (f *Feed) addPiece(turnID, text string, reasoning bool) {
	if text == "" || f.draftSize > draftBytes {
		return
	}
	if !f.endsInOpenPiece(reasoning) {
		f.entries = append(f.entries, entry{delta: &piece{turnID: turnID, reasoning: reasoning}})
		f.draftSize += entryOverhead
	}
	f.end.Offset += int64(len(text))
	f.draftSize += len(text)
	last := &f.entries[len(f.entries)-1]
	last.delta.text = append(last.delta.text, text...)
	last.delta.time = time.Now().UTC()
	last.At = f.end
	last.Size = len(last.delta.text)
}

func (f *Feed) endsInOpenPiece(reasoning bool) bool {
	if len(f.entries) == 0 {
		return false
	}
	last := f.entries[len(f.entries)-1].delta
	return last != nil && last.reasoning == reasoning && len(last.text) < pieceBytes
}

// Delete tells the followers that the session has gone.
func (f *Feed) Delete() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.deleted = true
	f.wake()
}

// trim drops the oldest entries, always up to a stored one.
func (f *Feed) trim() {
	dropped := 0
	for f.pastSize > pastBytes || dropped > 0 && f.start.Offset > 0 {
		f.pastSize -= f.entries[dropped].footprint()
		f.start = f.entries[dropped].At
		dropped++
	}
	f.entries = slices.Delete(f.entries, 0, dropped)
}

func (f *Feed) restartAt(at Cursor) {
	f.entries = nil
	f.start, f.end = at, at
	f.pastSize, f.draftSize = 0, 0
}

// forgetIfAllRead keeps a follower of a session at rest from holding its last reply in memory.
func (f *Feed) forgetIfAllRead() {
	if f.idle == f.users && f.end.Offset == 0 {
		f.restartAt(f.end)
	}
}

func (f *Feed) wake() {
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
		f.idle = 0
	}
}

func (e entry) footprint() int {
	if e.Event == nil && e.delta == nil {
		return entryOverhead
	}
	return entryOverhead + e.Size
}
