package access

import (
	"crypto/sha256"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/oharness/oharness-operator/internal/document"
)

const (
	// rescanInterval and rescanBurst bound how often unknown bearers and requests for status have the directory read.
	rescanInterval = time.Second
	rescanBurst    = 20
	// refreshInterval is how often it is read while all bearers are known.
	refreshInterval = 10 * time.Second
)

type digest = [sha256.Size]byte

// keyring knows the named keys of a directory. It remembers only which file to look in, and reads that file each time,
// so a key ends the moment that its file changes.
type keyring struct {
	dir     string
	log     *slog.Logger
	rescans *rate.Limiter
	refresh rate.Sometimes

	mu       sync.Mutex
	names    map[digest]string
	unusable []string
}

func newKeyring(dir string, log *slog.Logger) *keyring {
	return &keyring{
		dir: dir, log: log,
		rescans: rate.NewLimiter(rate.Every(rescanInterval), rescanBurst),
		refresh: rate.Sometimes{Interval: refreshInterval},
	}
}

// nameOf returns the name of a key.
func (k *keyring) nameOf(key string) (name string, found bool) {
	if k.dir == "" || key == "" {
		return "", false
	}
	sum := sha256.Sum256([]byte(key))
	k.refresh.Do(k.rescan) // Another file may have got the same key.
	if name, found := k.remembered(sum); found {
		return name, true
	}
	k.rescan()
	return k.remembered(sum)
}

// unusableNames returns those of the keys that open nothing.
func (k *keyring) unusableNames() []string {
	k.rescan()
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.unusable
}

func (k *keyring) remembered(sum digest) (name string, found bool) {
	k.mu.Lock()
	name, found = k.names[sum]
	k.mu.Unlock()
	return name, found && sha256.Sum256([]byte(readSecret(filepath.Join(k.dir, name)))) == sum
}

// rescan reads the directory, unless that has been done too often of late.
func (k *keyring) rescan() {
	if k.dir == "" || !k.rescans.Allow() {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	files, _ := os.ReadDir(k.dir) // A directory that is gone has no keys, as when its Secret is deleted.
	holders := map[string][]string{}
	for _, file := range files {
		isKubelets := strings.HasPrefix(file.Name(), "..")
		if !isKubelets && !file.IsDir() {
			key := readSecret(filepath.Join(k.dir, file.Name()))
			holders[key] = append(holders[key], file.Name())
		}
	}
	k.names = map[digest]string{}
	var unusable []string
	for key, names := range holders {
		if key == "" || len(names) > 1 || !isName(names[0]) {
			unusable = append(unusable, names...)
			continue
		}
		k.names[sha256.Sum256([]byte(key))] = names[0]
	}
	slices.Sort(unusable)
	if len(unusable) > 0 && !slices.Equal(unusable, k.unusable) {
		k.log.Warn("keys that are empty, unreadable or the same as another open nothing", "keys", unusable)
	}
	k.unusable = unusable
}

// readSecret returns the text of a file, or "" if it cannot be read.
func readSecret(path string) string {
	secret, _ := document.ReadSecret(path)
	return secret
}
