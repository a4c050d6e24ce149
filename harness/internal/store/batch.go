package store

import (
	"context"
	"database/sql"
	"sync"
)

// batches lets the appends that arrive during one commit share the next, and so its sync. None returns before its own
// records are on disk.
type batches struct {
	committing sync.Mutex

	mu      sync.Mutex
	waiting []*batchedWrite
}

type batchedWrite struct {
	apply func(context.Context, *sql.Tx) error
	// done and err are guarded by committing.
	done bool
	err  error
}

func (s *Store) writeBatched(ctx context.Context, apply func(context.Context, *sql.Tx) error) error {
	b := &s.batches
	own := &batchedWrite{apply: apply}
	b.mu.Lock()
	b.waiting = append(b.waiting, own)
	b.mu.Unlock()

	b.committing.Lock()
	defer b.committing.Unlock()
	if own.done {
		return own.err
	}
	b.mu.Lock()
	batch := b.waiting
	b.waiting = nil
	b.mu.Unlock()
	err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for _, one := range batch {
			if err := one.apply(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
	for _, one := range batch {
		one.done = true
		one.err = err
		if err != nil && len(batch) > 1 { // One session's fault must not fail the others.
			one.err = s.write(ctx, one.apply)
		}
	}
	return own.err
}
