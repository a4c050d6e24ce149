package memory

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/gateway"
)

// maxWorkers is how many people's notes are synced at once.
const maxWorkers = 8

// peopleSyncer syncs a person's notes when they change, and when they are used a while after the last sync. Someone who
// is away costs no request and no goroutine.
type peopleSyncer struct {
	lifetime context.Context //nolint:containedctx // It is the plugin's, and workers start on demand.
	cloud    *gateway.Client
	stores   *stores
	log      *slog.Logger
	workers  sync.WaitGroup

	mu          sync.Mutex
	people      map[string]*personSync
	queue       []*personSync
	workerCount int
}

// personSync is where one person's sync stands. It holds no notes.
type personSync struct {
	name string
	// attemptDone is nil unless an attempt is queued or running, and is closed when that ends.
	attemptDone chan struct{}
	// changed says that the notes have changed since the last attempt began, and unsent that it left changes behind.
	changed, unsent bool
	lastResult      *error
	pace            pace
	// due is when a use of the notes starts the next attempt, and awaitUntil when uses stop waiting for that.
	due, awaitUntil time.Time
	retry           *time.Timer
}

func newPeopleSyncer(r *plugin.Registrar, cloud *gateway.Client, all *stores) *peopleSyncer {
	return &peopleSyncer{
		lifetime: r.Context(), cloud: cloud, stores: all, log: r.Logger(), people: map[string]*personSync{},
	}
}

func (s *peopleSyncer) wake(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.personLocked(name)
	p.changed = true
	s.enqueueLocked(p)
}

func (s *peopleSyncer) awaitRecentSync(ctx context.Context, name string) {
	attemptDone, deadline := s.refresh(name)
	if attemptDone == nil {
		return
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	select {
	case <-attemptDone:
	case <-ctx.Done():
	}
}

// refresh starts an attempt if one is due. Nobody waits for a gateway that has failed the last one.
func (s *peopleSyncer) refresh(name string) (attemptDone <-chan struct{}, awaitUntil time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.personLocked(name)
	if time.Now().Before(p.due) {
		return nil, time.Time{}
	}
	s.enqueueLocked(p)
	if p.awaitUntil.IsZero() && !isFailure(p.lastResult) {
		p.awaitUntil = time.Now().Add(maxSyncWait)
	}
	return p.attemptDone, p.awaitUntil
}

// syncNow waits until no attempt is left, and so also for the one that follows an attempt under way.
func (s *peopleSyncer) syncNow(ctx context.Context, name string) error {
	s.wake(name)
	for {
		s.mu.Lock()
		p := s.personLocked(name)
		attemptDone, result := p.attemptDone, p.lastResult
		s.mu.Unlock()
		if attemptDone == nil && result != nil {
			return *result
		}
		select {
		case <-attemptDone:
		case <-ctx.Done():
			return errNoAnswerYet
		}
	}
}

func (s *peopleSyncer) personLocked(name string) *personSync {
	if s.people[name] == nil {
		s.people[name] = &personSync{name: name}
	}
	return s.people[name]
}

func (s *peopleSyncer) enqueueLocked(p *personSync) {
	if p.attemptDone != nil || s.lifetime.Err() != nil {
		return
	}
	p.stopRetry()
	p.attemptDone = make(chan struct{})
	s.queue = append(s.queue, p)
	if s.workerCount < maxWorkers {
		s.workerCount++
		s.workers.Go(s.work)
	}
}

func (p *personSync) stopRetry() {
	if p.retry != nil {
		p.retry.Stop()
	}
}

func (s *peopleSyncer) work() {
	for p := s.next(); p != nil; p = s.next() {
		unsent, err := s.attempt(s.lifetime, p.name, (*exchange).syncOnce)
		s.recordAttempt(p, unsent, err)
	}
}

// next returns nil to a worker that is to end.
func (s *peopleSyncer) next() *personSync {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 || s.lifetime.Err() != nil {
		s.workerCount--
		return nil
	}
	p := s.queue[0]
	s.queue = s.queue[1:]
	p.changed = false
	return p
}

func (s *peopleSyncer) attempt(
	ctx context.Context, name string, run func(*exchange, context.Context) error,
) (unsent bool, _ error) {
	notes, release, err := s.stores.open(name)
	if err != nil {
		return true, errUnreadable
	}
	defer release()
	e := &exchange{cloud: s.cloud, store: notes, log: s.log.With("caller", name)}
	e.recallRemote()
	err = run(e, ctx)
	return notes.read().hasUnsyncedChanges(), err
}

// recordAttempt keeps an attempt's result for the page, logs the first failure of a series, and plans the next.
func (s *peopleSyncer) recordAttempt(p *personSync, unsent bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && s.lifetime.Err() == nil && !isFailure(p.lastResult) {
		s.log.Warn("memory is not being synced", "caller", p.name, "cause", err.Error())
	}
	wait := p.pace.after(err)
	p.lastResult = &err
	p.unsent = unsent
	p.due = time.Now().Add(wait)
	p.awaitUntil = time.Time{}
	close(p.attemptDone)
	p.attemptDone = nil
	if p.changed {
		s.enqueueLocked(p)
	} else if unsent {
		p.retry = time.AfterFunc(wait, func() { s.wake(p.name) })
	}
}

// flush sends the last changes, after the plugin's lifetime has ended.
func (s *peopleSyncer) flush(ctx context.Context) {
	names := s.stop()
	var senders sync.WaitGroup
	defer senders.Wait()
	for range maxWorkers {
		senders.Go(func() {
			for name := range names {
				unsent := true
				if ctx.Err() == nil {
					unsent, _ = s.attempt(ctx, name, (*exchange).flush)
				}
				if unsent {
					s.log.Warn("the last changes to memory were not synced", "caller", name)
				}
			}
		})
	}
}

// stop waits for the workers, and returns the people who have changes to send.
func (s *peopleSyncer) stop() <-chan string {
	s.mu.Lock() // An enqueue that began during the lifetime has started its worker by now.
	s.queue = nil
	s.mu.Unlock()
	s.workers.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	names := make(chan string, len(s.people))
	defer close(names)
	for name, p := range s.people {
		p.stopRetry()
		if p.changed || p.unsent {
			names <- name
		}
	}
	return names
}
