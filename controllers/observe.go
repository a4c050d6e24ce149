package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/controllers/internal/status"
)

// pass is one reconcile of one Harness. It keeps what it has read in step with what it writes.
type pass struct {
	*harnessReconciler
	harness *v1.Harness
	key     types.NamespacedName
	now     time.Time

	rendered   revision.Rendered
	revisions  []*revision.Stored
	pod, check *corev1.Pod
	claim      *corev1.PersistentVolumeClaim
	// keptLog is nil when no failed pod's log is kept.
	keptLog *corev1.Secret
	// skipped are the steps that could not be taken.
	skipped []rollout.Step
	// started says that this pass has created a pod.
	started bool
	// obstacle is the first thing that stood in the way, and blocked says that no pod can start for one.
	obstacle *problem.Problem
	blocked  bool
}

func (p *pass) observe(ctx context.Context) (err error) {
	if err := p.readRevisions(ctx); err != nil {
		return fmt.Errorf("read the revisions: %w", err)
	}
	if p.pod, err = p.readPod(ctx, false); err == nil {
		p.check, err = p.readPod(ctx, true)
	}
	if err != nil {
		return fmt.Errorf("read the pods: %w", err)
	}
	if err := p.readKeptLog(ctx); err != nil {
		return fmt.Errorf("read the kept log: %w", err)
	}
	inputs, err := p.readInputs(ctx)
	if err != nil {
		return fmt.Errorf("read what the Harness refers to: %w", err)
	}
	p.rendered = revision.Render(inputs)
	return nil
}

func (p *pass) readRevisions(ctx context.Context) error {
	var secrets corev1.SecretList
	if err := p.client.List(ctx, &secrets, client.InNamespace(p.key.Namespace), client.MatchingFields{revisionsByHarness: p.key.Name}); err != nil {
		return err
	}
	for i := range secrets.Items {
		stored, ok := revision.Open(&secrets.Items[i])
		if !ok || !p.owns(stored.Secret) {
			continue
		}
		err := p.update(ctx, stored.Secret, func() { p.adopt(stored.Secret, true) })
		if err := p.tolerate(ctx, "change", stored.Secret, err); err != nil {
			return err
		}
		p.revisions = append(p.revisions, stored)
	}
	slices.SortFunc(p.revisions, func(a, b *revision.Stored) int { return int(a.Number - b.Number) })
	return nil
}

func (p *pass) readPod(ctx context.Context, check bool) (*corev1.Pod, error) {
	name := p.harness.ObjectName()
	if check {
		name = p.harness.CheckPodName()
	}
	pod, err := find[corev1.Pod](ctx, p.client, p.named(name))
	if pod == nil {
		return nil, err
	}
	return p.takePod(ctx, pod, check)
}

func (p *pass) readInputs(ctx context.Context) (_ revision.Inputs, err error) {
	in := revision.Inputs{
		Harness: p.harness, DefaultImage: p.defaultImage,
		Sets: map[string]*v1.RuntimePluginSet{}, Secrets: map[string]*corev1.Secret{}, ConfigMaps: map[string]*corev1.ConfigMap{},
	}
	if good := p.revision(p.facts().Rollout.LastServed()); good != nil {
		in.LastGood = &good.Content
	}
	for _, name := range setsOf(p.harness) {
		if in.Sets[name], err = find[v1.RuntimePluginSet](ctx, p.client, p.named(name)); err != nil {
			return in, err
		} else if in.Sets[name] == nil {
			continue
		}
		for _, secret := range secretsOf(in.Sets[name]) {
			if in.Secrets[secret], err = p.sources.secret(ctx, p.key.Namespace, secret); err != nil {
				return in, err
			}
		}
	}
	for _, name := range configMapsOf(p.harness) {
		if in.ConfigMaps[name], err = p.sources.configMap(ctx, p.key.Namespace, name); err != nil {
			return in, err
		}
	}
	return in, nil
}

func (p *pass) named(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: p.key.Namespace, Name: name}
}

func (p *pass) revision(number int64) *revision.Stored {
	if i := slices.IndexFunc(p.revisions, func(r *revision.Stored) bool { return r.Number == number }); i >= 0 {
		return p.revisions[i]
	}
	return nil
}

// facts returns how things stand now, but for the pod's report.
func (p *pass) facts() status.Facts {
	env := status.Environment{
		Claim: p.claim, Sources: p.rendered.Sources, Report: p.prober.Known(p.key, p.pod), Now: p.now,
	}
	f := status.Facts{
		Harness: p.harness, Rendered: p.rendered, Obstacle: p.obstacle, Now: p.now,
		Pod: status.OfPod(p.pod, env), Check: status.OfPod(p.check, env), KeptLog: p.keptRevision(),
	}
	o := rollout.Observed{
		Suspend: p.harness.Spec.Suspend, Blocked: p.blocked, Recorded: p.harness.Status.LatestRevision,
		Pod: f.Pod.ForRollout(), Check: f.Check.ForRollout(), Skipped: p.skipped,
	}
	wanted := p.rendered.Content
	for _, stored := range p.revisions {
		o.Revisions = append(o.Revisions, rollout.Revision{Number: stored.Number, Marks: rollout.MarksIn(stored.Secret.Annotations)})
		if wanted != nil && wanted.Equal(&stored.Content) {
			o.Wanted = stored.Number
		}
		if f.Pod != nil && f.Pod.Revision == stored.Number {
			f.Listed = stored.Plugins
		}
	}
	o.Unstored = wanted != nil && o.Wanted == 0
	if good := p.revision(o.LastServed()); good != nil && wanted != nil && good.Number != o.Wanted {
		o.Upgrade = wanted.IsUpgradeOf(&good.Content)
	}
	f.Rollout = o
	return f
}
