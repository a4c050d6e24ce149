package sandbox

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxRunning          = 128
	maxRunningInSession = 16
	// maxRecords is how many ended commands are kept of each kind: those that are asked for later, and the others.
	maxRecords = 128
	// repeatWindow is longer than a client goes on repeating a request to start.
	repeatWindow = 5 * time.Minute

	stoppingMessage = "the sandbox is stopping"
)

type commandKey struct{ session, id string }

// commands has the commands of one run of the server. They are in memory only, and so work on a full disk.
type commands struct {
	boot           string
	abandonTimeout time.Duration
	work           sync.WaitGroup

	mu      sync.Mutex
	byKey   map[commandKey]*command
	running []*command
	// endedLater has those whose end no client has waited for, and endedAtOnce the others, oldest first.
	endedLater, endedAtOnce []*command
	// forgottenUpTo is the latest start of a command whose record was dropped.
	forgottenUpTo time.Time
	closed        bool
}

func newCommands() *commands {
	return &commands{boot: rand.Text(), abandonTimeout: abandonTimeout, byKey: map[commandKey]*command{}}
}

// startCommand returns the command with that id, and starts it if there is none.
func (s *Server) startCommand(request startRequest) (*command, *Refusal) {
	all := s.commands
	all.mu.Lock()
	defer all.mu.Unlock()
	if c := all.byKey[commandKey{request.Session, request.ID}]; c != nil {
		return c, nil
	}
	if refusal := all.checkStart(request); refusal != nil {
		return nil, refusal
	}
	p, err := s.startShell(request.Command)
	if err != nil {
		return nil, &Refusal{Status: http.StatusUnprocessableEntity, Message: err.Error()}
	}
	ctx, c := newCommand(request.Command, Running)
	c.tree = p.tree
	all.byKey[c.key()] = c
	all.running = append(all.running, c)
	all.work.Go(func() { s.supervise(ctx, c, p) })
	s.memory.wake()
	return c, nil
}

// checkStart is called with mu held.
func (all *commands) checkStart(request startRequest) *Refusal {
	var own []string
	for _, c := range all.running {
		if c.Session == request.Session {
			own = append(own, c.ID)
		}
	}
	switch {
	case request.Repeat && time.Since(all.forgottenUpTo) < repeatWindow:
		return &Refusal{Status: http.StatusGone, Message: "the sandbox may have dropped its record of the command"}
	case all.closed:
		return &Refusal{Status: http.StatusServiceUnavailable, Message: stoppingMessage}
	case len(own) >= maxRunningInSession:
		const format = "%d commands of this session still run, which is the limit; kill one of %s"
		return &Refusal{
			Status:  http.StatusTooManyRequests,
			Message: fmt.Sprintf(format, len(own), strings.Join(own, ", ")),
		}
	case len(all.running) >= maxRunning:
		message := fmt.Sprintf("%d commands still run in the sandbox, which is the limit", maxRunning)
		return &Refusal{Status: http.StatusTooManyRequests, Message: message}
	}
	return nil
}

func (all *commands) find(key commandKey) *command {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byKey[key]
}

// forestall sees to it that a command which has not arrived yet never starts.
func (all *commands) forestall(key commandKey) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byKey[key] != nil {
		return
	}
	_, c := newCommand(Command{Session: key.session, ID: key.id}, Killed)
	close(c.ended)
	close(c.gone)
	all.byKey[key] = c
	all.keep(&all.endedAtOnce, c)
}

// retire notes that nothing of a command runs any more.
func (all *commands) retire(c *command) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.running = slices.DeleteFunc(all.running, func(other *command) bool { return other == c })
	if c.Background || isClosed(c.ended) {
		all.keep(&all.endedLater, c)
	} else {
		all.keep(&all.endedAtOnce, c)
	}
	close(c.gone)
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// keep is called with mu held.
func (all *commands) keep(records *[]*command, c *command) {
	*records = append(*records, c)
	if len(*records) <= maxRecords {
		return
	}
	oldest := (*records)[0]
	*records = slices.Delete(*records, 0, 1)
	delete(all.byKey, oldest.key())
	if oldest.began.After(all.forgottenUpTo) {
		all.forgottenUpTo = oldest.began
	}
}

func (all *commands) listRunning() []*command {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.Clone(all.running)
}

// endSession kills the commands of a session, and drops their records.
func (all *commands) endSession(session string) {
	isOwn := func(c *command) bool { return c.Session == session }
	own := slices.DeleteFunc(all.listRunning(), func(c *command) bool { return !isOwn(c) })
	killAll(own, Killed)
	all.mu.Lock()
	defer all.mu.Unlock()
	all.endedLater = slices.DeleteFunc(all.endedLater, isOwn)
	all.endedAtOnce = slices.DeleteFunc(all.endedAtOnce, isOwn)
	for key := range all.byKey {
		if key.session == session {
			delete(all.byKey, key)
		}
	}
}

// close kills all commands, and starts no more.
func (all *commands) close() {
	all.mu.Lock()
	all.closed = true
	all.mu.Unlock()
	killAll(all.listRunning(), Interrupted)
	all.work.Wait()
}

func killAll(list []*command, why State) {
	for _, c := range list {
		c.stop(stopCause(why))
	}
	for _, c := range list {
		<-c.gone
	}
}
