package memory

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/oharness/oharness-operator/plugins/internal/person"
)

// stores has the store of every caller. The token's stays in memory, and a person's is there only while it is in use.
type stores struct {
	dataDir string
	token   *store

	mu    sync.Mutex
	inUse map[string]*lentStore
}

type lentStore struct {
	load  func() (*store, error)
	users int
}

func openStores(dataDir string) (*stores, error) {
	token, err := openStore(dataDir, "")
	if err != nil {
		return nil, err
	}
	return &stores{dataDir: dataDir, token: token, inUse: map[string]*lentStore{}}, nil
}

// open gives all who use a person's notes at one time the same store, so that no change is lost.
func (s *stores) open(name string) (_ *store, release func(), _ error) {
	if name == "" {
		return s.token, func() {}, nil
	}
	lent := s.borrow(name)
	notes, err := lent.load()
	if err != nil {
		s.giveBack(name)
		return nil, nil, err
	}
	return notes, func() { s.giveBack(name) }, nil
}

func (s *stores) borrow(name string) *lentStore {
	s.mu.Lock()
	defer s.mu.Unlock()
	lent := s.inUse[name]
	if lent == nil {
		lent = &lentStore{load: sync.OnceValues(func() (*store, error) { return openStore(s.dataDir, name) })}
		s.inUse[name] = lent
	}
	lent.users++
	return lent
}

func (s *stores) giveBack(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inUse[name].users--
	if s.inUse[name].users == 0 {
		delete(s.inUse, name)
	}
}

// peopleWithUnsyncedChanges passes over a file that cannot be read, which is reported when its owner next uses it.
func (s *stores) peopleWithUnsyncedChanges(ctx context.Context) (names []string) {
	parent := person.Parent(s.dataDir)
	dirs, _ := os.ReadDir(parent)
	for _, dir := range dirs {
		if ctx.Err() != nil {
			break
		}
		file, err := readContents(notesPath(filepath.Join(parent, dir.Name())))
		if err == nil && file.Person != "" && file.hasUnsyncedChanges() {
			names = append(names, file.Person)
		}
	}
	return names
}
