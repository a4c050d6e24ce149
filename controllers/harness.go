package controllers

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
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
	// lookAgain is how often a Harness that is not ready is looked at without an event: for timeouts, retries and
	// obstacles that we cannot watch.
	lookAgain = 5 * time.Second
	// catchUp is how long to wait for a cache that is behind, should its event not come.
	catchUp = time.Second
	// maxSteps bounds the writes of one reconcile. Their events bring the next.
	maxSteps = 16
)

// +kubebuilder:rbac:groups=oharness.dev,resources=harnesses;runtimepluginsets,verbs=get;list;watch
// +kubebuilder:rbac:groups=oharness.dev,resources=harnesses/status;runtimepluginsets/status;harnesses/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=pods;secrets;services;serviceaccounts;persistentvolumeclaims,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

type harnessReconciler struct {
	client       client.Client
	live         client.Reader
	sources      *sources
	prober       *prober.Prober
	reported     chan event.TypedGenericEvent[types.NamespacedName]
	events       events.EventRecorder
	metrics      *metrics
	writes       ownWrites
	upgrades     upgrades
	defaultImage string
}

func newHarnessReconciler(mgr ctrl.Manager, sources *sources, options Options) *harnessReconciler {
	r := &harnessReconciler{
		client: mgr.GetClient(), live: mgr.GetAPIReader(), sources: sources, defaultImage: options.HarnessImage,
		reported: make(chan event.TypedGenericEvent[types.NamespacedName]),
		events:   mgr.GetEventRecorder(operatorName), metrics: newMetrics(mgr.GetClient()),
		upgrades: upgrades{limit: options.MaxConcurrentRollouts},
	}
	r.prober = prober.New(options.DialPod, func(ctx context.Context, harness types.NamespacedName) {
		select {
		case r.reported <- event.TypedGenericEvent[types.NamespacedName]{Object: harness}:
		case <-ctx.Done():
		}
	})
	return r
}

// Reconcile looks, takes the steps that follow from what it saw, and says how things stand.
func (r *harnessReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if r.writes.unseen(ctx, r.client, request.NamespacedName) {
		return ctrl.Result{RequeueAfter: catchUp}, nil
	}
	harness, err := find[v1.Harness](ctx, r.client, request.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if harness == nil || harness.DeletionTimestamp != nil { // The garbage collector does the rest.
		r.prober.Forget(request.NamespacedName)
		return ctrl.Result{}, nil
	}
	p := &pass{harnessReconciler: r, harness: harness, key: request.NamespacedName, now: time.Now()}
	if err = p.observe(ctx); err == nil {
		err = p.ensureCompanions(ctx)
	}
	if err == nil {
		err = errors.Join(p.advance(ctx), p.writeStatus(ctx))
	}
	switch {
	case isStale(err):
		return ctrl.Result{RequeueAfter: catchUp}, nil
	case err != nil || p.obstacle == nil && (isReady(harness) || harness.Spec.Suspend && p.pod == nil):
		return ctrl.Result{}, err
	default:
		return ctrl.Result{RequeueAfter: lookAgain}, nil
	}
}

func (p *pass) advance(ctx context.Context) error {
	for range maxSteps {
		step := rollout.Next(p.facts().Rollout, p.now)
		if taken, err := p.perform(ctx, step); err != nil || !taken {
			return err
		}
	}
	return nil
}

func (p *pass) writeStatus(ctx context.Context) error {
	if p.started && p.harness.Status.ObservedGeneration <= 0 {
		return nil // The pod's event brings the next reconcile. Among many new Harnesses, the others' pods thus come first.
	}
	facts := p.facts()
	if !facts.Rollout.Pod.Serves() {
		p.prober.Forget(p.key)
	} else {
		var asked bool
		if facts.Report, asked = p.prober.Report(ctx, p.key, p.pod); !asked {
			return nil // Its answer brings the next reconcile. To say Unknown now would flap at each restart of the operator.
		}
	}
	before := p.harness.Status
	if p.harness.Status = status.Of(facts); equality.Semantic.DeepEqual(before, p.harness.Status) {
		return nil
	}
	if err := p.client.Status().Update(ctx, p.harness); err != nil {
		return client.IgnoreNotFound(err)
	}
	p.writes.note(p.key, p.harness, false)
	p.announce(before)
	return nil
}
