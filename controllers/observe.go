package controllers

import (
	"cmp"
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
	"github.com/oharness/oharness-operator/controllers/internal/workload"
)

// reconciliation is one reconcile of one Harness. It keeps what it has read in step with what it writes.
type reconciliation struct {
	*harnessReconciler
	harness *v1.Harness
	key     types.NamespacedName
	now     time.Time
	// companionName is that of the pod and what goes with it. The sandbox has a reconciliation of its own.
	companionName string

	rendered   revision.Rendered
	revisions  []*revision.Stored
	pod, check *corev1.Pod
	claim      *corev1.PersistentVolumeClaim
	account    *corev1.ServiceAccount
	keys       status.Keys
	sandbox    status.Sandbox
	// keptLog is nil when no failed pod's log is kept.
	keptLog *corev1.Secret
	// skipped are the steps that could not be taken.
	skipped []rollout.Step
	// createdPod says that this reconciliation has created a pod.
	createdPod bool
	// obstacle is the first write that failed, or the first object that is somebody else's.
	obstacle *problem.Problem
	// blocked says that some obstacle keeps every pod from starting.
	blocked bool
}

func (rec *reconciliation) observe(ctx context.Context) (err error) {
	if err := rec.readRevisions(ctx); err != nil {
		return fmt.Errorf("read the revisions: %w", err)
	}
	rec.pod, err = rec.readPod(ctx, false)
	if err == nil {
		rec.check, err = rec.readPod(ctx, true)
	}
	if err != nil {
		return fmt.Errorf("read the pods: %w", err)
	}
	if err := rec.readKeptLog(ctx); err != nil {
		return fmt.Errorf("read the kept log: %w", err)
	}
	inputs, err := rec.readInputs(ctx)
	if err != nil {
		return fmt.Errorf("read what the Harness refers to: %w", err)
	}
	rec.rendered = revision.Render(inputs)
	return nil
}

func (rec *reconciliation) readRevisions(ctx context.Context) error {
	var secrets corev1.SecretList
	ofHarness := client.MatchingFields{revisionsByHarness: rec.key.Name}
	if err := rec.client.List(ctx, &secrets, client.InNamespace(rec.key.Namespace), ofHarness); err != nil {
		return err
	}
	for i := range secrets.Items {
		stored, ok := revision.Open(&secrets.Items[i])
		if !ok || !rec.owns(stored.Secret) {
			continue
		}
		err := rec.update(ctx, stored.Secret, func() { rec.adopt(stored.Secret, true) })
		if err := rec.tolerate(ctx, "change", stored.Secret, err); err != nil {
			return err
		}
		rec.revisions = append(rec.revisions, stored)
	}
	slices.SortFunc(rec.revisions, func(a, b *revision.Stored) int { return cmp.Compare(a.Number, b.Number) })
	return nil
}

func (rec *reconciliation) readPod(ctx context.Context, check bool) (*corev1.Pod, error) {
	name := rec.harness.ObjectName()
	if check {
		name = rec.harness.CheckPodName()
	}
	pod, err := find[corev1.Pod](ctx, rec.client, rec.keyOf(name))
	if pod == nil {
		return nil, err
	}
	return rec.adoptPod(ctx, pod, workload.PodLabels(rec.harness, check))
}

