package store

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

const (
	pageBytes = 4096
	// maxReserve has room to move a whole write-ahead log into the database, and then to wipe the largest event.
	maxReserve = 16 << 20
	// A volume is nearly full when less than a tenth of it is free, and less than lowSpace.
	lowSpace = 256 << 20
)

// volume is the size of a file system and the space that is left on it, in bytes. Both are zero when they are unknown.
type volume struct{ size, free int64 }

// Full reports whether the last write found no space.
func (s *Store) Full() bool { return s.health.full.Load() }

// NearlyFull reports whether the volume has little space left, or none.
func (s *Store) NearlyFull() bool {
	v := volumeOf(s.dir)
	return s.health.full.Load() || v.free < min(v.size/10, lowSpace)
}

// reserve is a file that holds space and nothing else. SQLite needs space to delete, so without it a volume that has
// filled could never be freed.
type reserve struct {
	path string
	size int64
	mu   *sync.Mutex
}

func reserveIn(dir string) reserve {
	r := reserve{path: filepath.Join(dir, "sessions.reserve"), size: maxReserve, mu: &sync.Mutex{}}
	if v := volumeOf(dir); v.size > 0 {
		r.size = min(maxReserve, v.size/4)
	}
	return r
}

// checkpointPages is the length at which the write-ahead log is moved into the database.
func (r reserve) checkpointPages() int64 { return max(r.size/4/pageBytes, 16) }

func (r reserve) release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = os.Truncate(r.path, 0) // One that does not exist holds nothing.
}

// refill takes the reserve's size, or as much of it as is free.
func (r reserve) refill() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	file, err := os.OpenFile(r.path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size := min(r.size, info.Size()+volumeOf(filepath.Dir(r.path)).free)
	if size <= info.Size() {
		return nil
	}
	return allocate(file, size)
}

func (s *Store) refillReserve() {
	err := s.reserve.refill()
	if err != nil && !errors.Is(err, syscall.ENOSPC) && s.health.isNewCause(err) {
		s.log.Warn("no space is set aside for deleting sessions on a full volume", "error", err)
	}
}
