package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
)

// ensureAccount keeps on the ServiceAccount the annotations of the revision that it is being used for.
func (rec *reconciliation) ensureAccount(ctx context.Context) (err error) {
	shape := func(account *corev1.ServiceAccount) {
		workload.ServiceAccount(account)
		if rev := rec.revision(rec.facts().Rollout.AccountRevision()); rev != nil {
			workload.AnnotateAccount(account, rev.Pod.ServiceAccountAnnotations)
		}
	}
	rec.account, err = ensure(ctx, rec, companion[*corev1.ServiceAccount]{shape: shape, required: true})
	return err
}

// annotateAccount prepares the ServiceAccount for a pod of the revision. An account that could not be had is an
// obstacle already, and no pod starts.
func (rec *reconciliation) annotateAccount(ctx context.Context, rev *revision.Stored) error {
	if rec.account == nil {
		return nil
	}
	account := rec.account.DeepCopy()
	err := rec.update(ctx, account, func() { workload.AnnotateAccount(account, rev.Pod.ServiceAccountAnnotations) })
	if err == nil {
		rec.account = account
	}
	return err
}
