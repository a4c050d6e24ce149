// Package status says what was found of a Harness. It reads pods and their reports, and words the conditions.
package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
	"github.com/oharness/oharness-operator/harness/report"
)

// Facts is all that a status is made from.
type Facts struct {
	Harness  *v1.Harness
	Rendered revision.Rendered
	Rollout  rollout.Observed
	// Obstacle is a write that was refused, or an object that is somebody else's.
	Obstacle   *problem.Problem
	Pod, Check *Pod
	// Listed are the plugins that the pod's revision lists.
	Listed []revision.Plugin
	// Report is the serving pod's. It is nil when none serves, or it could not be asked.
	Report *report.Report
	// NoReport says why the serving pod gave none.
	NoReport string
	// KeptLog is the number of the revision whose failed pod's log is kept, or zero.
	KeptLog int64
	Keys    Keys
	Sandbox Sandbox
	Now     time.Time
}

// Of returns the status. Conditions whose state has not changed keep their time.
func Of(f Facts) v1.HarnessStatus {
	status := v1.HarnessStatus{
		ObservedGeneration: f.Harness.Generation, Endpoint: workload.Endpoint(f.Harness),
		WantedRevision: f.Rollout.Wanted, LatestRevision: f.Rollout.NextNumber() - 1,
	}
	if f.serves() {
		status.Revision = f.Pod.Revision
	}
	found := f.problem()
	degradation := f.degradation()
	conditions := append([]metav1.Condition{
		f.ready(found), f.available(found),
		Abnormal(v1.ConditionReconciling, found, found != nil && !found.Stalled && !f.suspended()),
		Abnormal(v1.ConditionStalled, found, found != nil && found.Stalled),
		f.degraded(degradation),
	}, slices.Concat(f.modelConditions(), f.sandboxConditions(), f.pluginConditions())...)
	status.Conditions = Stamp(conditions, f.Harness.Status.Conditions, f.Harness.Generation, f.Now)
	status.Plugins, status.PluginSummary = f.pluginStatus()
	status.Warnings = f.warnings()
	status.Logs = append(logReferences(v1.ConditionReady, found), logReferences(v1.ConditionDegraded, degradation)...)
	return status
}

// Stamp completes conditions with the generation, and with the time at which each last changed its state.
func Stamp(conditions, before []metav1.Condition, generation int64, now time.Time) []metav1.Condition {
	for i := range conditions {
		c := &conditions[i]
		c.ObservedGeneration, c.LastTransitionTime = generation, metav1.NewTime(now).Rfc3339Copy()
		if old := meta.FindStatusCondition(before, c.Type); old != nil && old.Status == c.Status {
			c.LastTransitionTime = old.LastTransitionTime
		}
	}
	return conditions
}

// Abnormal returns a condition that is true, for the problem's reason, if it applies.
func Abnormal(kind string, found *problem.Problem, applies bool) metav1.Condition {
	if !applies {
		return condition(kind, metav1.ConditionFalse, v1.ReasonAsExpected, "")
	}
	return condition(kind, metav1.ConditionTrue, found.Reason, found.Message)
}

func condition(kind string, state metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: state, Reason: reason, Message: message}
}

func (f Facts) serves() bool { return f.Rollout.Pod.Serves() }

func (f Facts) suspended() bool { return f.Harness.Spec.Suspend && f.Pod == nil }

