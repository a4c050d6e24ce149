package agent

import (
	"context"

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
func (t *turn) cacheTranscript(history *transcript) {
	if len(t.journal.staged) > 0 {
		return
	}
	size := len(history.summary)
	for _, x := range history.exchanges {
		size += exchangeOverhead + x.size() + len(x.message.Native)
	}
	t.engine.transcripts.Put(t.session.ID, cachedTranscript{history, t.journal.lastSeq}, size)
}

// exchangeOverhead is about what an exchange takes in memory beside its text.
const exchangeOverhead = 200

// loadTranscript returns the session's conversation, which from then on belongs to this turn.
func (t *turn) loadTranscript(ctx context.Context) (*transcript, error) {
	if kept, ok := t.engine.transcripts.Take(t.session.ID); ok && kept.lastSeq == t.session.LastSeq {
		return kept.history, nil
	}
	history := &transcript{}
	if t.session.LastSeq == 0 {
		return history, nil
	}
	records, err := t.engine.Store.Records(ctx, t.session.Number, max(t.session.ContextSeq, 1), t.session.LastSeq)
	for _, record := range records {
		if record.ParentCallID == "" {
			history.apply(record)
		}
	}
	return history, err
}
