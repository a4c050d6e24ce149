package controllers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/trigger"
	"github.com/oharness/oharness-operator/controllers/internal/webhook"
)

// deliveryOverhead is what a delivery in progress takes beside its body: a connection, headers and data.
const deliveryOverhead = 128 << 10

// deliver takes a verified delivery as far as a stored run.
func (r *hookReceiver) deliver(ctx context.Context, t *v1.HarnessTrigger, request webhook.Request) (hookAnswer, error) {
	h := r.hookOf(t)
	size := int64(len(request.Body) + deliveryOverhead)
	if !h.allowance.Allow() || !r.bytes.TryAcquire(size) {
		return tryLater("rate_limited", "too many deliveries at once"), nil
	}
	defer r.bytes.Release(size)
	expressions, invalid := h.compiled(t)
	switch {
	case invalid != nil:
		return tryLater("not_ready", invalid.Message), nil
	case request.IsPing(t.Spec.Webhook.Type):
		return hookAnswer{status: http.StatusOK, Outcome: "ping"}, nil
	case t.Spec.Suspend:
		return tryLater("not_ready", "the trigger is suspended"), nil
	}
	result, err := r.evaluate(ctx, expressions, request)
	failed, isExpressionError := errors.AsType[*webhook.ExpressionError](err)
	switch {
	case errors.Is(err, webhook.ErrNotJSON):
		return hookAnswer{status: http.StatusBadRequest, Outcome: "malformed", Message: err.Error()}, nil
	case isExpressionError && ctx.Err() == nil:
		const format = "%s failed on a delivery, which got no run; its sender was told why"
		r.warn(t, "ExpressionFailed", format, failed.Field)
		return hookAnswer{
			status:  http.StatusUnprocessableEntity,
			Outcome: "expression_failed",
			Message: err.Error(),
		}, nil
	case err != nil:
		return hookAnswer{}, err
	case !result.Wanted:
		return hookAnswer{status: http.StatusOK, Outcome: "ignored", Message: "spec.webhook.when is false"}, nil
	}
	delivery := trigger.Delivery{
		ID: request.ID(t.Spec.Webhook.Type), BodyHash: sha256.Sum256(request.Body),
		Data: result.Data, Session: result.Session,
	}
	if err := h.turn.Acquire(ctx, 1); err != nil {
		return hookAnswer{}, fmt.Errorf("wait for earlier deliveries: %w", err)
	}
	defer h.turn.Release(1)
	for {
		answer, err := r.admit(ctx, t, delivery)
		if !apierrors.IsConflict(err) { // Each conflict is another writer's progress, and ctx bounds them.
			return answer, err
		}
	}
}

func (r *hookReceiver) evaluate(
	ctx context.Context, expressions *webhook.Expressions, request webhook.Request,
) (webhook.Result, error) {
	if err := r.evaluations.Acquire(ctx, 1); err != nil {
		return webhook.Result{}, fmt.Errorf("wait for other deliveries' expressions: %w", err)
	}
	defer r.evaluations.Release(1)
	return expressions.Evaluate(ctx, request)
}

// admit returns a conflict if the trigger's status changed while it decided.
func (r *hookReceiver) admit(ctx context.Context, t *v1.HarnessTrigger, delivery trigger.Delivery) (hookAnswer, error) {
	repeatOf := func(run string) hookAnswer { return hookAnswer{status: http.StatusOK, Outcome: "repeat", Run: run} }
	facts, err := r.liveFacts(ctx, t)
	if isStale(err) {
		return tryLater("not_ready", "the trigger has just changed"), nil
	}
	if err != nil {
		return hookAnswer{}, err
	}
	admission := trigger.Admit(facts, delivery)
	if admission.RepeatOf != "" {
		return repeatOf(admission.RepeatOf), nil
	}
	if admission.Create == nil {
		r.warn(t, "TooManyRuns", "a delivery was turned away, because maxActiveRuns runs have not finished")
		return tryLater("too_many_runs", "maxActiveRuns runs have not finished"), nil
	}
	facts.Trigger.Status.AdmittedDeliveries = admission.Admitted
	if err := r.client.Status().Update(ctx, facts.Trigger); err != nil {
		return hookAnswer{}, fmt.Errorf("admit a delivery: %w", err)
	}
	err = r.createRun(ctx, t, admission.Create)
	if apierrors.IsAlreadyExists(err) {
		return repeatOf(admission.Create.Name), nil
	}
	if err != nil {
		r.warn(t, v1.ReasonRunNotCreated, "%.900v", err)
		return hookAnswer{}, err
	}
	return hookAnswer{status: http.StatusAccepted, Outcome: "created", Run: admission.Create.Name}, nil
}

// warn records an event that may come with every delivery. Without the trigger's version, they form one series.
func (r *hookReceiver) warn(t *v1.HarnessTrigger, reason, format string, args ...any) {
	regarding := &v1.HarnessTrigger{}
	regarding.Namespace, regarding.Name, regarding.UID = t.Namespace, t.Name, t.UID
	r.events.Eventf(regarding, nil, corev1.EventTypeWarning, reason, "Deliver", format, args...)
}
