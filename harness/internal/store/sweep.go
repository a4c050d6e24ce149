package store

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// SQLite wipes a row that it deletes, but not the copy that it may have left when it moved that row earlier. Such
// copies lie in the unused middle of a page. A sweep wipes the middle of every page.
const (
	// sweepPages is how many pages are read at a time. A database of no more is swept before its deletion returns.
	sweepPages = 2048
	// sweepDelay lets the deletions in a larger one share a sweep.
	sweepDelay = time.Minute
	// sweepMarker exists while a sweep is owed, so that a restart does not forget it.
	sweepMarker = "sessions.sweep"
)

// sweeper owns the sweep that runs in the background.
type sweeper struct {
	mu      sync.Mutex
	pending bool
	stop    context.CancelFunc
	running sync.WaitGroup
}

// wipeCopies sweeps a small database, and has a large one swept soon.
func (s *Store) wipeCopies(ctx context.Context) error {
	var pages int64
	if err := s.reader.QueryRowContext(ctx, `PRAGMA page_count`).Scan(&pages); err != nil {
		return err
	}
	if pages <= sweepPages {
		return s.sweep(ctx)
	}
	s.sweepSoon(ctx)
	return s.withSpace(ctx, func(conn *sql.Conn) error { return emptyLog(ctx, conn) })
}

func (s *Store) sweepSoon(ctx context.Context) {
	sw := &s.sweeper
	sw.mu.Lock()
	defer sw.mu.Unlock()
	// If the marker cannot be made, the next deletion's sweep makes up for a lost one.
	_ = CreatePrivately(filepath.Join(s.dir, sweepMarker))
	sw.pending = true
	if sw.stop != nil || s.closed.Load() {
		return
	}
	ctx, sw.stop = context.WithCancel(context.WithoutCancel(ctx))
	sw.running.Go(func() { s.sweepWhilePending(ctx) })
}

func (s *Store) resumeSweep(ctx context.Context) {
	if _, err := os.Stat(filepath.Join(s.dir, sweepMarker)); err == nil {
		s.sweepSoon(ctx)
	}
}

func (s *Store) sweepWhilePending(ctx context.Context) {
	for {
		select {
		case <-time.After(sweepDelay):
		case <-ctx.Done():
			return
		}
		s.sweeper.mu.Lock()
		s.sweeper.pending = false
		s.sweeper.mu.Unlock()
		err := s.classify(s.sweep(ctx))
		if err != nil {
			continue
		}
		finished := s.finishSweeping()
		if finished {
			return
		}
	}
}

// finishSweeping reports whether nothing was deleted during the last sweep, and then ends the sweeping.
func (s *Store) finishSweeping() bool {
	sw := &s.sweeper
	sw.mu.Lock()
	defer sw.mu.Unlock()
	if sw.pending {
		return false
	}
	_ = os.Remove(filepath.Join(s.dir, sweepMarker)) // One that stays costs one more sweep.
	sw.stop()
	sw.stop = nil
	return true
}

func (sw *sweeper) close() {
	sw.mu.Lock()
	if sw.stop != nil {
		sw.stop()
	}
	sw.mu.Unlock()
	sw.running.Wait()
}

// sweep ends by emptying the write-ahead log, which holds older copies of pages.
func (s *Store) sweep(ctx context.Context) error {
	for first, more := int64(1), true; more; first += sweepPages {
		var dirty []int64
		var err error
		dirty, more, err = s.pagesWithRemnants(ctx, first)
		if err != nil {
			return err
		}
		for portion := range slices.Chunk(dirty, portionBytes/pageBytes) {
			wipe := func(ctx context.Context, tx *sql.Tx) error { return wipeMiddles(ctx, tx, portion) }
			err := s.withSpace(ctx, func(conn *sql.Conn) error { return transact(ctx, conn, wipe) })
			if err != nil {
				return err
			}
		}
	}
	return s.withSpace(ctx, func(conn *sql.Conn) error { return emptyLog(ctx, conn) })
}

// pagesWithRemnants finds those of the next pages that have something in their unused middle.
func (s *Store) pagesWithRemnants(ctx context.Context, first int64) (dirty []int64, more bool, err error) {
	rows, err := s.reader.QueryContext(ctx, `
		WITH RECURSIVE wanted (number) AS (SELECT ?1 UNION ALL SELECT number + 1 FROM wanted WHERE number < ?2)
		SELECT pgno, data FROM wanted CROSS JOIN sqlite_dbpage ON pgno = number`, first, first+sweepPages-1)
	if err != nil {
		return nil, false, err
	}
	defer rows.Close()
	var number int64
	for rows.Next() {
		var page sql.RawBytes
		if err := rows.Scan(&number, &page); err != nil {
			return nil, false, err
		}
		if slices.ContainsFunc(unusedMiddle(page), func(b byte) bool { return b != 0 }) {
			dirty = append(dirty, number)
		}
	}
	return dirty, number == first+sweepPages-1, rows.Err()
}

func wipeMiddles(ctx context.Context, tx *sql.Tx, numbers []int64) error {
	for _, number := range numbers {
		var page []byte
		err := tx.QueryRowContext(ctx, `SELECT data FROM sqlite_dbpage WHERE pgno = ?`, number).Scan(&page)
		if errors.Is(err, sql.ErrNoRows) {
			continue // The file has shrunk.
		}
		if err != nil {
			return err
		}
		clear(unusedMiddle(page))
		if _, err := tx.ExecContext(ctx, `UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?`, page, number); err != nil {
			return err
		}
	}
	return nil
}

// unusedMiddle returns what lies between the cell pointers and the cells of a table's leaf page, the only kind that
// holds rows. The layout is fixed by SQLite's file format. Any other page that begins with the
// same byte would begin with the number of a page beyond 800 GB.
func unusedMiddle(page []byte) []byte {
	const tableLeaf, headerBytes = 0x0d, 8
	if len(page) != pageBytes || page[0] != tableLeaf {
		return nil
	}
	pointersEnd := headerBytes + 2*int(binary.BigEndian.Uint16(page[3:]))
	cellsStart := int(binary.BigEndian.Uint16(page[5:]))
	if pointersEnd > cellsStart || cellsStart > len(page) {
		return nil
	}
	return page[pointersEnd:cellsStart]
}
