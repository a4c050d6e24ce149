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

// ownWrites holds a reconcile back until the cache shows the writes of the one before, so that none is made twice. Safety
// does not rest on it, but on fixed names and preconditions.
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

func (w *ownWrites) note(harness types.NamespacedName, object client.Object, deleted bool) {
	latest := write{reflect.TypeOf(object).Elem(), client.ObjectKeyFromObject(object), object.GetResourceVersion(), deleted, time.Now()}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pending == nil {
		w.pending = map[types.NamespacedName][]write{}
	}
	others := slices.DeleteFunc(w.pending[harness], func(old write) bool { return old.kind == latest.kind && old.name == latest.name })
	w.pending[harness] = append(others, latest)
}

func (w *ownWrites) unseen(ctx context.Context, cache client.Reader, harness types.NamespacedName) bool {
	w.mu.Lock()
	pending := w.pending[harness]
	w.mu.Unlock()
	if slices.ContainsFunc(pending, func(one write) bool { return !one.seen(ctx, cache) }) {
		return true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.pending, harness)
	return false
}

func (w write) seen(ctx context.Context, cache client.Reader) bool {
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
