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
	// leastMark is so large that, as a number of bytes, any mark is as good as no limit.
	leastMark = 1 << 61
)

// tree is a process that leads a session, with all that it starts.
type tree struct {
	root int
	mark uint64
}

func newTree(root int) tree {
	return tree{root: root, mark: leastMark + rand.Uint64N(leastMark)} //nolint:gosec // It is no secret.
}

// kill ends all members, also those that are born meanwhile, and reports whether they are gone.
func (t tree) kill() bool {
	deadline := time.Now().Add(killTimeout)
	for {
		members := t.members()
		if len(members) == 0 || time.Now().After(deadline) {
			return len(members) == 0
		}
		for _, pid := range members {
			// No fork outruns a signal to a group. The next round finds what is left.
			if group, err := syscall.Getpgid(pid); err == nil && group > 1 {
				_ = syscall.Kill(-group, syscall.SIGKILL)
			}
			_ = syscall.Kill(pid, syscall.SIGKILL)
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

func isAlive(pid int) bool { return syscall.Kill(pid, 0) == nil }
