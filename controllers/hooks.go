package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/webhook"
	"github.com/oharness/oharness-operator/internal/limit"
)

const (
	maxHookBody = 1 << 20
	// hookTimeout is how long a delivery may take once it is read. GitHub and GitLab wait for ten seconds.
	hookTimeout = 8 * time.Second
	// maxHookBytes bounds the verified deliveries in progress, and maxEvaluations those that are parsed at a time.
	maxHookBytes   = 32 << 20
	maxEvaluations = 4
)

// hookReceiver serves the webhooks of HarnessTriggers, in every replica. Until a sender is verified, its request is
// answered from memory and counts against no allowance.
type hookReceiver struct {
	*triggers
	address            string
	bytes, evaluations *semaphore.Weighted

	mu    sync.Mutex
	hooks *lru.Cache
}

func newHookReceiver(shared *triggers, address string) *hookReceiver {
	return &hookReceiver{
		triggers: shared, address: address, hooks: lru.New(maxCachedReferences),
		bytes: semaphore.NewWeighted(maxHookBytes), evaluations: semaphore.NewWeighted(maxEvaluations),
	}
}

// hookAnswer is the body of every reply. Its outcome is also the label of a metric.
type hookAnswer struct {
	status  int
	Outcome string `json:"outcome"`
	Run     string `json:"run,omitempty"`
	Message string `json:"message,omitempty"`
}

// tryLater is never 429, which Alertmanager does not retry.
func tryLater(outcome, message string) hookAnswer {
	return hookAnswer{status: http.StatusServiceUnavailable, Outcome: outcome, Message: message}
}

func (*hookReceiver) NeedLeaderElection() bool { return false }

func (r *hookReceiver) Start(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", r.address)
	if err != nil {
		return fmt.Errorf("listen for webhooks: %w", err)
	}
	routes := http.NewServeMux()
	routes.Handle("POST /hooks/{namespace}/{name}", r)
	return webhook.Serve(ctx, listener, routes)
}

func (r *hookReceiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	answer := r.receive(request)
	r.metrics.deliveries.WithLabelValues(answer.Outcome).Inc()
	w.Header().Set("Content-Type", "application/json")
	if answer.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "10")
	}
	w.WriteHeader(answer.status)
	_ = json.NewEncoder(w).Encode(answer) // The sender may have left.
}

func (r *hookReceiver) receive(request *http.Request) hookAnswer {
	tooLarge := hookAnswer{
		status: http.StatusRequestEntityTooLarge, Outcome: "too_large", Message: "a body has at most 1 MiB",
	}
	if request.ContentLength > maxHookBody {
		return tooLarge
	}
	body, err := limit.Read(request.Body, maxHookBody)
	if errors.Is(err, limit.ErrTooLarge) {
		return tooLarge
	}
	if err != nil {
		return hookAnswer{status: http.StatusBadRequest, Outcome: "malformed", Message: "the body did not arrive"}
	}
	// A sender that leaves does not stop its delivery between two writes.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(request.Context()), hookTimeout)
	defer cancel()
	select {
	case <-r.served:
	case <-ctx.Done():
		return tryLater("failed", "the operator cannot read triggers yet")
	}
	key := types.NamespacedName{Namespace: request.PathValue("namespace"), Name: request.PathValue("name")}
	delivery := webhook.Request{Header: request.Header, Body: body}
	t, err := r.verify(ctx, key, delivery)
	if err != nil {
		return tryLater("failed", "the operator cannot verify deliveries now")
	}
	if t == nil {
		const message = "the signature or token is wrong or stale, or there is no such trigger"
		return hookAnswer{status: http.StatusUnauthorized, Outcome: "unverified", Message: message}
	}
	webhook.Trust(request)
	answer, err := r.deliver(ctx, t, delivery)
	if err != nil {
		log.FromContext(ctx).Error(err, "a delivery got no run", "namespace", t.Namespace, "trigger", t.Name)
		return tryLater("failed", "the run could not be stored")
	}
	return answer
}

// verify returns the trigger if the sender has its secret, and otherwise nil. It is the cache's own, and must not be
// changed.
func (r *hookReceiver) verify(
	ctx context.Context, name types.NamespacedName, delivery webhook.Request,
) (verified *v1.HarnessTrigger, err error) {
	t := &v1.HarnessTrigger{}
	err = r.client.Get(ctx, name, t, client.UnsafeDisableDeepCopy)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// With no key, nothing verifies. The cache also has an error for a namespace that is not watched.
	var kind v1.WebhookType
	var key []byte
	if err == nil && t.Spec.Webhook != nil && t.DeletionTimestamp == nil {
		kind = t.Spec.Webhook.Type
		key, err = r.hookOf(t).key(ctx, r.references, t)
		if err != nil {
			return nil, err
		}
	}
	if delivery.Verify(kind, key, time.Now()) {
		verified = t
	}
	return verified, nil
}

func (r *hookReceiver) hookOf(t *v1.HarnessTrigger) *hook {
	r.mu.Lock()
	defer r.mu.Unlock()
	cached, _ := r.hooks.Get(t.UID)
	h, ok := cached.(*hook)
	if !ok {
		h = newHook()
		r.hooks.Add(t.UID, h)
	}
	return h
}