// problem returns the first reason why the Harness is not ready, or nil.
func (f Facts) problem() *problem.Problem {
	if f.suspended() {
		return problem.Waiting(v1.ReasonSuspended, "spec.suspend is set; unset it to start the agent")
	}
	if f.Harness.Spec.Suspend && !f.Pod.Terminating && f.Obstacle != nil { // The pod could not be deleted.
		return f.withServingNote(*f.Obstacle)
	}
	if f.Harness.Spec.Suspend || f.Pod != nil && f.Pod.Terminating && f.Pod.Delay != nil {
		return f.podProblem()
	}
	if blocker := cmp.Or(f.Rendered.Problem, f.Obstacle); blocker != nil {
		return f.withServingNote(*blocker)
	}
	if wanted := f.Rollout.Revision(f.Rollout.Wanted); wanted != nil && wanted.Failure != nil {
		return f.failure(wanted)
	}
	if !f.serves() {
		return f.podProblem()
	}
	if f.Pod.Revision != f.Rollout.Wanted {
		return f.progress()
	}
	if f.Report == nil {
		return problem.Waiting(v1.ReasonReportUnavailable,
			"pod %q is ready, but gives no report: %s; check that the operator can reach its port %d",
			f.Pod.Name, f.NoReport, v1.StatusPort)
	}
	if p, ok := failedPlugin(f.Report, true); ok {
		found := f.pluginFailure(p)
		found.Stalled = true
		return found
	}
	return nil
}

// withServingNote returns a copy of a problem that ends its sentence, and says so if older settings keep serving.
func (f Facts) withServingNote(found problem.Problem) *problem.Problem {
	found.Message += "."
	if f.serves() && f.Pod.Revision != f.Rollout.Wanted {
		found.Message += fmt.Sprintf(" Revision %d, with older settings, keeps serving.", f.Pod.Revision)
		found.Message += f.formerKeysNote()
	}
	return &found
}

func (f Facts) failure(wanted *rollout.Revision) *problem.Problem {
	found := f.withServingNote(wanted.Failure.Problem)
	if wanted.Failure.Transient {
		found.Message += fmt.Sprintf(" Revision %d is tried again with a backoff.", wanted.Number)
	}
	if f.Check != nil && f.Check.Revision == wanted.Number && f.Check.Fault != nil {
		pointToPod(found, f.Check.Name)
	} else if f.KeptLog == wanted.Number {
		pointToKeptLog(found, f.Harness.LogSecretName())
	}
	return found
}

func (f Facts) podProblem() *problem.Problem {
	switch pod := f.Pod; {
	case pod != nil && pod.Fault != nil:
		found := f.withServingNote(pod.Fault.Problem)
		pointToPod(found, pod.Name)
		return found
	case pod != nil && pod.Delay != nil:
		return pod.Delay
	case pod != nil && (pod.Terminating || f.Harness.Spec.Suspend):
		return problem.Waiting(v1.ReasonDraining, "revision %d is finishing or handing over its turns", pod.Revision)
	default:
		return problem.Waiting(v1.ReasonStarting, "the pod is starting")
	}
}

func (f Facts) progress() *problem.Problem {
	if f.Check != nil && f.Check.Terminating && f.Check.Delay != nil { // The next check needs its name.
		return f.withServingNote(*f.Check.Delay)
	}
	if wanted := f.Rollout.Revision(f.Rollout.Wanted); wanted != nil && f.Rollout.Upgrade && !wanted.Admitted {
		const message = "the new default image waits for its turn among the Harnesses"
		return f.withServingNote(*problem.Waiting(v1.ReasonUpgradeQueued, message))
	}
	return f.withServingNote(*problem.Waiting(v1.ReasonChecking, "revision %d is being checked", f.Rollout.Wanted))
}

func (f Facts) ready(found *problem.Problem) metav1.Condition {
	switch {
	case found == nil:
		return f.serving(v1.ConditionReady)
	case found.Reason == v1.ReasonReportUnavailable:
		return condition(v1.ConditionReady, metav1.ConditionUnknown, found.Reason, found.Message)
	default:
		return condition(v1.ConditionReady, metav1.ConditionFalse, found.Reason, found.Message)
	}
}

func (f Facts) available(found *problem.Problem) metav1.Condition {
	if f.serves() {
		return f.serving(v1.ConditionAvailable)
	}
	if f.Pod != nil {
		found = f.podProblem()
	}
	return condition(v1.ConditionAvailable, metav1.ConditionFalse, found.Reason, found.Message)
}

func (f Facts) serving(kind string) metav1.Condition {
	return condition(kind, metav1.ConditionTrue, v1.ReasonServing, fmt.Sprintf("revision %d serves", f.Pod.Revision))
}
