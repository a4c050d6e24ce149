package sandbox

import (
	"context"
	"math/rand/v2"
	"syscall"
	"time"
)

const (
	// killTimeout is how long a tree may take to die. One that waits for a disk can take longer.
	killTimeout  = 5 * time.Second
	killInterval = 2 * time.Millisecond
)

// tree is a process that leads a session, with all that it starts.
type tree struct {
	root int
	mark uint64
}

func newTree(root int) tree {
	// As a number of bytes, any mark is as good as no limit.
	const least = 1 << 61
	return tree{root: root, mark: least + rand.Uint64N(least)} //nolint:gosec // It is no secret.
}

// kill ends all members, also those that are born meanwhile, and reports whether they are gone.
func (t tree) kill() bool {
	deadline := time.Now().Add(killTimeout)
	for {
		members := t.members()
		_ = syscall.Kill(-t.root, syscall.SIGKILL) // No fork outruns a signal to the group, which may be empty.
		if len(members) == 0 || time.Now().After(deadline) {
			return len(members) == 0
		}
		for _, pid := range members {
			_ = syscall.Kill(pid, syscall.SIGKILL) // The next round finds what is left.
		}
		time.Sleep(killInterval)
	}
}

// pause waits that long, and reports false if ctx ended first.
func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
