package memory

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/gateway"
)

const (
	syncPeriod    = time.Minute
	minRetryDelay = time.Second
	// maxSyncWait is how long a prompt or the page waits for a sync, such as the one that gives a new pod its memory.
	maxSyncWait = 2 * time.Second
	// finalSyncTimeout is the part of the plugin's cleanup that the last sync may take.
	finalSyncTimeout = 3 * time.Second
)

var errNoAnswerYet = errors.New("the Cloud gateway has not answered yet")

// syncer keeps the notes in step with a gateway, in the background. Local memory never waits for it. It syncs the
// token's notes itself, all the time, and leaves those of others to people.
type syncer struct {
	token   exchange
	people  *peopleSyncer
	changed chan struct{}
	// asked starts an attempt, whose result goes to the channel that it carries.
	asked chan chan<- error
	// firstAttemptDone is closed after the first attempt, or maxSyncWait.
	firstAttemptDone chan struct{}
	// lastResult is nil before the first attempt, and points to nil after a success.
	lastResult atomic.Pointer[error]
}

func newSyncer(r *plugin.Registrar, login gateway.Config, all *stores) (*syncer, error) {
	cloud, err := gateway.New(r, login)
	s := &syncer{
		token:            exchange{cloud: cloud, store: all.token, log: r.Logger()},
		people:           newPeopleSyncer(r, cloud, all),
		changed:          make(chan struct{}, 1),
		asked:            make(chan chan<- error),
		firstAttemptDone: make(chan struct{}),
	}
	var workers sync.WaitGroup
	return s, errors.Join(err,
		r.OnStart(func(ctx context.Context) error {
			workers.Go(func() { s.work(ctx) })
			workers.Go(func() {
				for _, name := range all.peopleWithUnsyncedChanges(ctx) {
					s.people.wake(name)
				}
			})
			return nil
		}),
		r.OnDispose(func(ctx context.Context) error {
			workers.Wait()
			ctx, cancel := context.WithTimeout(ctx, finalSyncTimeout)
			defer cancel()
			workers.Go(func() { s.people.flush(ctx) })
			defer workers.Wait()
			err := s.token.flush(ctx)
			if err != nil && all.token.read().hasUnsyncedChanges() {
				r.Logger().Warn("the last changes to memory were not synced")
			}
			return nil
		}))
}

func (s *syncer) work(ctx context.Context) {
	releasePrompts := sync.OnceFunc(func() { close(s.firstAttemptDone) })
	timeout := time.AfterFunc(maxSyncWait, releasePrompts)
	defer timeout.Stop()
	var pace pace
	var asker chan<- error
	for {
		err := s.token.syncOnce(ctx)
		s.recordAttempt(ctx, err)
		releasePrompts()
		if asker != nil {
			asker <- err
			asker = nil
		}
		select {
		case asker = <-s.asked:
		case <-time.After(pace.after(err)):
		case <-s.changed:
		case <-ctx.Done():
			return
		}
	}
}

// pace spaces the attempts for one caller's notes.
type pace struct {
	retryDelay time.Duration
}

// after returns the time from an attempt with that result to the next.
func (p *pace) after(err error) time.Duration {
	if err == nil {
		p.retryDelay = 0
		return syncPeriod
	}
	p.retryDelay = min(max(2*p.retryDelay, minRetryDelay), syncPeriod)
	return p.retryDelay
}

func isFailure(result *error) bool { return result != nil && *result != nil }

// recordAttempt logs the first failure of a series.
func (s *syncer) recordAttempt(ctx context.Context, err error) {
	previous := s.lastResult.Swap(&err)
	if err != nil && ctx.Err() == nil && !isFailure(previous) {
		s.token.log.Warn("memory is not being synced", "cause", err.Error())
	}
}

// syncNow returns the result of an attempt that begins after the call. An earlier one says nothing of the present.
func (s *syncer) syncNow(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, maxSyncWait)
	defer cancel()
	if name != "" {
		return s.people.syncNow(ctx, name)
	}
	result := make(chan error, 1)
	select {
	case s.asked <- result:
	case <-ctx.Done():
		return errNoAnswerYet
	}
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return errNoAnswerYet
	}
}

// wake and awaitRecentSync do nothing when sync is off.
func (s *syncer) wake(name string) {
	switch {
	case s == nil:
	case name != "":
		s.people.wake(name)
	default:
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
}

func (s *syncer) awaitRecentSync(ctx context.Context, name string) {
	switch {
	case s == nil:
	case name != "":
		s.people.awaitRecentSync(ctx, name)
	default:
		select {
		case <-s.firstAttemptDone:
		case <-ctx.Done():
		}
	}
}
