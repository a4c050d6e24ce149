//go:build !linux

package sandbox

import (
	"context"
	"syscall"
)

// Here the system reaps orphans and picks no victim for lack of memory, and a tree is no more than its process group.

func takeCharge() error { return nil }

func offerToOOMKiller(int) {}

func (*children) reap(context.Context) {}

func hasChildren() bool { return true }

func (tree) applyMark() error { return nil }

func (t tree) members() []int {
	if syscall.Kill(-t.root, 0) != nil {
		return nil
	}
	return []int{-t.root}
}

func residentPages(int) int { return 0 }
