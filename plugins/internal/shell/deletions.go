package shell

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/durable"
	"github.com/oharness/oharness-operator/internal/sandbox"
)

const (
	minRetryDelay = 250 * time.Millisecond
	maxRetryDelay = 30 * time.Second
	// deleteTimeout bounds the wait for one folder. The sandbox goes on removing it.
	deleteTimeout = time.Minute
)

// deletions removes the folders of deleted sessions in the background. Until one is gone, an empty file has its name,
// so neither a sandbox that is down nor a restart leaves it behind.
type deletions struct {
	client *sandbox.Client
	dir    string
	log    *slog.Logger
	added  chan struct{}
	worker sync.WaitGroup

	mu sync.Mutex
	// unwritten are those for which the volume had no room.
	unwritten []string
}

func newDeletions(r *plugin.Registrar, client *sandbox.Client) *deletions {
	dir := filepath.Join(r.DataDir(), "shell", "deleted")
	return &deletions{client: client, dir: dir, log: r.Logger(), added: make(chan struct{}, 1)}
}

func (d *deletions) register(r *plugin.Registrar) error {
	return errors.Join(
		r.Hooks(plugin.Hooks{SessionDelete: func(_ context.Context, event plugin.SessionDelete) error {
			d.add(event.SessionKey)
			return nil
		}}),
		r.OnStart(func(ctx context.Context) error {
			d.worker.Go(func() { d.work(ctx) })
			return nil
		}),
		r.OnDispose(func(context.Context) error {
			d.worker.Wait()
			return nil
		}),
	)
}

func (d *deletions) add(session string) {
	d.note(session)
	select {
	case d.added <- struct{}{}:
	default:
	}
}

func (d *deletions) note(session string) {
	err := errors.Join(os.MkdirAll(d.dir, 0o700), os.WriteFile(filepath.Join(d.dir, session), nil, 0o600))
	if err == nil && durable.SyncDir(d.dir) == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unwritten = append(d.unwritten, session)
}

func (d *deletions) work(ctx context.Context) {
	delay := minRetryDelay
	for {
		err := d.sweep(ctx)
		if err != nil && delay == minRetryDelay && ctx.Err() == nil {
			d.log.Warn("a deleted session's folder is still in the sandbox; trying again", "error", err.Error())
		}
		var retry <-chan time.Time
		if err == nil {
			delay = minRetryDelay
		} else {
			retry = time.After(delay)
			delay = min(2*delay, maxRetryDelay)
		}
		select {
		case <-d.added:
		case <-retry:
		case <-ctx.Done():
			return
		}
	}
}

// sweep goes on past a folder that the sandbox cannot remove, and stops if the sandbox does not answer.
func (d *deletions) sweep(ctx context.Context) (err error) {
	d.mu.Lock()
	unwritten := d.unwritten
	d.unwritten = nil
	d.mu.Unlock()
	pending := slices.Clone(unwritten)
	noted, _ := os.ReadDir(d.dir) // The first deletion makes it.
	for _, entry := range noted {
		pending = append(pending, entry.Name())
	}
	isDown := false
	for i, session := range pending {
		if !isDown {
			failure := d.remove(ctx, session)
			if failure == nil {
				continue
			}
			_, isRefusal := errors.AsType[*sandbox.Refusal](failure)
			isDown = !isRefusal
			err = failure
		}
		if i < len(unwritten) {
			d.note(session)
		}
	}
	return err
}

func (d *deletions) remove(ctx context.Context, session string) error {
	ctx, cancel := context.WithTimeout(ctx, deleteTimeout)
	defer cancel()
	if err := d.client.DeleteSession(ctx, session); err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(d.dir, session)) // If it stays, the deletion is repeated, which does no harm.
	return nil
}
