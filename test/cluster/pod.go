package cluster

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	pollPeriod   = 200 * time.Millisecond
	restartDelay = time.Second
)

// Why a pod ends, beside the end of the node.
var (
	errDeleted = errors.New("deleted")
	errEvicted = errors.New("evicted")
)

// podRunner takes one pod from scheduling to removal. A failed write means that the pod or the cluster has gone, and is
// passed over.
type podRunner struct {
	node    *Node
	api     client.Client
	pod     *corev1.Pod
	ip, dir string
	// logStart is where this pod begins in the log of all pods of its name.
	logStart int

	end     context.CancelCauseFunc
	deleted context.CancelFunc
	changed chan struct{}
	status  corev1.ContainerStatus
	// initStatuses are those of the init containers and sidecars.
	initStatuses []corev1.ContainerStatus
	process      atomic.Pointer[os.Process]
}

func newPodRunner(ctx context.Context, n *Node, pod *corev1.Pod, ip string) *podRunner {
	r := &podRunner{
		node: n, api: n.cluster.Client, pod: pod.DeepCopy(), ip: ip, dir: filepath.Join(n.dir, "pods", string(pod.UID)),
	}
	r.logStart = len(n.Logs(client.ObjectKeyFromObject(pod)))
	r.status = corev1.ContainerStatus{Name: pod.Spec.Containers[0].Name, Image: pod.Spec.Containers[0].Image}
	for _, container := range pod.Spec.InitContainers {
		r.initStatuses = append(r.initStatuses, corev1.ContainerStatus{Name: container.Name, Image: container.Image})
	}
	life, end := context.WithCancelCause(ctx)
	exists, deleted := context.WithCancel(ctx)
	r.end, r.deleted = end, deleted
	r.changed = make(chan struct{}, 1)
	n.running.Go(func() { r.refreshOnChange(life) })
	n.running.Go(func() {
		r.run(ctx, life)
		if errors.Is(context.Cause(life), errEvicted) {
			r.report(ctx, corev1.PodFailed, "Evicted")
		}
		<-exists.Done()
		_ = os.RemoveAll(r.dir)
		_ = r.api.Delete(ctx, r.pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &r.pod.UID})
	})
	return r
}

func (r *podRunner) terminate(cause error) {
	r.end(cause)
	if errors.Is(cause, errDeleted) {
		r.deleted()
	}
}

func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

// run returns when the pod's life has ended, or its container will not run again.
func (r *podRunner) run(ctx, life context.Context) {
	for {
		bound := r.bindClaims(ctx)
		if bound && len(r.pod.Spec.NodeSelector) == 0 {
			break
		}
		r.update(ctx, func(status *corev1.PodStatus) {
			status.Conditions = []corev1.PodCondition{
				{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable},
			}
		})
		if !sleep(life, pollPeriod) {
			return
		}
	}
	binding := &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: r.pod.Name, UID: r.pod.UID}, Target: corev1.ObjectReference{Name: nodeName},
	}
	if err := r.api.SubResource("binding").Create(ctx, r.pod.DeepCopy(), binding); err != nil {
		return
	}
	ctx, stopSidecars := context.WithCancel(ctx)
	defer stopSidecars()
	for !r.initialize(ctx) {
		r.report(ctx, corev1.PodPending, "")
		if !sleep(life, restartDelay) {
			return
		}
	}
	for delay := time.Duration(0); sleep(life, delay) && life.Err() == nil; {
		delay = pollPeriod
		if !r.node.hasImage(r.status.Image) {
			r.reportWaiting(ctx, "ErrImagePull")
			continue
		}
		mounts, err := r.mount(ctx, r.pod.Spec.Containers[0])
		if err != nil {
			r.reportWaiting(ctx, "ContainerCreating")
			continue
		}
		exit := r.execute(ctx, life, mounts)
		r.status.Ready = false
		r.status.State = corev1.ContainerState{Terminated: exit}
		switch {
		case life.Err() != nil:
			return
		case r.pod.Spec.RestartPolicy == corev1.RestartPolicyNever:
			phase := corev1.PodSucceeded
			if exit.ExitCode != 0 {
				phase = corev1.PodFailed
			}
			r.report(ctx, phase, "")
			return
		}
		r.status.LastTerminationState = r.status.State
		delay = restartDelay
		r.status.RestartCount++
		r.reportWaiting(ctx, "CrashLoopBackOff")
	}
}

// bindClaims binds the pod's claims, and reports whether it could.
func (r *podRunner) bindClaims(ctx context.Context) bool {
	for _, volume := range r.pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		claim, err := r.claim(ctx, volume)
		if err != nil || claim.Spec.StorageClassName == nil {
			return false
		}
		class := client.ObjectKey{Name: *claim.Spec.StorageClassName}
		if err := r.api.Get(ctx, class, &storagev1.StorageClass{}); err != nil {
			return false
		}
		claim.Status.Phase = corev1.ClaimBound
		if err := r.api.Status().Update(ctx, claim); err != nil {
			return false
		}
	}
	return true
}

func (r *podRunner) claim(ctx context.Context, volume corev1.Volume) (*corev1.PersistentVolumeClaim, error) {
	claim := &corev1.PersistentVolumeClaim{}
	key := client.ObjectKey{Namespace: r.pod.Namespace, Name: volume.PersistentVolumeClaim.ClaimName}
	return claim, r.api.Get(ctx, key, claim)
}

func (r *podRunner) reportWaiting(ctx context.Context, reason string) {
	if waiting := r.status.State.Waiting; waiting != nil && waiting.Reason == reason {
		return
	}
	r.status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
	phase := corev1.PodRunning
	if r.status.RestartCount == 0 {
		phase = corev1.PodPending
	}
	r.report(ctx, phase, "")
}

func (r *podRunner) report(ctx context.Context, phase corev1.PodPhase, reason string) {
	r.update(ctx, func(status *corev1.PodStatus) {
		ready := corev1.PodCondition{
			Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: r.pod.CreationTimestamp,
		}
		if r.status.Ready {
			ready.Status = corev1.ConditionTrue
		}
		status.Phase = phase
		status.Reason = reason
		status.PodIP = r.ip
		status.PodIPs = []corev1.PodIP{{IP: r.ip}}
		status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, ready}
		status.ContainerStatuses = []corev1.ContainerStatus{r.status}
		status.InitContainerStatuses = slices.Clone(r.initStatuses)
	})
}

func (r *podRunner) update(ctx context.Context, change func(*corev1.PodStatus)) {
	_ = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var pod corev1.Pod
		if err := r.api.Get(ctx, client.ObjectKeyFromObject(r.pod), &pod); err != nil || pod.UID != r.pod.UID {
			return err
		}
		change(&pod.Status)
		return r.api.Status().Update(ctx, &pod)
	})
}
