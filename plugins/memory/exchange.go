package memory

import (
	"context"
	"errors"
	"log/slog"
	"maps"

	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/gateway"
)

var errOtherLogin = errors.New("these notes were synced with another login, and are not sent to this one")

// exchange brings one caller's notes in step with the gateway. One goroutine uses it at a time.
type exchange struct {
	cloud *gateway.Client
	store *store
	log   *slog.Logger
	// remote is the gateway's side as last seen.
	remote wire.Memory
}

// recallRemote spares the gateway from sending notes that have not changed on either side.
func (e *exchange) recallRemote() {
	if local := e.store.read(); !local.hasUnsyncedChanges() {
		e.remote = wire.Memory{Revision: local.Synced.Revision, Notes: local.Notes}
	}
}

// flush sends the local changes, and what the gateway has lost since the last sync. No later attempt follows, so it
// starts over when another write has got in between.
func (e *exchange) flush(ctx context.Context) error {
	if now := e.store.read(); len(now.Notes) == 0 && !now.hasUnsyncedChanges() {
		return nil
	}
	for {
		err := e.syncOnce(ctx)
		if gateway.CodeOf(err) != wire.CodeConflict {
			return err
		}
	}
}

// claim ties the notes to their owner before any is sent. While there is nothing to send, the owner may change.
func (e *exchange) claim(owner string) error {
	if e.store.read().Synced.Owner == owner {
		return nil
	}
	return e.store.change(func(c *contents) error {
		if c.Synced.Owner != "" && len(c.Notes)+len(c.Synced.Base) > 0 {
			return errOtherLogin
		}
		c.Synced = synced{Owner: owner}
		return nil
	})
}

func (e *exchange) syncOnce(ctx context.Context) error {
	if e.store.person != "" {
		ctx = plugin.WithCaller(ctx, plugin.Caller{Name: e.store.person})
	}
	cloud := e.cloud.Pinned()
	remote, err := gateway.Post[wire.Memory](ctx, cloud, wire.PathMemoryGet,
		wire.MemoryRequest{Revision: e.remote.Revision})
	if err != nil {
		return err
	}
	if remote.Revision == e.remote.Revision {
		remote.Notes = e.remote.Notes
	}
	if err := e.claim(cloud.Origin() + " " + remote.User); err != nil {
		return err
	}
	local := e.store.read()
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
			e.log.WarnContext(ctx, "the gateway had lost changes to memory, as after a restore; they were sent again")
		}
	}
	remote.Notes = merged
	e.remote = remote
	return e.recordAgreement(local, remote)
}

// recordAgreement records that both sides hold a memory, which was merged from local as it was then.
func (e *exchange) recordAgreement(local contents, agreed wire.Memory) error {
	if local.Synced.Revision == agreed.Revision && maps.Equal(local.Notes, agreed.Notes) {
		return nil
	}
	return e.store.change(func(now *contents) error {
		now.Notes = merge(digestsOf(local.Notes), now.Notes, agreed.Notes) // Notes may have changed meanwhile.
		now.Synced = local.Synced.after(agreed)
		return nil
	})
}
