package agent

import (
	"context"

	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/internal/lrucache"
)

// transcriptCacheBytes bounds the conversations that are kept between turns, so that a turn does not cost what
// reading and decoding all the earlier ones does.
const transcriptCacheBytes = 8 << 20

// cachedTranscript is a session's conversation up to an event.
type cachedTranscript struct {
	history *transcript
	lastSeq int64
}

func newTranscriptCache() *lrucache.Cache[cachedTranscript] {
	return lrucache.New[cachedTranscript](transcriptCacheBytes)
}

// cacheTranscript keeps the conversation of a turn that has ended, if all of it is on disk.
func (t *Turn) cacheTranscript() {
	if len(t.journal.Staged()) > 0 {
		return
	}
	size := len(t.history.summary)
	for _, x := range t.history.exchanges {
		size += exchangeOverhead + x.size() + len(x.message.Native)
	}
	t.runner.transcripts.Put(t.session.ID, cachedTranscript{t.history, t.journal.LastSeq()}, size)
}

// exchangeOverhead is about what an exchange takes in memory beside its text.
const exchangeOverhead = 200

// loadTranscript returns the session's conversation, which from then on belongs to the caller.
func (r *Runner) loadTranscript(ctx context.Context, session store.Session) (*transcript, error) {
	kept, cached := r.transcripts.Take(session.ID)
	if cached && kept.lastSeq == session.LastSeq {
		return kept.history, nil
	}
	history := &transcript{}
	if session.LastSeq == 0 {
		return history, nil
	}
	records, err := r.Store.Records(ctx, session.Number, max(session.ContextSeq, 1), session.LastSeq)
	for _, record := range records {
		history.applyOwn(record)
	}
	return history, err
}

// Forget drops what is cached of a session, whose id a new one may take.
func (r *Runner) Forget(sessionID string) { r.transcripts.Take(sessionID) }
