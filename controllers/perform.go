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
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
)

// perform makes the write of a step. It reports false for a step that cannot be taken now. A write that fails is
// the pass's obstacle, and no error.
func (p *pass) perform(ctx context.Context, step rollout.Step) (taken bool, err error) {
	switch step.Action {
	case rollout.Wait:
		return false, nil
	case rollout.Store:
		taken, err = p.store(ctx, step.Revision)
	case rollout.Prune:
		taken, err = p.prune(ctx, p.revision(step.Revision))
	case rollout.StartPod, rollout.StartCheck:
		return p.start(ctx, step)
	case rollout.DeletePod:
		p.keepLog(ctx)
		taken, err = p.deletePod(ctx, p.pod)
	case rollout.DeleteCheck:
		taken, err = p.deletePod(ctx, p.check)
	case rollout.Admit:
		mark := func() (bool, error) { return p.mark(ctx, step) }
		taken, err = p.upgrades.admit(ctx, p.client, p.revision(step.Revision).Secret, mark)
	default:
		taken, err = p.mark(ctx, step)
	}
	return p.took(ctx, step, taken, err)
}

func (p *pass) took(ctx context.Context, step rollout.Step, taken bool, err error) (bool, error) {
	if err != nil {
		return false, fmt.Errorf("%s, revision %d: %w", step.Action, step.Revision, err)
	}
	if taken {
		log.FromContext(ctx).Info("rollout", "step", step.Action, "revision", step.Revision)
		p.metrics.steps.WithLabelValues(string(step.Action)).Inc()
		p.announceStep(step)
	}
	return taken, nil
}

func (p *pass) store(ctx context.Context, number int64) (bool, error) {
	secret := p.rendered.Content.Secret(p.harness, number)
	p.adopt(secret, true)
	err := p.create(ctx, secret)
	if apierrors.IsAlreadyExists(err) {
		return false, p.reclaim(ctx, secret)
	}
	if found := refusal(err, v1.ReasonObjectRefused, secret, "mend the policy or quota"); found != nil {
		// Without the wanted revision, the last good one can still be started.
		p.rendered.Content, p.rendered.Problem = nil, found
		return false, nil
	}
	if stored, ok := revision.Open(secret); ok && err == nil {
		p.revisions = append(p.revisions, stored)
	}
	return err == nil, p.tolerate(ctx, "create", secret, err)
}

// reclaim deals with a Secret that has the name of the next revision: one that the cache has yet to see, or has lost
// with its label.
func (p *pass) reclaim(ctx context.Context, wanted *corev1.Secret) error {
	existing, err := find[corev1.Secret](ctx, p.live, client.ObjectKeyFromObject(wanted))
	if existing == nil {
		return cmp.Or(err, errStale)
	}
	if _, ok := revision.Open(existing); !ok || !p.owns(existing) {
		p.obstruct(nameTaken(existing), false)
		return nil
	}
	return cmp.Or(p.update(ctx, existing, func() { p.adopt(existing, true) }), errStale)
}

func (p *pass) prune(ctx context.Context, stored *revision.Stored) (bool, error) {
	err := p.delete(ctx, stored.Secret)
	if err == nil {
		p.revisions = slices.DeleteFunc(p.revisions, func(other *revision.Stored) bool { return other == stored })
	}
	return err == nil, p.tolerate(ctx, "delete", stored.Secret, err)
}

func (p *pass) mark(ctx context.Context, step rollout.Step) (bool, error) {
	stored := p.revision(step.Revision)
	marked := stored.Secret.DeepCopy()
	err := p.update(ctx, marked, func() { metav1.SetMetaDataAnnotation(&marked.ObjectMeta, rollout.MarksAnnotation, step.Marks.String()) })
	if err == nil {
		stored.Secret = marked
	}
	return err == nil, p.tolerate(ctx, "annotate", marked, err)
}

func (p *pass) start(ctx context.Context, step rollout.Step) (bool, error) {
	observed, isCheck := p.facts().Rollout, step.Action == rollout.StartCheck
	build, slot := workload.Pod, &p.pod
	if isCheck {
		build, slot = workload.CheckPod, &p.check
	}
	pod := build(p.harness, p.revision(step.Revision), observed.Revision(step.Revision).Attempt)
	p.adopt(pod, true)
	err := p.create(ctx, pod)
	if apierrors.IsAlreadyExists(err) { // The cache has only what carries our label.
		if pod, err = find[corev1.Pod](ctx, p.live, client.ObjectKeyFromObject(pod)); pod == nil {
			return false, cmp.Or(err, errStale)
		}
		*slot, err = p.takePod(ctx, pod, isCheck)
		return false, err
	}
	if found := refusal(err, v1.ReasonPodRefused, pod, "mend spec.pod, or the policy or quota"); found != nil {
		byQuota := strings.Contains(err.Error(), "exceeded quota")
		next := rollout.Refused(observed, step, rollout.Fault{Problem: *found, Transient: true}, byQuota, p.now)
		if next.Action == rollout.Wait {
			p.obstruct(found, false)
		}
		return p.perform(ctx, next)
	}
	if err == nil {
		*slot, p.started = pod, true
	}
	return p.took(ctx, step, err == nil, p.tolerate(ctx, "create", pod, err))
}

func (p *pass) deletePod(ctx context.Context, pod *corev1.Pod) (bool, error) {
	err := p.delete(ctx, pod)
	if err == nil {
		pod.DeletionTimestamp = &metav1.Time{Time: p.now}
	}
	return err == nil, p.tolerate(ctx, "delete", pod, err)
}
