package store

import (
	"context"
	"database/sql"
	"sync"
)

// batches lets the appends that arrive during one commit share the next, and so its sync. None returns before its own
// records are on disk.
type batches struct {
	// committing has room for one. It is no mutex, since a write that another has committed must not queue for it.
	committing chan struct{}

	mu      sync.Mutex
	waiting []*batchedWrite
}

type batchedWrite struct {
	apply  func(context.Context, *sql.Tx) error
	result chan error
}

func (b *batches) add(one *batchedWrite) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = append(b.waiting, one)
}

func (b *batches) take() []*batchedWrite {
	b.mu.Lock()
	defer b.mu.Unlock()
	batch := b.waiting
	b.waiting = nil
	return batch
}

func (s *Store) writeBatched(ctx context.Context, apply func(context.Context, *sql.Tx) error) error {
	own := &batchedWrite{apply: apply, result: make(chan error, 1)}
	s.batches.add(own)
	select {
	case err := <-own.result:
		return err
	case s.batches.committing <- struct{}{}:
	}
	defer func() { <-s.batches.committing }()
	if len(own.result) == 0 { // The last commit may have had it after all.
		s.commitBatch(ctx, s.batches.take())
	}
	return <-own.result
}

func (s *Store) commitBatch(ctx context.Context, batch []*batchedWrite) {
	err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for _, one := range batch {
			if err := one.apply(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
	for _, one := range batch {
		if err != nil && len(batch) > 1 { // One session's fault must not fail the others.
			one.result <- s.write(ctx, one.apply)
		} else {
			one.result <- err
		}
	}
}
