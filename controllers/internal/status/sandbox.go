package status

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
)

const sandboxResources = "spec.sandbox.resources"

// Sandbox is what was found of a Harness's sandbox.
type Sandbox struct {
	// Pod and Claim are nil when there is none.
	Pod   *corev1.Pod
	Claim *corev1.PersistentVolumeClaim
	// Obstacle is a write that was refused, or an object that is somebody else's.
	Obstacle *problem.Problem
	// Git says which repository lacks its credential.
	Git *problem.Problem
}

// SandboxRuns reports whether the pod of a sandbox takes commands.
func SandboxRuns(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && !HasEnded(pod) && sandboxGuest(pod).Ready &&
		conditionOf(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// sandboxConditions returns none for a Harness without a sandbox.
func (f Facts) sandboxConditions() []metav1.Condition {
	if f.Harness.Spec.Sandbox == nil {
		return nil
	}
	if found := f.sandboxProblem(); found != nil {
		return []metav1.Condition{
			condition(v1.ConditionSandboxReady, metav1.ConditionFalse, found.Reason, found.Message),
		}
	}
	message := "the sandbox takes commands"
	if last := sandboxGuest(f.Sandbox.Pod).LastTerminationState.Terminated; last != nil && last.Reason == oomKilled {
		message += "; it was last restarted because it ran out of memory, which " + sandboxResources + " limits"
	}
	return []metav1.Condition{condition(v1.ConditionSandboxReady, metav1.ConditionTrue, v1.ReasonServing, message)}
}

// sandboxDegradation returns nil unless there is a sandbox that is not ready.
func (f Facts) sandboxDegradation() *problem.Problem {
	if f.Harness.Spec.Sandbox == nil {
		return nil
	}
	found := f.sandboxProblem()
	if found == nil {
		return nil
	}
	return problem.Waiting(v1.ReasonSandboxNotReady, "the sandbox is not ready: %s", found.Message)
}

// sandboxProblem returns the first reason why the sandbox is not ready, or nil.
func (f Facts) sandboxProblem() *problem.Problem {
	pod := f.Sandbox.Pod
	switch {
	case f.suspended() && (pod == nil || pod.DeletionTimestamp != nil):
		return problem.Waiting(v1.ReasonSuspended, "spec.suspend is set")
	case f.Sandbox.Obstacle != nil:
		return f.Sandbox.Obstacle
	case pod != nil && SandboxRuns(pod):
		return f.Sandbox.Git
	case pod != nil:
		if found := sandboxPodProblem(pod, f.Sandbox.Claim, f.Now); found != nil {
			return found
		}
	}
	// An evicted pod is replaced at once, so its cause is kept until the next one runs or has a fault of its own.
	before := meta.FindStatusCondition(f.Harness.Status.Conditions, v1.ConditionSandboxReady)
	if before != nil && before.Reason == v1.ReasonEvicted {
		return problem.Waiting(before.Reason, "%s", before.Message)
	}
	return problem.Waiting(v1.ReasonStarting, "its pod is starting")
}

// sandboxPodProblem returns nil for a pod that is merely on its way in or out.
func sandboxPodProblem(pod *corev1.Pod, claim *corev1.PersistentVolumeClaim, now time.Time) *problem.Problem {
	delay := delayOf(pod, Environment{Claim: claim, Now: now}, "sandbox.storage")
	switch {
	case delay != nil:
		return delay
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "":
		return Eviction(pod)
	case pod.DeletionTimestamp != nil:
		return nil
	}
	for _, g := range append(initGuests(pod, sandboxResources), sandboxGuest(pod)) {
		if found := g.problem(); found != nil {
			found.Message += ". See: kubectl describe pod " + pod.Name
			return found
		}
	}
	unreadySince := cmp.Or(conditionOf(pod, corev1.PodReady).LastTransitionTime, pod.CreationTimestamp)
	if now.Sub(unreadySince.Time) >= rollout.StartTimeout {
		return problem.Stalling(v1.ReasonStartTimeout, "its pod has not become ready in five minutes; look for a "+
			"volume that does not mount, a slow pull or a lost node. See: kubectl describe pod %s", pod.Name)
	}
	return nil
}

// Eviction says why a node has ended a sandbox's pod.
func Eviction(pod *corev1.Pod) *problem.Problem {
	why := "; check the node"
	switch message := strings.ToLower(pod.Status.Message); {
	case strings.Contains(message, "ephemeral"), strings.Contains(message, "emptydir"),
		strings.Contains(message, "diskpressure"):
		why = " because a disk was full; write less to /tmp, or raise ephemeral-storage in " + sandboxResources
	case strings.Contains(message, "memory"):
		why = " because the node ran out of memory; raise the request in " + sandboxResources
	}
	return problem.Waiting(v1.ReasonEvicted, "pod %q was evicted or rejected by its node%s", pod.Name, why)
}

func sandboxGuest(pod *corev1.Pod) guest {
	g := guest{
		image:      imageOf(pod.Spec.Containers, v1.SandboxContainerName),
		imageField: "spec.sandbox.image", resourcesField: sandboxResources, reason: v1.ReasonPodFailed,
		causes: []cause{
			{"no shell", v1.ReasonNoShell, "has no shell; set a spec.sandbox.image that has sh"},
			{"no space left", v1.ReasonStorageFailed, "has a full disk; raise spec.sandbox.storage.size"},
			{
				"cannot be written", v1.ReasonStorageFailed,
				"cannot write to its volume; check that the fsGroup of spec.sandbox.securityContext may",
			},
		},
	}
	isSandbox := func(c corev1.ContainerStatus) bool { return c.Name == v1.SandboxContainerName }
	if i := slices.IndexFunc(pod.Status.ContainerStatuses, isSandbox); i >= 0 {
		g.ContainerStatus = pod.Status.ContainerStatuses[i]
	}
	return g
}
