package memory

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/gateway"
)

const (
	syncPeriod    = time.Minute
	minRetryDelay = time.Second
	// firstSyncTimeout is how long after the start a prompt waits for the first sync, which gives a new pod its memory.
	firstSyncTimeout = 2 * time.Second
	// finalSyncTimeout is the part of the plugin's cleanup that the last sync may take.
	finalSyncTimeout = 3 * time.Second

	actionRejoin = "rejoin"
)

var errOtherLogin = errors.New("these notes were synced with another login, and are not sent to this one")

// syncer keeps the notes in step with a gateway, in the background. Local memory never waits for it.
type syncer struct {
	cloud   *gateway.Client
	store   *store
	log     *slog.Logger
	changed chan struct{}
	// firstAttemptDone is closed after the first attempt, or firstSyncTimeout.
	firstAttemptDone chan struct{}
	// lastResult is nil before the first attempt, and points to nil after a success.
	lastResult atomic.Pointer[error]
	// remote is the gateway's side as last seen. The worker alone uses it.
	remote wire.Memory
}

func newSyncer(r *plugin.Registrar, login gateway.Config, notes *store) (*syncer, error) {
	cloud, err := gateway.New(r, login)
	s := &syncer{
		cloud:            cloud,
		store:            notes,
		log:              r.Logger(),
		changed:          make(chan struct{}, 1),
		firstAttemptDone: make(chan struct{}),
	}
	var worker sync.WaitGroup
	return s, errors.Join(err,
		r.OnStart(func(ctx context.Context) error {
			worker.Go(func() { s.work(ctx) })
			return nil
		}),
		r.OnDispose(func(ctx context.Context) error {
			worker.Wait()
			ctx, cancel := context.WithTimeout(ctx, finalSyncTimeout)
			defer cancel()
			err := s.flush(ctx)
			if err != nil && notes.read().hasUnsyncedChanges() {
				s.log.Warn("the last changes to memory were not synced")
			}
			return nil
		}))
}

func (s *syncer) work(ctx context.Context) {
	releasePrompts := sync.OnceFunc(func() { close(s.firstAttemptDone) })
	timeout := time.AfterFunc(firstSyncTimeout, releasePrompts)
	defer timeout.Stop()
	retryDelay := minRetryDelay
	for {
		err := s.syncOnce(ctx)
		s.recordAttempt(ctx, err)
		releasePrompts()
		wait := syncPeriod
		if err != nil {
			wait = retryDelay
			retryDelay = min(2*retryDelay, syncPeriod)
		} else {
			retryDelay = minRetryDelay
		}
		select {
		case <-time.After(wait):
		case <-s.changed:
		case <-ctx.Done():
			return
		}
	}
}

// recordAttempt keeps an attempt's result for the page, and logs the first failure of a series.
func (s *syncer) recordAttempt(ctx context.Context, err error) {
	previous := s.lastResult.Swap(&err)
	wasFailing := previous != nil && *previous != nil
	if err != nil && ctx.Err() == nil && !wasFailing {
		s.log.Warn("memory is not being synced", "cause", err.Error())
	}
}

// flush sends the local changes, and what the gateway has lost since the last sync. No later attempt follows, so it
// starts over when another write has got in between.
func (s *syncer) flush(ctx context.Context) error {
	if now := s.store.read(); len(now.Notes) == 0 && !now.hasUnsyncedChanges() {
		return nil
	}
	for {
		err := s.syncOnce(ctx)
		if gateway.CodeOf(err) != wire.CodeConflict {
			return err
		}
	}
}

// claim ties the notes to their owner before any is sent. While there is nothing to send, the owner may change.
func (s *syncer) claim(owner string) error {
	if s.store.read().Synced.Owner == owner {
		return nil
	}
	return s.store.change(func(c *contents) error {
		if c.Synced.Owner != "" && len(c.Notes)+len(c.Synced.Base) > 0 {
			return errOtherLogin
		}
		c.Synced = synced{Owner: owner}
		return nil
	})
}

func (s *syncer) syncOnce(ctx context.Context) error {
	cloud := s.cloud.Pinned()
	remote, err := gateway.Post[wire.Memory](ctx, cloud, wire.PathMemoryGet,
		wire.MemoryRequest{Revision: s.remote.Revision})
	if err != nil {
		return err
	}
	if remote.Revision == s.remote.Revision {
		remote.Notes = s.remote.Notes
	}
	if err := s.claim(cloud.Origin() + " " + remote.User); err != nil {
		return err
	}
	local := s.store.read()
	merged := merge(local.Synced.baseFor(remote), local.Notes, remote.Notes)
	if err := merged.Validate(); err != nil {
		return err
	}
	if !maps.Equal(merged, remote.Notes) {
		restored := local.Synced.Revision != "" && !local.Synced.isAncestorOf(remote)
		put := wire.MemoryRequest{Revision: remote.Revision, Notes: merged}
		remote, err = gateway.Post[wire.Memory](ctx, cloud, wire.PathMemoryPut, put)
		if err != nil {
			return err
		}
		if restored {
			s.log.WarnContext(ctx, "the gateway had lost changes to memory, as after a restore; they were sent again")
		}
	}
	remote.Notes = merged
	s.remote = remote
	return s.recordAgreement(local, remote)
}

// recordAgreement records that both sides hold a memory, which was merged from local as it was then.
func (s *syncer) recordAgreement(local contents, agreed wire.Memory) error {
	if local.Synced.Revision == agreed.Revision && maps.Equal(local.Notes, agreed.Notes) {
		return nil
	}
	return s.store.change(func(now *contents) error {
		now.Notes = merge(digestsOf(local.Notes), now.Notes, agreed.Notes) // Notes may have changed meanwhile.
		now.Synced = local.Synced.after(agreed)
		return nil
	})
}

// wake and awaitFirstSync do nothing when sync is off.
func (s *syncer) wake() {
	if s == nil {
		return
	}
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *syncer) awaitFirstSync(ctx context.Context) {
	if s == nil {
		return
	}
	select {
	case <-s.firstAttemptDone:
	case <-ctx.Done():
	}
}

func (s *syncer) section() plugin.PageSection {
	section := plugin.PageSection{Title: "Sync", Text: "Starting."}
	switch last := s.lastResult.Load(); {
	case last == nil:
	case *last == nil:
		section.Text = "In step with the gateway."
	case errors.Is(*last, errOtherLogin):
		section.Forms = []plugin.PageForm{{Action: actionRejoin, Label: "Send them to this login"}}
		fallthrough
	default:
		section.Text = "Not in step: " + (*last).Error() + ". Local memory works as usual."
	}
	return section
}

func (s *syncer) rejoin() error {
	defer s.wake()
	return s.store.change(func(c *contents) error {
		c.Synced = synced{}
		return nil
	})
}
