package main

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/test/cluster"
)

const scaleNamespace = "scale"

// scale is a fleet whose Harnesses become Ready. They all share one namespace, one set and one Secret, where work that
// grows faster than the fleet would show most.
type scale struct {
	fleet
	kubelet *kubelet
	size    int
}

// measureScale returns the part that takes a fleet of that size through its life.
func measureScale(size int) func(context.Context, string) {
	return func(ctx context.Context, dir string) {
		ctrl.SetLogger(logr.Discard())
		s := &scale{fleet: fleet{Cluster: must(cluster.Start(ctx, ".", dir, ""))}, size: size}
		defer func() { check(s.Stop()) }()
		kubelet, stopKubelet := s.startKubelet(ctx)
		defer stopKubelet()
		s.kubelet = kubelet
		stopOperator := s.startOperator(ctx)
		defer func() { stopOperator() }()

		s.share(ctx, scaleNamespace)
		s.awaitReady(ctx, 0)
		s.printMemory("before the first", memory(s.operator, "VmRSS"), memory(s.operator, "RssAnon"))
		s.measureStep("creation", cpu(s.operator), func() {
			s.createHarnesses(ctx, scaleNamespace, 0, size)
			s.awaitReady(ctx, size)
		})
		s.measureSettled("created")

		stopOperator()
		reported := kubelet.reports.Load()
		stopOperator = s.startOperator(ctx)
		s.measureStep("a restart", 0, func() {
			await(ctx, func() bool { return kubelet.reports.Load() >= reported+int64(size) })
		})
		s.measureSettled("restarted")

		s.measureStep("the Secret's change", cpu(s.operator), func() {
			s.changeSecret(ctx, scaleNamespace)
			s.awaitPruned(ctx)
			s.awaitReady(ctx, size)
		})
		s.measureSettled("changed")
	}
}

// await is patient, since the API server needs minutes for a large fleet.
func await(ctx context.Context, done func() bool) {
	condition := func(context.Context) (bool, error) { return done(), nil }
	check(wait.PollUntilContextTimeout(ctx, time.Second, time.Hour, true, condition))
}

func (s *scale) awaitReady(ctx context.Context, n int) {
	await(ctx, func() bool {
		set := &v1.RuntimePluginSet{ObjectMeta: objectMeta(scaleNamespace, -1)}
		check(s.Client.Get(ctx, client.ObjectKeyFromObject(set), set))
		return set.Status.ObservedGeneration > 0 && int(set.Status.ReadyHarnesses) == n
	})
}

// awaitPruned waits for the last step of every rollout, which follows the new pod's probation.
func (s *scale) awaitPruned(ctx context.Context) {
	await(ctx, func() bool {
		var left metav1.PartialObjectMetadataList
		left.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
		check(s.Client.List(ctx, &left, client.MatchingLabels{v1.RevisionLabel: "1"}, client.Limit(1)))
		return len(left.Items) == 0
	})
}

// measureStep prints the operator's CPU time for a step and what follows from it, and its peak since it started.
func (s *scale) measureStep(name string, before time.Duration, step func()) {
	took := timed(step)
	s.settle()
	printFigure(s.label(name), "%s of CPU each, in %s; peak %.1f MiB", s.cpuEach(before), took.Round(time.Second),
		memory(s.operator, "VmHWM"))
}

// measureSettled watches for a minute, in which each pod is asked for two reports.
func (s *scale) measureSettled(name string) {
	before := cpu(s.operator)
	var resident, own []float64
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(time.Second) {
		resident = append(resident, memory(s.operator, "VmRSS"))
		own = append(own, memory(s.operator, "RssAnon"))
	}
	printFigure(s.label(name+", a settled minute"), "%s of CPU each", s.cpuEach(before))
	s.printMemory(name, median(resident), median(own))
}

func (s *scale) cpuEach(before time.Duration) time.Duration {
	return ((cpu(s.operator) - before) / time.Duration(s.size)).Round(10 * time.Microsecond)
}

func (s *scale) printMemory(name string, resident, own float64) {
	printFigure(s.label(name), "%.1f MiB resident, %.1f MiB its own", resident, own)
}

func (s *scale) label(name string) string { return fmt.Sprintf("%d Harnesses, %s", s.size, name) }
