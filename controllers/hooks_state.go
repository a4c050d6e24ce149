package controllers

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/trigger"
	"github.com/oharness/oharness-operator/controllers/internal/webhook"
)

const (
	// deliveryRate a second, and deliveryBurst at once, bound the verified deliveries of a trigger in one replica.
	deliveryRate  = 10
	deliveryBurst = 100
	// secretRetryDelay is how long a Secret that could not be read is not asked for again.
	secretRetryDelay = time.Second
)

// hook is what a replica keeps of one trigger's webhook.
type hook struct {
	allowance *rate.Limiter
	// turn is held by the one delivery that is being admitted. It only spares conflicts: the API server orders them.
	turn *semaphore.Weighted

	// reading guards the last read of the Secret, which was made when the watch showed secretVersion.
	reading       *semaphore.Weighted
	secretVersion string
	secret        *corev1.Secret
	readErr       error
	readAt        time.Time

	compiling   sync.Mutex
	generation  int64
	expressions *webhook.Expressions
	invalid     *problem.Problem
}

func newHook() *hook {
	return &hook{
		allowance: rate.NewLimiter(deliveryRate, deliveryBurst),
		turn:      semaphore.NewWeighted(1), reading: semaphore.NewWeighted(1),
	}
}

// key returns what verifies the trigger's deliveries, or nil. It reads the Secret once for each version that the watch
// shows, however many ask.
func (h *hook) key(ctx context.Context, references *referenceReader, t *v1.HarnessTrigger) ([]byte, error) {
	name := types.NamespacedName{Namespace: t.Namespace, Name: t.Spec.Webhook.SecretRef.Name}
	if err := h.reading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer h.reading.Release(1)
	watched := metadataOf(kindSecret)
	if err := references.names.Get(ctx, name, watched); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	version := name.Name + " " + watched.ResourceVersion
	if version != h.secretVersion || h.readErr != nil && time.Since(h.readAt) > secretRetryDelay {
		h.secret, h.readErr = references.secret(ctx, name.Namespace, name.Name)
		h.secretVersion, h.readAt = version, time.Now()
		if h.readErr != nil {
			log.FromContext(ctx).
				Error(h.readErr, "read a webhook's Secret", "namespace", t.Namespace, "trigger", t.Name)
		}
	}
	key, _ := webhook.Key(t.Spec.Webhook, h.secret) // The trigger's status says why there is none.
	return key, h.readErr
}

func (h *hook) compiled(t *v1.HarnessTrigger) (*webhook.Expressions, *problem.Problem) {
	h.compiling.Lock()
	defer h.compiling.Unlock()
	if h.generation != t.Generation {
		h.expressions, h.invalid = webhook.Compile(t.Spec.Webhook)
		h.invalid = cmp.Or(trigger.CheckTemplate(t), h.invalid)
		h.generation = t.Generation
	}
	return h.expressions, h.invalid
}
