package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/trigger"
)

const (
	triggersBySecret = "secret"
	runsByTrigger    = "trigger"
)

// +kubebuilder:rbac:groups=oharness.dev,resources=harnesstriggers,verbs=get;list;watch
// +kubebuilder:rbac:groups=oharness.dev,resources=harnesstriggers/status,verbs=update
// +kubebuilder:rbac:groups=oharness.dev,resources=harnessruns,verbs=get;list;watch;create;patch;delete

// triggers is what the reconciler of HarnessTriggers and the receiver of their webhooks have in common.
type triggers struct {
	client     client.Client
	live       client.Reader
	references *referenceReader
	events     events.EventRecorder
	metrics    *triggerMetrics
	// served is closed once triggers and runs may be read from the cache.
	served chan struct{}
}

func newTriggers(mgr ctrl.Manager, references *referenceReader) *triggers {
	served := make(chan struct{})
	return &triggers{
		client: mgr.GetClient(), live: mgr.GetAPIReader(), references: references, served: served,
		events: mgr.GetEventRecorder(operatorName), metrics: newTriggerMetrics(mgr.GetClient(), served),
	}
}

func (s *triggers) setUp(mgr ctrl.Manager, options Options) error {
	if options.HooksAddress != "" {
		if err := mgr.Add(newHookReceiver(s, options.HooksAddress)); err != nil {
			return err
		}
	}
	return whenServed(mgr, options.Namespaces, func(ctx context.Context) error {
		if err := addTriggerIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
			return err
		}
		close(s.served)
		return ctrl.NewControllerManagedBy(mgr).For(&v1.HarnessTrigger{}).Owns(&v1.HarnessRun{}).
			WatchesRawSource(s.references.watch(kindSecret, s.usingSecret)).
			Complete(&triggerReconciler{triggers: s, receiverOff: options.HooksAddress == ""})
	}, &v1.HarnessTriggerList{}, &v1.HarnessRunList{})
}

func addTriggerIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		index(ctx, indexer, triggersBySecret, func(t *v1.HarnessTrigger) []string {
			if t.Spec.Webhook == nil {
				return nil
			}
			return []string{t.Spec.Webhook.SecretRef.Name}
		}),
		index(ctx, indexer, runsByTrigger, func(run *v1.HarnessRun) []string {
			name := run.Labels[v1.TriggerLabel]
			return onlyIf(name != "", name)
		}),
	)
}

func (s *triggers) usingSecret(ctx context.Context, secret client.Object) []reconcile.Request {
	var users v1.HarnessTriggerList
	listReferring(ctx, s.client, &users, triggersBySecret, secret)
	return requestsFor(users.Items)
}

// cachedFacts has no Trigger if that is gone, or going.
func (s *triggers) cachedFacts(ctx context.Context, key types.NamespacedName) (trigger.Facts, error) {
	found, err := find[v1.HarnessTrigger](ctx, s.client, key)
	if found == nil || found.DeletionTimestamp != nil {
		return trigger.Facts{}, err
	}
	runs, err := s.cachedRuns(ctx, found)
	return trigger.Facts{Trigger: found, Runs: runs, Now: time.Now()}, err
}

// cachedRuns returns the cache's own, which must not be changed.
func (s *triggers) cachedRuns(ctx context.Context, t *v1.HarnessTrigger) ([]v1.HarnessRun, error) {
	var runs v1.HarnessRunList
	err := s.client.List(ctx, &runs,
		client.InNamespace(t.Namespace), client.MatchingFields{runsByTrigger: t.Name}, client.UnsafeDisableDeepCopy)
	return runs.Items, err
}

// liveFacts reads a trigger again from the API server, and then which runs it has. The error is errStale if its spec is
// no longer the same. How far each run has come is from the cache, so one may count as active for a moment too long.
func (s *triggers) liveFacts(ctx context.Context, known *v1.HarnessTrigger) (trigger.Facts, error) {
	found, err := find[v1.HarnessTrigger](ctx, s.live, client.ObjectKeyFromObject(known))
	if err != nil {
		return trigger.Facts{}, fmt.Errorf("read the trigger: %w", err)
	}
	if found == nil || found.UID != known.UID || found.Generation != known.Generation {
		return trigger.Facts{}, errStale
	}
	var existing metav1.PartialObjectMetadataList
	existing.SetGroupVersionKind(v1.GroupVersion.WithKind("HarnessRunList"))
	err = s.live.List(ctx, &existing,
		client.InNamespace(found.Namespace), client.MatchingLabels{v1.TriggerLabel: found.Name})
	if err != nil {
		return trigger.Facts{}, fmt.Errorf("list the trigger's runs: %w", err)
	}
	cached, err := s.cachedRuns(ctx, found)
	byUID := map[types.UID]v1.HarnessRun{}
	for _, run := range cached {
		byUID[run.UID] = run
	}
	runs := make([]v1.HarnessRun, len(existing.Items))
	for i, item := range existing.Items {
		runs[i] = byUID[item.UID]
		runs[i].ObjectMeta = item.ObjectMeta
	}
	return trigger.Facts{Trigger: found, Runs: runs, Now: time.Now()}, err
}

func (s *triggers) createRun(ctx context.Context, t *v1.HarnessTrigger, run *v1.HarnessRun) error {
	if err := s.client.Create(ctx, run); err != nil {
		return fmt.Errorf("create a run: %w", err)
	}
	s.events.Eventf(t, run, corev1.EventTypeNormal, "RunCreated", "Create", "created run %s", run.Name)
	return nil
}
