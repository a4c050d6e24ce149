package cloud

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/internal/durable"
)

// memories keeps each user's memory in a file. Harnesses do the merging; it only refuses a write that is out of date.
type memories struct {
	dir     string
	lock    *flock.Flock
	writing sync.Mutex
	// written has the revision that this process last wrote, by user.
	written *lru.Cache[string, string]
}

type memoryFile struct {
	Version int `json:"version"`
	wire.Memory
}

func openMemories(dir string) (*memories, error) {
	written, err := lru.New[string, string](maxTrackedUsers)
	if err != nil {
		return nil, err
	}
	m := &memories{dir: filepath.Join(dir, "memory"), lock: flock.New(filepath.Join(dir, "lock")), written: written}
	if err := os.MkdirAll(m.dir, 0o700); err != nil {
		return nil, err
	}
	locked, err := m.lock.TryLock()
	if !locked {
		return nil, cmp.Or(err, fmt.Errorf("another gateway is using %s", dir))
	}
	return m, nil
}

func (m *memories) pathOf(who caller) string {
	return filepath.Join(m.dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(who.user))))
}

func storageError(cause error) error {
	return fmt.Errorf("%w: %w", refusal(wire.CodeUnavailable, "the gateway's storage failed"), cause)
}

func (m *memories) get(_ context.Context, who caller, request wire.MemoryRequest) (wire.Memory, error) {
	file := memoryFile{Memory: wire.Memory{User: who.user}}
	data, err := os.ReadFile(m.pathOf(who))
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if file.Version > 1 {
		err = fmt.Errorf("a memory has format version %d, and this gateway reads up to 1", file.Version)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return wire.Memory{}, storageError(err)
	}
	if len(file.Lineage) == 0 && file.Revision != "" {
		file.Lineage = []string{file.Revision}
	}
	if request.Revision == file.Revision {
		file.Notes = nil
	}
	return file.Memory, nil
}

func (m *memories) put(ctx context.Context, who caller, request wire.MemoryRequest) (wire.Memory, error) {
	if request.Notes == nil {
		return wire.Memory{}, refusal(wire.CodeInvalidRequest, `a put needs "notes"`)
	}
	if err := request.Notes.Validate(); err != nil {
		return wire.Memory{}, refusal(wire.CodeInvalidRequest, "%v", err)
	}
	m.writing.Lock()
	defer m.writing.Unlock()
	memory, err := m.get(ctx, who, request)
	if err != nil {
		return memory, err
	}
	if memory.Revision != request.Revision {
		return memory, refusal(wire.CodeConflict, "the memory has changed since it was read")
	}
	memory.Store = cmp.Or(memory.Store, rand.Text())
	memory.Notes = request.Notes
	lastWritten, _ := m.written.Get(who.user)
	advance(&memory, lastWritten)
	if err := durable.WriteJSON(m.pathOf(who), memoryFile{Version: 1, Memory: memory}); err != nil {
		return memory, storageError(err)
	}
	m.written.Add(who.user, memory.Revision)
	memory.Notes = nil
	return memory, nil
}
