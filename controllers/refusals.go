package controllers

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
)

func describe(object client.Object) string {
	return fmt.Sprintf("%s %q", reflect.TypeOf(object).Elem().Name(), object.GetName())
}

func nameTaken(object client.Object) *problem.Problem {
	const format = "%s exists and is not this Harness's; delete it, " +
		"or hand it over with the label %s and no other controller"
	return problem.Stalling(v1.ReasonNameTaken, format, describe(object), v1.HarnessLabel)
}

// tolerate records a failed write as an obstacle, so that the reconcile goes on. Its only error is a stale read.
func (rec *reconciliation) tolerate(ctx context.Context, verb string, object client.Object, err error) error {
	if err == nil || isStale(err) {
		return err
	}
	found := refusal(err, v1.ReasonObjectRefused, object, "let the operator "+verb+" it")
	if found == nil {
		log.FromContext(ctx).Error(err, "a write failed", "verb", verb, "object", describe(object))
		found = serverFailure(verb, describe(object))
	}
	rec.recordObstacle(found, false)
	return nil
}

func serverFailure(verb, object string) *problem.Problem {
	return problem.Waiting(v1.ReasonObjectRefused,
		"the API server failed to %s %s; the operator's log has the error, and it keeps trying", verb, object)
}

// refusal explains an error that the same write would meet again: from admission, a webhook that is down, a quota or
// validation. For any other it returns nil.
func refusal(err error, reason string, object client.Object, remedy string) *problem.Problem {
	webhookDown := apierrors.IsInternalError(err) && strings.Contains(err.Error(), "failed calling webhook")
	if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) && !webhookDown {
		return nil
	}
	if _, secret := object.(*corev1.Secret); secret && !apierrors.IsForbidden(err) { // A validator may quote the data.
		return problem.Stalling(reason, "the cluster refused %s; %s", describe(object), remedy)
	}
	return problem.Stalling(reason, "the cluster refused %s: %.1000s; %s", describe(object), err.Error(), remedy)
}
