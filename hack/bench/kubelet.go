package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/report"
)

// kubelet gives each pod at once the status that a node would, and answers for it. It runs no process.
type kubelet struct {
	client client.Client
	// reports counts those that the pods have given.
	reports atomic.Int64
}

// startKubelet serves the pods of revisions 1 and 2.
func (f *fleet) startKubelet(ctx context.Context) (_ *kubelet, stop func()) {
	mgr := must(ctrl.NewManager(f.Config, ctrl.Options{
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{MaxConcurrentReconciles: 16, SkipNameValidation: new(true)},
	}))
	k := &kubelet{client: mgr.GetClient()}
	check(ctrl.NewControllerManagedBy(mgr).For(&corev1.Pod{}).Complete(k))
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { check(mgr.Start(ctx)) })
	for _, revision := range []int64{1, 2} {
		address := net.JoinHostPort(ipOfRevision(revision), strconv.Itoa(v1.StatusPort))
		listener := must(new(net.ListenConfig).Listen(ctx, "tcp", address))
		server := &http.Server{Handler: k.reporter(revision), ReadHeaderTimeout: time.Minute}
		running.Go(func() { _ = server.Serve(listener) })
		context.AfterFunc(ctx, func() { _ = server.Close() })
	}
	return k, func() {
		cancel()
		running.Wait()
	}
}

// ipOfRevision is shared by all pods of that revision, whose reports are the same.
func ipOfRevision(revision int64) string { return fmt.Sprint("127.80.83.", revision) }

func (k *kubelet) reporter(revision int64) http.HandlerFunc {
	body := must(json.Marshal(report.Report{
		Version: report.Version, Revision: revision,
		Plugins: []report.Plugin{
			{ID: "memory", Version: "1.0.0", State: report.StateActive},
			{ID: "model-openai", Version: "1.0.0", State: report.StateActive, Required: true},
		},
		Models: []report.Model{{ID: fleetModel, State: report.ModelReady, Plugin: "model-openai", KeyField: "apiKey"}},
	}))
	return func(w http.ResponseWriter, _ *http.Request) {
		k.reports.Add(1)
		_, _ = w.Write(body)
	}
}

// Reconcile makes a new pod ready, or has it pass if it is a check.
func (k *kubelet) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var pod corev1.Pod
	err := k.client.Get(ctx, request.NamespacedName, &pod)
	if err != nil || pod.Status.Phase != corev1.PodPending {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	markRunning(&pod)
	if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		pod.Status.Phase = corev1.PodSucceeded
		pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}
	}
	return ctrl.Result{}, client.IgnoreNotFound(k.client.Status().Update(ctx, &pod))
}

// markRunning also fills what the operator has no use for, since that takes memory if it is kept.
func markRunning(pod *corev1.Pod) {
	now := metav1.Now()
	status := &pod.Status
	status.Phase = corev1.PodRunning
	status.StartTime = &now
	status.HostIP = "127.0.0.1"
	status.PodIP = ipOfRevision(must(strconv.ParseInt(pod.Labels[v1.RevisionLabel], 10, 64)))
	for _, kind := range []corev1.PodConditionType{
		corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady,
		corev1.PodScheduled,
	} {
		condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now}
		status.Conditions = append(status.Conditions, condition)
	}
	spec := pod.Spec.Containers[0]
	container := corev1.ContainerStatus{
		Name: spec.Name, Ready: true, Started: new(true), Image: spec.Image,
		State:       corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		ImageID:     fmt.Sprintf("%s@sha256:%x", spec.Image, sha256.Sum256([]byte(spec.Image))),
		ContainerID: fmt.Sprintf("containerd://%x", sha256.Sum256([]byte(pod.UID))),
		Resources:   &spec.Resources, AllocatedResources: spec.Resources.Requests,
	}
	for _, mount := range spec.VolumeMounts {
		mounted := corev1.VolumeMountStatus{Name: mount.Name, MountPath: mount.MountPath}
		container.VolumeMounts = append(container.VolumeMounts, mounted)
	}
	status.ContainerStatuses = []corev1.ContainerStatus{container}
}
