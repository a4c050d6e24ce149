package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/oharness/oharness-operator/internal/durable"
)

// maxRebuild is the most data that a start takes the time to copy.
const maxRebuild = 1 << 30

// makeShrinkable has the database give the space of deleted rows back to the volume. SQLite allows that choice only in
// a new file, so one that was made without it is copied, once. The copy also leaves behind any text that was deleted
// and not wiped. With any failure, the file stays as it was.
func (s *Store) makeShrinkable(ctx context.Context, path string) error {
	rebuilt := path + ".rebuilt"
	_ = os.Remove(rebuilt) // A crash may have left one.
	copied, err := s.copyIfFixed(ctx, path, rebuilt)
	if err == nil && copied {
		err = replaceDatabase(path, rebuilt)
	}
	if err != nil {
		_ = os.Remove(rebuilt)
	}
	return err
}

func (s *Store) copyIfFixed(ctx context.Context, path, rebuilt string) (copied bool, err error) {
	db, err := connect(path, 1)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var shrinks bool
	var used int64
	err = db.QueryRowContext(ctx, `SELECT auto_vacuum, (page_count - freelist_count) * page_size
		FROM pragma_auto_vacuum, pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&shrinks, &used)
	if err != nil || shrinks {
		return false, err
	}
	if v := volumeOf(s.dir); used > maxRebuild || v.size > 0 && v.free < used+used/8 {
		const format = "a copy of its %d bytes needs that much free space, and at most %d are copied"
		return false, fmt.Errorf(format, used, maxRebuild)
	}
	if _, err := db.ExecContext(ctx, `PRAGMA auto_vacuum = FULL`); err != nil || used == 0 {
		return false, err
	}
	return true, copyInto(ctx, db, rebuilt)
}

func copyInto(ctx context.Context, db *sql.DB, path string) error {
	if err := CreatePrivately(path); err != nil {
		return err
	}
	_, err := db.ExecContext(ctx, `VACUUM INTO ?`, path) // It syncs the copy.
	return err
}

func replaceDatabase(path, rebuilt string) error {
	// Closing the old file has merged and removed its log. One that is left would be applied to the wrong pages.
	if _, err := os.Stat(path + "-wal"); !errors.Is(err, fs.ErrNotExist) {
		return errors.New("its write-ahead log could not be merged")
	}
	if err := os.Rename(rebuilt, path); err != nil {
		return err
	}
	return durable.SyncDir(filepath.Dir(path))
}
