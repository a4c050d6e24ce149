package controllers

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
)

func isReady(harness *v1.Harness) bool {
	return harness.Status.ObservedGeneration == harness.Generation && meta.IsStatusConditionTrue(harness.Status.Conditions, v1.ConditionReady)
}

// announce records an event for each condition that has become true, or is so for a new reason.
func (p *pass) announce(before v1.HarnessStatus) {
	for _, now := range p.harness.Status.Conditions {
		old := meta.FindStatusCondition(before.Conditions, now.Type)
		if now.Status != metav1.ConditionTrue || old != nil && old.Status == now.Status && old.Reason == now.Reason {
			continue
		}
		switch {
		case now.Type == v1.ConditionReady, now.Type == v1.ConditionReconciling && now.Reason != v1.ReasonStarting:
			p.event(corev1.EventTypeNormal, now.Reason, "%.900s", now.Message)
		case now.Type == v1.ConditionStalled, now.Type == v1.ConditionDegraded:
			p.event(corev1.EventTypeWarning, now.Reason, "%.900s", now.Message)
		}
	}
}

// announceStep records the steps that no condition tells of.
func (p *pass) announceStep(step rollout.Step) {
	switch wanted := p.facts().Rollout.Wanted; {
	case step.Action == rollout.SkipCheck:
		p.event(corev1.EventTypeWarning, "CheckSkipped", "revision %d rolls out unchecked: a quota refused the check's pod, or it found no node", step.Revision)
	case step.Action == rollout.Retry:
		p.event(corev1.EventTypeNormal, "Retrying", "trying revision %d again", step.Revision)
	case step.Action == rollout.StartPod && step.Revision != wanted:
		p.event(corev1.EventTypeWarning, "RolledBack", "starting revision %d, the last one that served", step.Revision)
	}
}

func (p *pass) event(kind, reason, format string, args ...any) {
	p.events.Eventf(p.harness, nil, kind, reason, "Reconcile", format, args...)
}
