package controllers

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
)

func isReady(harness *v1.Harness) bool {
	return harness.Status.ObservedGeneration == harness.Generation &&
		meta.IsStatusConditionTrue(harness.Status.Conditions, v1.ConditionReady)
}

// emitConditionEvents records an event for each condition that has become true, or is so for a new reason, and
// likewise when ModelReady has become false.
func (rec *reconciliation) emitConditionEvents(before v1.HarnessStatus) {
	for _, current := range rec.harness.Status.Conditions {
		old := meta.FindStatusCondition(before.Conditions, current.Type)
		unchanged := old != nil && old.Status == current.Status && old.Reason == current.Reason
		if current.Type == v1.ConditionModelReady && current.Status == metav1.ConditionFalse && !unchanged {
			rec.event(corev1.EventTypeWarning, current.Reason, "%.900s", current.Message)
		}
		if current.Status != metav1.ConditionTrue || unchanged {
			continue
		}
		switch {
		case current.Type == v1.ConditionReady,
			current.Type == v1.ConditionReconciling && current.Reason != v1.ReasonStarting:
			rec.event(corev1.EventTypeNormal, current.Reason, "%.900s", current.Message)
		case current.Type == v1.ConditionStalled, current.Type == v1.ConditionDegraded:
			rec.event(corev1.EventTypeWarning, current.Reason, "%.900s", current.Message)
		}
	}
}

// emitStepEvent records an event for each step that changes no condition.
func (rec *reconciliation) emitStepEvent(step rollout.Step) {
	switch wanted := rec.facts().Rollout.Wanted; {
	case step.Action == rollout.SkipCheck:
		const format = "revision %d rolls out unchecked: a quota refused the check's pod, or it found no node"
		rec.event(corev1.EventTypeWarning, "CheckSkipped", format, step.Revision)
	case step.Action == rollout.Retry:
		rec.event(corev1.EventTypeNormal, "Retrying", "trying revision %d again", step.Revision)
	case step.Action == rollout.StartPod && step.Revision != wanted:
		rec.event(corev1.EventTypeWarning, "RolledBack", "starting revision %d, the last one that served",
			step.Revision)
	}
}

func (rec *reconciliation) event(kind, reason, format string, args ...any) {
	rec.events.Eventf(rec.harness, nil, kind, reason, "Reconcile", format, args...)
}
