package sandbox

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// reapInterval lets the orphans that end together share one look at the process table.
const reapInterval = 100 * time.Millisecond

// takeCharge makes this process the parent of its children's orphans, and closes its memory to them.
func takeCharge() error {
	return errors.Join(
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
	)
}

// offerToOOMKiller has the kernel end this process, or one that it starts, sooner than the server.
func offerToOOMKiller(pid int) {
	// The process may have ended, and not every container runtime has this file.
	_ = os.WriteFile("/proc/"+strconv.Itoa(pid)+"/oom_score_adj", []byte("1000"), 0)
}

// reap collects orphans until ctx ends.
func (c *children) reap(ctx context.Context) {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, unix.SIGCHLD)
	defer signal.Stop(ended)
	for pause(ctx, reapInterval) {
		if hasChildren() {
			c.reapOrphans()
		}
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
}

func (c *children) reapOrphans() {
	self := os.Getpid()
	table := processTable()
	c.starting.Lock()
	defer c.starting.Unlock()
	for _, p := range table {
		if _, awaited := c.pids.Load(p.pid); p.parent == self && p.ended && !awaited {
			_, _ = unix.Wait4(p.pid, nil, unix.WNOHANG, nil) // Nobody asks how an orphan ended.
		}
	}
}

func hasChildren() bool {
	err := unix.Waitid(unix.P_ALL, 0, &unix.Siginfo{}, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	return !errors.Is(err, unix.ECHILD)
}

type processEntry struct {
	pid, parent, session int
	ended                bool
	residentPages        int
}

func processTable() []processEntry {
	entries, _ := os.ReadDir("/proc") // Without it, a tree is no more than its process group.
	var table []processEntry
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if p, ok := readProcess(pid); ok {
			table = append(table, p)
		}
	}
	return table
}

func readProcess(pid int) (processEntry, bool) {
	// These are places in /proc/PID/stat, counted from the field after the name.
	const state, parent, session, threads, resident = 0, 1, 3, 17, 21
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if err != nil || len(fields) <= resident {
		return processEntry{}, false
	}
	number := func(place int) int {
		n, _ := strconv.Atoi(fields[place])
		return n
	}
	return processEntry{
		pid: pid, parent: number(parent), session: number(session), residentPages: number(resident),
		ended: fields[state] == "Z" && number(threads) <= 1,
	}, true
}

// applyMark gives the root the tree's mark, as its limit of resident memory. Linux does not enforce that limit, but
// hands it down through fork, exec and setsid, whatever the environment. Unlike a cgroup, it takes no privilege.
func (t tree) applyMark() error {
	return unix.Prlimit(t.root, unix.RLIMIT_RSS, &unix.Rlimit{Cur: t.mark, Max: t.mark}, nil)
}

// markOf returns zero for a process that has none.
func markOf(pid int) uint64 {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_RSS, nil, &limit) != nil || limit.Max < leastMark || limit.Max >= 2*leastMark {
		return 0
	}
	return limit.Max
}

// members returns the living processes that have the mark, are in the root's session, or descend from one of those.
func (t tree) members() []int {
	table := processTable()
	inTree := map[int]bool{}
	byParent := map[int][]processEntry{}
	var found []processEntry
	for _, p := range table {
		byParent[p.parent] = append(byParent[p.parent], p)
		// Once the root has ended, another tree's root may get its number.
		if mark := markOf(p.pid); mark == t.mark || mark == 0 && p.session == t.root {
			inTree[p.pid] = true
			found = append(found, p)
		}
	}
	var living []int
	for i := 0; i < len(found); i++ {
		for _, child := range byParent[found[i].pid] {
			if !inTree[child.pid] {
				inTree[child.pid] = true
				found = append(found, child)
			}
		}
		if !found[i].ended {
			living = append(living, found[i].pid)
		}
	}
	return living
}

// residentPages returns how much memory a process holds.
func residentPages(pid int) int {
	p, _ := readProcess(pid)
	return p.residentPages
}
