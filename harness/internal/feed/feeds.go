package feed

import "sync"

// Feeds holds the feed of each session that is being written or followed, and nothing of any other.
type Feeds struct {
	mu        sync.Mutex
	bySession map[int64]*Feed
}

// Open returns the feed of a session. The caller releases it.
func (fs *Feeds) Open(session int64) *Feed {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f := fs.bySession[session]
	if f == nil {
		f = &Feed{feeds: fs, session: session}
		if fs.bySession == nil {
			fs.bySession = map[int64]*Feed{}
		}
		fs.bySession[session] = f
	}
	f.Retain()
	return f
}

// Retain adds a user, who releases the feed in the end.
func (f *Feed) Retain() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.users++
}

// Release ends one use of the feed.
func (f *Feed) Release() {
	f.feeds.mu.Lock()
	defer f.feeds.mu.Unlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.users--
	if f.users > 0 {
		f.forgetIfAllRead()
	} else if f.feeds.bySession[f.session] == f {
		delete(f.feeds.bySession, f.session)
	}
}
