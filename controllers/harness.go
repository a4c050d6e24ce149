package controllers

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/prober"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/controllers/internal/status"
)

const (
	// resyncPeriod is how often a Harness that has not settled is reconciled without an event: for timeouts, retries,
	// probation and obstacles that we cannot watch.
	resyncPeriod = 5 * time.Second
	// staleRetryDelay is how long to wait for a cache that is behind, should its event not come.
	staleRetryDelay = time.Second
	// maxSteps bounds the writes of one reconcile. Their events bring the next.
	maxSteps = 16
)

// +kubebuilder:rbac:groups=oharness.dev,resources=harnesses;runtimepluginsets,verbs=get;list;watch
// +kubebuilder:rbac:groups=oharness.dev,resources=harnesses/status;runtimepluginsets/status;harnesses/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=pods;secrets;services;serviceaccounts;persistentvolumeclaims,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=pods/log,verbs=get
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

type harnessReconciler struct {
	client       client.Client
	live         client.Reader
	pods         corev1client.PodsGetter
	references   *referenceReader
	prober       *prober.Prober
	reported     chan event.TypedGenericEvent[types.NamespacedName]
	events       events.EventRecorder
	metrics      *metrics
	writes       ownWrites
	upgrades     upgrades
	upgradeQueue upgradeQueue
	defaultImage string
	podNamespace string
	platformIDs  bool
}

func newHarnessReconciler(
	mgr ctrl.Manager, pods corev1client.PodsGetter, references *referenceReader, options Options,
) *harnessReconciler {
	r := &harnessReconciler{
		client: mgr.GetClient(), live: mgr.GetAPIReader(), references: references, defaultImage: options.HarnessImage,
		reported: make(chan event.TypedGenericEvent[types.NamespacedName]),
		events:   mgr.GetEventRecorder(operatorName), metrics: newMetrics(mgr.GetClient()),
		upgrades: upgrades{limit: options.MaxConcurrentRollouts}, pods: pods, podNamespace: options.PodNamespace,
		platformIDs: options.PlatformUserIDs,
	}
	r.prober = prober.New(options.DialPod, func(ctx context.Context, harness types.NamespacedName) {
		select {
		case r.reported <- event.TypedGenericEvent[types.NamespacedName]{Object: harness}:
		case <-ctx.Done():
		}
	})
	return r
}

// Reconcile observes a Harness, takes the rollout steps that follow, and writes its status.
func (r *harnessReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if r.writes.awaitingCache(ctx, r.client, request.NamespacedName) {
		return ctrl.Result{RequeueAfter: staleRetryDelay}, nil
	}
	r.writes.forget(request.NamespacedName)
	r.upgradeQueue.leave(request.NamespacedName)
	harness, err := find[v1.Harness](ctx, r.client, request.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if harness == nil || harness.DeletionTimestamp != nil { // The garbage collector does the rest.
		r.prober.Forget(request.NamespacedName)
		return ctrl.Result{}, nil
	}
	rec := &reconciliation{
		harnessReconciler: r, harness: harness, key: request.NamespacedName, now: time.Now(),
		companionName: harness.ObjectName(),
	}
	err = rec.observe(ctx)
	if err == nil {
		err = rec.refreshKeys(ctx)
	}
	if err == nil {
		err = rec.ensureCompanions(ctx)
	}
	if err == nil {
		err = rec.ensureSandbox(ctx)
	}
	if err == nil {
		advanceErr := rec.advance(ctx)
		err = errors.Join(advanceErr, rec.writeStatus(ctx))
	}
	switch {
	case isStale(err):
		return ctrl.Result{RequeueAfter: staleRetryDelay}, nil
	case err != nil || rec.settled():
		return ctrl.Result{}, err
	case rec.onlyAwaitsUpgrade():
		return ctrl.Result{RequeueAfter: r.upgradeQueue.join(rec.key)}, nil
	default:
		return ctrl.Result{RequeueAfter: resyncPeriod}, nil
	}
}

// settled reports whether only an event can give the operator more to do.
func (rec *reconciliation) settled() bool {
	return !rec.needsResync() && (isReady(rec.harness) || rec.harness.Spec.Suspend && rec.pod == nil)
}

func (rec *reconciliation) onlyAwaitsUpgrade() bool {
	ready := meta.FindStatusCondition(rec.harness.Status.Conditions, v1.ConditionReady)
	return ready != nil && ready.Reason == v1.ReasonUpgradeQueued && !rec.needsResync()
}

// needsResync reports whether an obstacle, a probation or the sandbox has to be looked at again, even if the Harness is
// ready.
func (rec *reconciliation) needsResync() bool {
	if rec.obstacle != nil || rec.facts().Rollout.OnProbation() {
		return true
	}
	sandbox := meta.FindStatusCondition(rec.harness.Status.Conditions, v1.ConditionSandboxReady)
	return sandbox != nil && sandbox.Reason != v1.ReasonServing && sandbox.Reason != v1.ReasonSuspended
}

func (rec *reconciliation) advance(ctx context.Context) error {
	for range maxSteps {
		step := rollout.Next(rec.facts().Rollout, rec.now)
		if step.Action == rollout.Wait {
			return rec.pruneKeptLog(ctx)
		}
		taken, err := rec.perform(ctx, step)
		if err != nil {
			return err
		}
		if !taken {
			rec.skipped = append(rec.skipped, step)
		}
	}
	return nil
}

func (rec *reconciliation) writeStatus(ctx context.Context) error {
	if rec.createdPod && rec.harness.Status.ObservedGeneration <= 0 {
		// The pod's event brings the next reconcile. When many Harnesses are new, all get a pod before a status.
		return nil
	}
	facts := rec.facts()
	if !facts.Rollout.Pod.Serves() {
		rec.prober.Forget(rec.key)
	} else {
		answer := rec.prober.Latest(ctx, rec.key, rec.pod)
		if answer == nil {
			// Its answer brings the next reconcile. To say Unknown now would flap at each restart of the operator.
			return nil
		}
		facts.Report, facts.NoReport = answer.Report, answer.Failure
	}
	before := rec.harness.Status
	rec.harness.Status = status.Of(facts)
	if equality.Semantic.DeepEqual(before, rec.harness.Status) {
		return nil
	}
	if err := rec.client.Status().Update(ctx, rec.harness); err != nil {
		return client.IgnoreNotFound(err)
	}
	rec.writes.record(rec.key, rec.harness, false)
	rec.emitConditionEvents(before)
	return nil
}
