package status

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/controllers/internal/workload"
	"github.com/oharness/oharness-operator/harness/report"
)

const (
	// stuckAfter is how long past its grace period a pod may linger.
	stuckAfter = time.Minute
	// bindTime is how long a claim may take to bind before it is named as the cause.
	bindTime = 10 * time.Second
	// scheduleTime covers the scheduler's first refusal of nearly every new pod, whose claim is a moment from being
	// bound.
	scheduleTime = 3 * time.Second

	oomKilled = "OOMKilled"
)

// Pod is what can be told of a pod without asking it.
type Pod struct {
	rollout.Pod
	Name string
	// Delay is why the pod is not running, or not going, when that is known.
	Delay *problem.Problem
	// ExitReport is the report in the termination message, if the harness has exited with one.
	ExitReport *report.Report
	// Warnings name the tool containers that are down while the pod is ready.
	Warnings []v1.Warning
}

// Environment is what helps to explain a pod.
type Environment struct {
	// Claim is nil when there is none.
	Claim   *corev1.PersistentVolumeClaim
	Sources map[string]revision.Source
	// Report is the serving pod's latest, or nil.
	Report *report.Report
	Now    time.Time
}

// OfPod reads a pod's status. It returns nil for nil.
func OfPod(pod *corev1.Pod, env Environment) *Pod {
	if pod == nil {
		return nil
	}
	container := harnessContainer(pod)
	isCheck := pod.Spec.RestartPolicy == corev1.RestartPolicyNever
	exit := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
	ready := conditionOf(pod, corev1.PodReady)
	p := &Pod{Name: pod.Name, Pod: rollout.Pod{
		Revision: revision.NumberOf(pod), Created: pod.CreationTimestamp.Time,
		Terminating: pod.DeletionTimestamp != nil, Unplaced: pod.Spec.NodeName == "",
		Ended:  HasEnded(pod),
		Passed: isCheck && exit != nil && exit.ExitCode == 0,
	}}
	p.Attempt, _ = strconv.Atoi(pod.Annotations[workload.AttemptAnnotation])
	// On a lost node only the pod's condition changes, and its containers stay as they were last reported.
	p.Ready = !isCheck && !p.Ended && container.Ready && workload.IsReady(pod)
	if p.Ready {
		p.ReadySince = readySince(ready, container)
		p.Warnings = toolWarnings(pod)
	}
	if p.Ready && env.Report != nil {
		_, p.Failing = failedPlugin(env.Report, true)
	}
	p.Delay = delayOf(pod, env, "storage")
	if p.Ready || p.Terminating {
		return p
	}
	if exit != nil {
		p.ExitReport, _ = ParseReport([]byte(exit.Message), p.Revision) // containerFault tells of an exit without one.
	}
	if p.Passed {
		return p
	}
	unreadySince := p.Created
	if !isCheck && ready.LastTransitionTime.After(unreadySince) {
		unreadySince = ready.LastTransitionTime.Time
	}
	p.Fault = cmp.Or(
		faultIn(p.ExitReport, env.Sources),
		initFault(pod),
		containerFault(pod, container.State.Waiting, exit),
		p.timeout(env.Now.Sub(unreadySince)),
	)
	return p
}

// HasEnded reports whether a pod was evicted or has failed, and will not run again.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func harnessContainer(pod *corev1.Pod) corev1.ContainerStatus {
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name == v1.ContainerName {
			return container
		}
	}
	return corev1.ContainerStatus{}
}

// readySince also looks at the container, because a quick restart may leave the pod's condition as it was.
func readySince(ready corev1.PodCondition, container corev1.ContainerStatus) time.Time {
	if running := container.State.Running; running != nil && running.StartedAt.After(ready.LastTransitionTime.Time) {
		return running.StartedAt.Time
	}
	return ready.LastTransitionTime.Time
}

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

func delayOf(pod *corev1.Pod, env Environment, storageField string) *problem.Problem {
	scheduled := conditionOf(pod, corev1.PodScheduled)
	refused := scheduled.Status == corev1.ConditionFalse && env.Now.Sub(pod.CreationTimestamp.Time) >= scheduleTime
	claimPending := env.Claim != nil && env.Claim.Status.Phase != corev1.ClaimBound &&
		pod.Spec.RestartPolicy != corev1.RestartPolicyNever
	switch {
	case pod.DeletionTimestamp != nil && env.Now.Sub(pod.DeletionTimestamp.Time) >= stuckAfter:
		return problem.Stalling(v1.ReasonPodStuck,
			"pod %q has outlived its grace period; remove its finalizers or, if node %q is lost, "+
				"make sure that the node is off and then delete it or taint it node.kubernetes.io/out-of-service",
			pod.Name, pod.Spec.NodeName)
	case pod.DeletionTimestamp != nil || pod.Spec.NodeName != "":
		return nil
	case claimPending && (refused || env.Now.Sub(pod.CreationTimestamp.Time) >= bindTime):
		return problem.Waiting(v1.ReasonClaimPending,
			"the pod has no node, and its claim is not bound; check %s.storageClassName, "+
				"and see: kubectl describe pvc/%s pod/%s", storageField, env.Claim.Name, pod.Name)
	case refused:
		return problem.Waiting(v1.ReasonUnschedulable,
			"no node fits the pod; check spec.pod, and see: kubectl describe pod %s", pod.Name)
	}
	return nil
}

// containerFault quotes no message of the pod: a container writes some of them.
func containerFault(
	pod *corev1.Pod, waiting *corev1.ContainerStateWaiting, exit *corev1.ContainerStateTerminated,
) *rollout.Fault {
	switch reason := cmp.Or(waiting, &corev1.ContainerStateWaiting{}).Reason; {
	case isPullFailure(reason):
		return transientFault(v1.ReasonImagePullFailed,
			"image %q cannot be pulled; check spec.image and spec.pod.imagePullSecrets",
			imageOf(pod.Spec.Containers, v1.ContainerName))
	case isCreateFailure(reason):
		return transientFault(v1.ReasonPodFailed, "the container cannot be created; check spec.image and spec.pod")
	}
	switch {
	case pod.Status.Phase == corev1.PodFailed && (exit == nil || pod.Status.Reason != ""):
		return transientFault(v1.ReasonPodFailed,
			"the pod was evicted or rejected by its node; check spec.pod and the node")
	case exit == nil:
		return nil
	case exit.Reason == oomKilled:
		return transientFault(v1.ReasonPodFailed,
			"the harness ran out of memory; raise the limit in spec.pod.resources")
	default:
		return transientFault(v1.ReasonPodFailed,
			"the harness exited with code %d and left no report; check that spec.image runs oharness", exit.ExitCode)
	}
}

func isPullFailure(reason string) bool {
	return slices.Contains([]string{
		"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "RegistryUnavailable",
	}, reason)
}

func isCreateFailure(reason string) bool {
	return reason == "CreateContainerConfigError" || reason == "CreateContainerError"
}

func (p *Pod) timeout(unready time.Duration) *rollout.Fault {
	switch {
	case unready < rollout.StartTimeout:
		return nil
	case p.Delay != nil:
		return transientFault(p.Delay.Reason, "%s", p.Delay.Message)
	default:
		return transientFault(v1.ReasonStartTimeout, "the pod has not become ready in five minutes; "+
			"look for a plugin that hangs, a volume that does not mount, or a lost node")
	}
}

// ForRollout returns the part that a rollout depends on, or nil for nil.
func (p *Pod) ForRollout() *rollout.Pod {
	if p == nil {
		return nil
	}
	return &p.Pod
}
