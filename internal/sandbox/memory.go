package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	cgroupRoot = "/sys/fs/cgroup"
	// memoryInterval is so short that few programs get from memoryPercent of the limit to all of it unseen.
	memoryInterval = 10 * time.Millisecond
	memoryPercent  = 90
	// memoryRelief is the time that a killed process has to give its memory back, before another is chosen.
	memoryRelief = 2 * time.Second
)

// memory is the container's memory cgroup, of version 1 or 2. Where there is none, all its numbers are zero.
type memory struct {
	dir string
	// events is the file that counts the kernel's kills.
	events string
	// ownKills counts those of the guard.
	ownKills atomic.Int64
	woken    chan struct{}
}

// findMemory looks below the root for the cgroup that a text in the form of /proc/self/cgroup names. In a container,
// that cgroup is often mounted as the root itself.
func findMemory(root, membership string) *memory {
	m := &memory{woken: make(chan struct{}, 1)}
	for line := range strings.Lines(membership) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, path, _ := strings.Cut(rest, ":")
		events, known := map[string]string{"": "memory.events", "memory": "memory.oom_control"}[controllers]
		for _, dir := range []string{filepath.Join(root, controllers, path), filepath.Join(root, controllers)} {
			if _, err := os.Stat(filepath.Join(dir, events)); known && err == nil {
				m.dir, m.events = dir, events
				return m
			}
		}
	}
	return m
}

// sum adds up the numbers that follow these keys in a file. The empty key stands for a number on its own.
func (m *memory) sum(file string, keys ...string) (total int64) {
	if m.dir == "" {
		return 0
	}
	text, _ := os.ReadFile(filepath.Join(m.dir, file)) //nolint:gosec // It is a file of the kernel's.
	for line := range strings.Lines(string(text)) {
		for _, key := range keys {
			if value, ok := strings.CutPrefix(line, key); ok {
				n, _ := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
				total += n
			}
		}
	}
	return total
}

func (m *memory) oomKills() int64 { return m.sum(m.events, "oom_kill ") + m.ownKills.Load() }

// killsAll reports whether the kernel would kill the server along with a command, as kubelets have it do in version 2.
func (m *memory) killsAll() bool { return m.sum("memory.oom.group", "") == 1 }

// isNearlyFull leaves out the page cache, which the kernel gives up by itself.
func (m *memory) isNearlyFull() bool {
	limit := m.sum("memory.max", "")
	return limit > 0 && m.sum("memory.stat", "anon ", "shmem ") > limit/100*memoryPercent
}

func (m *memory) wake() {
	select {
	case m.woken <- struct{}{}:
	default:
	}
}

// guardMemory kills the largest process of any command shortly before the kernel would kill the whole container.
func (s *Server) guardMemory(ctx context.Context) {
	for pause(ctx, memoryInterval) {
		running := s.commands.listRunning()
		if len(running) == 0 {
			select {
			case <-s.memory.woken:
			case <-ctx.Done():
			}
		} else if s.memory.isNearlyFull() {
			s.memory.killLargest(ctx, running)
		}
	}
}

func (m *memory) killLargest(ctx context.Context, running []*command) {
	victim, most := 0, 0
	for _, c := range running {
		for _, pid := range c.tree.members() {
			if pages := residentPages(pid); pages > most {
				victim, most = pid, pages
			}
		}
	}
	// If files in memory fill it, to kill small processes would not help, and would stop the rm that does.
	const worthwhilePart = 100
	if victim == 0 || int64(most)*int64(os.Getpagesize()) < m.sum("memory.max", "")/worthwhilePart {
		pause(ctx, lingerInterval)
		return
	}
	m.ownKills.Add(1)
	_ = syscall.Kill(victim, syscall.SIGKILL) // It may have ended by itself.
	for deadline := time.Now().Add(memoryRelief); isAlive(victim) && time.Now().Before(deadline); {
		time.Sleep(killInterval)
	}
}

func ownMemory() *memory {
	membership, _ := os.ReadFile("/proc/self/cgroup") // Not every system has cgroups.
	return findMemory(cgroupRoot, string(membership))
}
