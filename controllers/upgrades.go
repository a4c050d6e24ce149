package controllers

import (
	"context"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// upgrades paces the move of a fleet to a new default image. An upgrade holds one of the limited slots through a
// mark on its revision, so a new operator knows which are taken.
type upgrades struct {
	limit int

	mu sync.Mutex
	// unseen holds the revisions whose mark the cache may not show yet.
	unseen map[types.UID]time.Time
}

// admit calls mark if there is a free slot, and reports whether the slot was taken.
func (u *upgrades) admit(
	ctx context.Context, cache client.Reader, rev *corev1.Secret, mark func() (bool, error),
) (bool, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	var admitted corev1.SecretList
	if err := cache.List(ctx, &admitted, client.MatchingFields{revisionsAdmitted: "true"},
		client.UnsafeDisableDeepCopy); err != nil {
		return false, err
	}
	for _, seen := range admitted.Items {
		delete(u.unseen, seen.UID)
	}
	maps.DeleteFunc(u.unseen, func(_ types.UID, at time.Time) bool { return time.Since(at) > cacheLag })
	if len(admitted.Items)+len(u.unseen) >= u.limit {
		return false, nil
	}
	if u.unseen == nil {
		u.unseen = map[types.UID]time.Time{}
	}
	marked, err := mark()
	if marked {
		u.unseen[rev.UID] = time.Now()
	}
	return marked, err
}

// upgradeRetryGap is the time between two tries for a slot, of all Harnesses together, when many wait.
const upgradeRetryGap = 50 * time.Millisecond

// upgradeQueue holds the Harnesses that wait for a slot and for nothing else. If each tried at a fixed period, a fleet
// of twice the size would try twice as often for twice as long.
type upgradeQueue struct {
	mu      sync.Mutex
	waiting map[types.NamespacedName]bool
}

// join returns when the Harness is to try again.
func (q *upgradeQueue) join(harness types.NamespacedName) time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting == nil {
		q.waiting = map[types.NamespacedName]bool{}
	}
	q.waiting[harness] = true
	return max(resyncPeriod, time.Duration(len(q.waiting))*upgradeRetryGap)
}

func (q *upgradeQueue) leave(harness types.NamespacedName) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.waiting, harness)
}
