package controllers

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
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
	// lookAgain is how often a Harness that has not settled is looked at without an event: for timeouts, retries,
	// probation and obstacles that we cannot watch.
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
// +kubebuilder:rbac:groups="",resources=pods/log,verbs=get
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

type harnessReconciler struct {
	client       client.Client
	live         client.Reader
	pods         corev1client.PodsGetter
	sources      *sources
	prober       *prober.Prober
	reported     chan event.TypedGenericEvent[types.NamespacedName]
	events       events.EventRecorder
	metrics      *metrics
	writes       ownWrites
	upgrades     upgrades
	defaultImage string
}

func newHarnessReconciler(
	mgr ctrl.Manager, pods corev1client.PodsGetter, sources *sources, options Options,
) *harnessReconciler {
	r := &harnessReconciler{
		client: mgr.GetClient(), live: mgr.GetAPIReader(), sources: sources, defaultImage: options.HarnessImage,
		reported: make(chan event.TypedGenericEvent[types.NamespacedName]),
		events:   mgr.GetEventRecorder(operatorName), metrics: newMetrics(mgr.GetClient()),
		upgrades: upgrades{limit: options.MaxConcurrentRollouts}, pods: pods,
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
	case err != nil || p.settled():
		return ctrl.Result{}, err
	default:
		return ctrl.Result{RequeueAfter: lookAgain}, nil
	}
}

// settled reports whether only an event can give the operator more to do.
func (p *pass) settled() bool {
	if p.obstacle != nil || p.facts().Rollout.OnProbation() {
		return false
	}
	return isReady(p.harness) || p.harness.Spec.Suspend && p.pod == nil
}

func (p *pass) advance(ctx context.Context) error {
	for range maxSteps {
		step := rollout.Next(p.facts().Rollout, p.now)
		if step.Action == rollout.Wait {
			return p.tidyLog(ctx)
		}
		taken, err := p.perform(ctx, step)
		if err != nil {
			return err
		}
		if !taken {
			p.skipped = append(p.skipped, step)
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
		answer := p.prober.Latest(ctx, p.key, p.pod)
		if answer == nil {
			return nil // Its answer brings the next reconcile. To say Unknown now would flap at each restart of the operator.
		}
		facts.Report, facts.NoReport = answer.Report, answer.Failure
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
