package attachment

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// roomBytes is a small part of a pod's memory, since each byte is copied a few times on its way.
const roomBytes = 32 << 20

// Room bounds the bytes of attachments that are in memory for one purpose. Its zero value is ready to use.
type Room struct {
	once sync.Once
	free *semaphore.Weighted
}

// Take waits its turn for that many bytes. Calling release again does nothing.
func (r *Room) Take(ctx context.Context, size int64) (release func(), err error) {
	r.once.Do(func() { r.free = semaphore.NewWeighted(roomBytes) })
	if err := r.free.Acquire(ctx, size); err != nil {
		return nil, context.Cause(ctx)
	}
	return sync.OnceFunc(func() { r.free.Release(size) }), nil
}