func (rec *reconciliation) readInputs(ctx context.Context) (_ revision.Inputs, err error) {
	in := revision.Inputs{
		Harness: rec.harness, DefaultImage: rec.defaultImage,
		Sets: map[string]*v1.RuntimePluginSet{}, Secrets: map[string]*corev1.Secret{},
		ConfigMaps: map[string]*corev1.ConfigMap{},
	}
	if good := rec.revision(rec.facts().Rollout.LastServed()); good != nil {
		in.LastGood = &good.Content
	}
	for _, name := range setsOf(rec.harness) {
		in.Sets[name], err = find[v1.RuntimePluginSet](ctx, rec.client, rec.keyOf(name))
		if err != nil {
			return in, err
		}
		if in.Sets[name] == nil {
			continue
		}
		for _, secret := range secretsOf(in.Sets[name]) {
			in.Secrets[secret], err = rec.references.secret(ctx, rec.key.Namespace, secret)
			if err != nil {
				return in, err
			}
		}
	}
	for _, name := range accessSecretsOf(rec.harness) {
		in.Secrets[name], err = rec.references.secret(ctx, rec.key.Namespace, name)
		if err != nil {
			return in, err
		}
	}
	for _, name := range configMapsOf(rec.harness) {
		in.ConfigMaps[name], err = rec.references.configMap(ctx, rec.key.Namespace, name)
		if err != nil {
			return in, err
		}
	}
	in.Claims, err = rec.readMountedClaims(ctx)
	return in, err
}

// readMountedClaims asks the API server, since the cache has only claims of our own.
func (rec *reconciliation) readMountedClaims(ctx context.Context) (map[string]bool, error) {
	exists := map[string]bool{}
	for _, mount := range rec.harness.Spec.Mounts {
		if mount.PersistentVolumeClaim == nil {
			continue
		}
		name := mount.PersistentVolumeClaim.ClaimName
		claim, err := find[corev1.PersistentVolumeClaim](ctx, rec.live, rec.keyOf(name))
		if err != nil {
			return nil, err
		}
		exists[name] = claim != nil && claim.DeletionTimestamp == nil
	}
	return exists, nil
}

func (rec *reconciliation) keyOf(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: rec.key.Namespace, Name: name}
}

func (rec *reconciliation) revision(number int64) *revision.Stored {
	if i := slices.IndexFunc(rec.revisions, func(r *revision.Stored) bool { return r.Number == number }); i >= 0 {
		return rec.revisions[i]
	}
	return nil
}

// facts returns what has been read and written so far. The caller adds the pod's report.
func (rec *reconciliation) facts() status.Facts {
	env := status.Environment{
		Claim: rec.claim, Sources: rec.rendered.Sources, Report: rec.prober.Known(rec.key, rec.pod), Now: rec.now,
	}
	f := status.Facts{
		Harness: rec.harness, Rendered: rec.rendered, Obstacle: rec.obstacle, Now: rec.now,
		Pod: status.OfPod(rec.pod, env), Check: status.OfPod(rec.check, env), KeptLog: rec.keptRevision(),
		Keys: rec.keys, Sandbox: rec.sandbox,
	}
	o := rollout.Observed{
		Suspend: rec.harness.Spec.Suspend, Blocked: rec.blocked, Recorded: rec.harness.Status.LatestRevision,
		Pod: f.Pod.ForRollout(), Check: f.Check.ForRollout(), Skipped: rec.skipped,
	}
	wanted := rec.rendered.Content
	for _, stored := range rec.revisions {
		marks := rollout.MarksIn(stored.Secret.Annotations)
		o.Revisions = append(o.Revisions, rollout.Revision{Number: stored.Number, Marks: marks})
		if wanted != nil && wanted.Equal(&stored.Content) {
			o.Wanted = stored.Number
		}
		if f.Pod != nil && f.Pod.Revision == stored.Number {
			f.Listed = stored.Plugins
		}
	}
	o.Unstored = wanted != nil && o.Wanted == 0
	if good := rec.revision(o.LastServed()); good != nil && wanted != nil && good.Number != o.Wanted {
		o.Upgrade = wanted.IsUpgradeOf(&good.Content)
	}
	if f.Check != nil {
		checked := o.Revision(f.Check.Revision)
		f.Check.JudgeModels(status.Change{
			From: rec.revision(o.LastServed()), To: rec.revision(f.Check.Revision),
			Refused: checked != nil && checked.Refused,
		}, env)
	}
	f.Rollout = o
	return f
}
