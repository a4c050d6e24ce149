package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
)

// perform makes the write of a step. It reports false for a step that cannot be taken now. A write that fails is
// recorded as an obstacle, and is no error.
func (rec *reconciliation) perform(ctx context.Context, step rollout.Step) (taken bool, err error) {
	switch step.Action {
	case rollout.Wait:
		return false, nil
	case rollout.Store:
		taken, err = rec.store(ctx, step.Revision)
	case rollout.Prune:
		taken, err = rec.prune(ctx, rec.revision(step.Revision))
	case rollout.StartPod, rollout.StartCheck:
		return rec.start(ctx, step)
	case rollout.DeletePod:
		rec.keepLog(ctx)
		taken, err = rec.deletePod(ctx, rec.pod)
	case rollout.DeleteCheck:
		taken, err = rec.deletePod(ctx, rec.check)
	case rollout.Admit:
		mark := func() (bool, error) { return rec.mark(ctx, step) }
		taken, err = rec.upgrades.admit(ctx, rec.client, rec.revision(step.Revision).Secret, mark)
	default:
		taken, err = rec.mark(ctx, step)
	}
	return rec.recordStep(ctx, step, taken, err)
}

// recordStep logs, counts and announces a step that was taken.
func (rec *reconciliation) recordStep(ctx context.Context, step rollout.Step, taken bool, err error) (bool, error) {
	if err != nil {
		return false, fmt.Errorf("%s, revision %d: %w", step.Action, step.Revision, err)
	}
	if taken {
		log.FromContext(ctx).Info("rollout", "step", step.Action, "revision", step.Revision)
		rec.metrics.steps.WithLabelValues(string(step.Action)).Inc()
		rec.emitStepEvent(step)
	}
	return taken, nil
}

func (rec *reconciliation) store(ctx context.Context, number int64) (bool, error) {
	secret := rec.rendered.Content.Secret(rec.harness, number)
	rec.adopt(secret, true)
	err := rec.create(ctx, secret)
	if apierrors.IsAlreadyExists(err) {
		return false, rec.reclaim(ctx, secret)
	}
	if found := refusal(err, v1.ReasonObjectRefused, secret, "mend the policy or quota"); found != nil {
		// Without the wanted revision, the last good one can still be started.
		rec.rendered.Content, rec.rendered.Problem = nil, found
		return false, nil
	}
	if stored, ok := revision.Open(secret); ok && err == nil {
		rec.revisions = append(rec.revisions, stored)
	}
	return err == nil, rec.tolerate(ctx, "create", secret, err)
}

// reclaim deals with a Secret that has the name of the next revision: one that the cache has yet to see, or has lost
// with its label.
func (rec *reconciliation) reclaim(ctx context.Context, wanted *corev1.Secret) error {
	existing, err := find[corev1.Secret](ctx, rec.live, client.ObjectKeyFromObject(wanted))
	if existing == nil {
		return cmp.Or(err, errStale)
	}
	if _, ok := revision.Open(existing); !ok || !rec.owns(existing) {
		rec.recordObstacle(nameTaken(existing), false)
		return nil
	}
	return cmp.Or(rec.update(ctx, existing, func() { rec.adopt(existing, true) }), errStale)
}

func (rec *reconciliation) prune(ctx context.Context, stored *revision.Stored) (bool, error) {
	err := rec.delete(ctx, stored.Secret)
	if err == nil {
		rec.revisions = slices.DeleteFunc(rec.revisions, func(other *revision.Stored) bool { return other == stored })
	}
	return err == nil, rec.tolerate(ctx, "delete", stored.Secret, err)
}

func (rec *reconciliation) mark(ctx context.Context, step rollout.Step) (bool, error) {
	stored := rec.revision(step.Revision)
	marked := stored.Secret.DeepCopy()
	err := rec.update(ctx, marked, func() {
		metav1.SetMetaDataAnnotation(&marked.ObjectMeta, rollout.MarksAnnotation, step.Marks.String())
	})
	if err == nil {
		stored.Secret = marked
	}
	return err == nil, rec.tolerate(ctx, "annotate", marked, err)
}

func (rec *reconciliation) start(ctx context.Context, step rollout.Step) (bool, error) {
	observed := rec.facts().Rollout
	isCheck := step.Action == rollout.StartCheck
	build, slot := workload.Pod, &rec.pod
	if isCheck {
		build, slot = workload.CheckPod, &rec.check
	}
	pod := build(rec.harness, rec.revision(step.Revision), observed.Revision(step.Revision).Attempt)
	rec.adopt(pod, true)
	// A cloud's webhook reads the account when the pod is admitted.
	if err := rec.annotateAccount(ctx, rec.revision(step.Revision)); err != nil {
		const remedy = "mend spec.pod.serviceAccountAnnotations, or the policy"
		if found := refusal(err, v1.ReasonObjectRefused, rec.account, remedy); found != nil {
			return rec.startRefused(ctx, step, found, false)
		}
		return false, rec.tolerate(ctx, "annotate", rec.account, err)
	}
	err := rec.createPod(ctx, pod)
	if apierrors.IsAlreadyExists(err) { // The cache has only what carries our label.
		pod, err = find[corev1.Pod](ctx, rec.live, client.ObjectKeyFromObject(pod))
		if pod == nil {
			return false, cmp.Or(err, errStale)
		}
		*slot, err = rec.adoptPod(ctx, pod, workload.PodLabels(rec.harness, isCheck))
		return false, err
	}
	if found := refusal(err, v1.ReasonPodRefused, pod, "mend spec.pod, or the policy or quota"); found != nil {
		return rec.startRefused(ctx, step, found, strings.Contains(err.Error(), "exceeded quota"))
	}
	if err == nil {
		*slot = pod
		rec.createdPod = true
	}
	return rec.recordStep(ctx, step, err == nil, rec.tolerate(ctx, "create", pod, err))
}

// startRefused takes the step that follows when the API server refuses a write that a start needs.
func (rec *reconciliation) startRefused(
	ctx context.Context, step rollout.Step, found *problem.Problem, byQuota bool,
) (bool, error) {
	fault := rollout.Fault{Problem: *found, Transient: true}
	next := rollout.Refused(rec.facts().Rollout, step, fault, byQuota, rec.now)
	if next.Action == rollout.Wait {
		rec.recordObstacle(found, false)
	}
	return rec.perform(ctx, next)
}

// createPod settles the ids. They are no part of a revision, because a platform that refuses ours would refuse them in
// a rollback too.
func (rec *reconciliation) createPod(ctx context.Context, pod *corev1.Pod) error {
	if !rec.platformIDs {
		workload.SetDefaultIDs(pod)
	}
	return rec.create(ctx, pod)
}

func (rec *reconciliation) deletePod(ctx context.Context, pod *corev1.Pod) (bool, error) {
	err := rec.delete(ctx, pod)
	if err == nil {
		pod.DeletionTimestamp = &metav1.Time{Time: rec.now}
	}
	return err == nil, rec.tolerate(ctx, "delete", pod, err)
}
