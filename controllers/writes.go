package controllers

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// cacheLag is how long a write is waited for. An object that somebody deletes at once may never be seen.
const cacheLag = 3 * time.Second

// ownWrites holds a reconcile back until the cache shows the writes of the one before, so that none is made twice.
// Safety does not rest on it, but on fixed names and preconditions.
type ownWrites struct {
	mu      sync.Mutex
	pending map[types.NamespacedName][]write
}

type write struct {
	kind    reflect.Type
	name    types.NamespacedName
	version string
	deleted bool
	at      time.Time
}

func (w *ownWrites) record(reconciled types.NamespacedName, object client.Object, deleted bool) {
	latest := write{
		kind:    reflect.TypeOf(object).Elem(),
		name:    client.ObjectKeyFromObject(object),
		version: object.GetResourceVersion(),
		deleted: deleted,
		at:      time.Now(),
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pending == nil {
		w.pending = map[types.NamespacedName][]write{}
	}
	others := slices.DeleteFunc(w.pending[reconciled],
		func(old write) bool { return old.kind == latest.kind && old.name == latest.name })
	w.pending[reconciled] = append(others, latest)
}

// awaitingCache reports whether the cache has yet to show a write that was made for the Harness or run.
func (w *ownWrites) awaitingCache(ctx context.Context, cache client.Reader, reconciled types.NamespacedName) bool {
	w.mu.Lock()
	pending := w.pending[reconciled]
	w.mu.Unlock()
	return slices.ContainsFunc(pending, func(one write) bool { return !one.isCached(ctx, cache) })
}

func (w *ownWrites) forget(reconciled types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.pending, reconciled)
}

func (w write) isCached(ctx context.Context, cache client.Reader) bool {
	if time.Since(w.at) > cacheLag {
		return true
	}
	object, _ := reflect.New(w.kind).Interface().(client.Object)
	if cache.Get(ctx, w.name, object, client.UnsafeDisableDeepCopy) != nil {
		return w.deleted
	}
	order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), w.version)
	return err != nil || order > 0 || order == 0 && !w.deleted
}
