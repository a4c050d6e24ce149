package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/controllers/internal/status"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
)

// ensureSandbox makes the sandbox what the spec wants. Its obstacles are its own, and never hold up the agent.
func (rec *reconciliation) ensureSandbox(ctx context.Context) error {
	if rec.harness.Spec.Sandbox == nil {
		return rec.removeSandbox(ctx)
	}
	own := &reconciliation{
		harnessReconciler: rec.harnessReconciler, harness: rec.harness, key: rec.key, now: rec.now,
		companionName: rec.harness.SandboxName(),
	}
	walled, err := own.ensureSandboxCompanions(ctx)
	if err == nil {
		err = own.readSandboxPod(ctx)
	}
	if err == nil {
		// The agent's last turns may need their shell while it drains.
		suspended := rec.harness.Spec.Suspend && rec.pod == nil
		err = own.ensureSandboxPod(ctx, rec.sandboxPods(), suspended || !walled)
	}
	rec.sandbox = status.Sandbox{Pod: own.pod, Claim: own.claim, Obstacle: own.obstacle}
	if err != nil {
		return err
	}
	return rec.refreshGitSecrets(ctx)
}

// ensureSandboxCompanions reports whether the sandbox has its NetworkPolicy.
func (rec *reconciliation) ensureSandboxCompanions(ctx context.Context) (walled bool, err error) {
	shapePolicy := func(policy *networkingv1.NetworkPolicy) { workload.SandboxPolicy(rec.harness, policy) }
	policy, policyErr := ensure(ctx, rec, companion[*networkingv1.NetworkPolicy]{shape: shapePolicy, required: true})
	_, accountErr := ensure(ctx, rec, companion[*corev1.ServiceAccount]{shape: workload.ServiceAccount, required: true})
	_, tokenErr := ensure(ctx, rec, companion[*corev1.Secret]{shape: workload.Token, required: true})
	shapeService := func(service *corev1.Service) { workload.SandboxService(rec.harness, service) }
	_, serviceErr := ensure(ctx, rec, companion[*corev1.Service]{shape: shapeService})
	claimErr := rec.ensureClaim(ctx, "sandbox.storage", rec.harness.Spec.Sandbox.Storage)
	return policy != nil, errors.Join(policyErr, accountErr, tokenErr, serviceErr, claimErr)
}

// sandboxPods returns the pod to start, and then any other that may go on running. The sandbox takes its program and
// its placement from a revision that has served, and leaves a good one only for another, so that a change which the
// agent does not survive leaves it alone.
func (rec *reconciliation) sandboxPods() (pods []*corev1.Pod) {
	observed := rec.facts().Rollout
	for _, number := range []int64{observed.LastServed(), observed.LastGood()} {
		if rev := rec.revision(number); rev != nil && rev.Sandbox {
			pods = append(pods, workload.SandboxPod(rec.harness, rev.Image, &rev.Pod))
		}
	}
	if len(pods) > 0 {
		return pods
	}
	spec := &rec.harness.Spec
	return []*corev1.Pod{workload.SandboxPod(rec.harness, cmp.Or(spec.Image, rec.defaultImage), &spec.Pod)}
}

func (rec *reconciliation) readSandboxPod(ctx context.Context) error {
	pod, err := find[corev1.Pod](ctx, rec.client, rec.keyOf(rec.companionName))
	if pod == nil {
		return err
	}
	return rec.adoptSandboxPod(ctx, pod)
}

func (rec *reconciliation) adoptSandboxPod(ctx context.Context, pod *corev1.Pod) (err error) {
	rec.pod, err = rec.adoptPod(ctx, pod, workload.SandboxPodLabels(rec.harness))
	return err
}

func (rec *reconciliation) ensureSandboxPod(ctx context.Context, wanted []*corev1.Pod, stop bool) error {
	pod := rec.pod
	if pod == nil {
		if stop || rec.blocked {
			return nil
		}
		return rec.startSandbox(ctx, wanted[0])
	}
	if !status.SandboxRuns(pod) { // There is no command to lose, and the newer settings may be the cure.
		wanted = wanted[:1]
	}
	current := slices.ContainsFunc(wanted, func(other *corev1.Pod) bool {
		return other.Annotations[workload.SandboxHashAnnotation] == pod.Annotations[workload.SandboxHashAnnotation]
	})
	ended := status.HasEnded(pod) && rec.now.Sub(pod.CreationTimestamp.Time) >= rollout.MinLifetime
	replace := ended || !current && !rec.blocked
	if pod.DeletionTimestamp != nil || !stop && !replace {
		return nil
	}
	deleted, err := rec.deletePod(ctx, pod)
	if deleted && ended {
		rec.event(corev1.EventTypeWarning, v1.ReasonEvicted, "%s", status.Eviction(pod).Message)
	}
	return err
}

func (rec *reconciliation) startSandbox(ctx context.Context, pod *corev1.Pod) error {
	rec.adopt(pod, true)
	pod.Labels = labels.Merge(pod.Labels, workload.SandboxPodLabels(rec.harness))
	err := rec.createPod(ctx, pod)
	if apierrors.IsAlreadyExists(err) { // The cache has only what carries our label.
		pod, err = find[corev1.Pod](ctx, rec.live, rec.keyOf(rec.companionName))
		if pod == nil {
			return cmp.Or(err, errStale)
		}
		return rec.adoptSandboxPod(ctx, pod)
	}
	if found := refusal(err, v1.ReasonPodRefused, pod, "mend spec.sandbox, or the policy or quota"); found != nil {
		rec.recordObstacle(found, false)
		return nil
	}
	if err == nil {
		rec.pod = pod
	}
	return rec.tolerate(ctx, "create", pod, err)
}

// removeSandbox deletes what is left of a sandbox that the spec no longer has. The policy outlasts the pod, and the
// token every revision that mounts it. A retained claim has no controller, and so stays.
func (rec *reconciliation) removeSandbox(ctx context.Context) error {
	present, err := removeFromSandbox[corev1.Pod](ctx, rec)
	if present || err != nil {
		return err
	}
	_, policyErr := removeFromSandbox[networkingv1.NetworkPolicy](ctx, rec)
	_, serviceErr := removeFromSandbox[corev1.Service](ctx, rec)
	_, accountErr := removeFromSandbox[corev1.ServiceAccount](ctx, rec)
	_, claimErr := removeFromSandbox[corev1.PersistentVolumeClaim](ctx, rec)
	var tokenErr error
	if !slices.ContainsFunc(rec.revisions, func(rev *revision.Stored) bool { return rev.Sandbox }) {
		_, tokenErr = removeFromSandbox[corev1.Secret](ctx, rec)
	}
	return errors.Join(policyErr, serviceErr, accountErr, claimErr, tokenErr)
}

// removeFromSandbox reports whether the object was there.
func removeFromSandbox[T any, P pointerTo[T]](ctx context.Context, rec *reconciliation) (present bool, _ error) {
	object, err := find[T, P](ctx, rec.client, rec.keyOf(rec.harness.SandboxName()))
	if object == nil || metav1.GetControllerOfNoCopy(object) == nil || !rec.owns(object) {
		return false, err
	}
	if object.GetDeletionTimestamp() != nil {
		return true, nil
	}
	return true, rec.tolerate(ctx, "delete", object, rec.delete(ctx, object))
}
