// Package lrucache keeps the values that were used last, within a total size and for a while.
package lrucache

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	maxEntries = 1024
	// lifetime lets a process that has fallen idle give the memory back. After such a pause, making a value again costs
	// nothing that anyone would notice.
	lifetime = time.Minute
)

// Cache lends each value to one user at a time: Take removes it, and Put gives it back.
type Cache[V any] struct {
	mu        sync.Mutex
	freeBytes int
	entries   *simplelru.LRU[string, sized[V]]
}

type sized[V any] struct {
	value  V
	size   int
	expiry *time.Timer
}

// New returns a cache of that many bytes.
func New[V any](bytes int) *Cache[V] {
	c := &Cache[V]{freeBytes: bytes}
	c.entries, _ = simplelru.NewLRU(maxEntries, func(_ string, evicted sized[V]) { // The count is positive.
		c.freeBytes += evicted.size
		evicted.expiry.Stop()
	})
	return c
}

// Take removes and returns a value.
func (c *Cache[V]) Take(key string) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, ok := c.entries.Peek(key)
	c.entries.Remove(key)
	return entry.value, ok
}

// Put adds a value, and drops the oldest until all fit.
func (c *Cache[V]) Put(key string, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, sized[V]{value, size, time.AfterFunc(lifetime, func() { c.Take(key) })})
	c.freeBytes -= size
	for c.freeBytes < 0 {
		c.entries.RemoveOldest()
	}
}
