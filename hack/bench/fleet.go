package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/test/cluster"
)

const fleetModel = "openai/gpt-5"

// fleet is a real API server and the real operator. Its pods do not run.
type fleet struct {
	*cluster.Cluster
	operator int
}

func measureFleet(ctx context.Context, dir string) {
	ctrl.SetLogger(logr.Discard())
	f := &fleet{Cluster: must(cluster.Start(ctx, ".", dir, ""))}
	defer func() { check(f.Stop()) }()
	stopOperator := f.startOperator(ctx)
	defer stopOperator()

	f.create(ctx, "warm", 1)
	var ours, floors []time.Duration
	var rotation time.Duration
	for _, namespace := range []string{"first", "second", "third"} {
		f.settle()
		ours = append(ours, f.create(ctx, namespace, 200))
		f.settle()
		floors = append(floors, f.copyPlainly(ctx, namespace))
		if rotation == 0 { // Later, the periodic looks at the other Harnesses would count towards it.
			f.settle()
			rotation = f.rotate(ctx, namespace, 200)
		}
	}
	printRatio("200 Harnesses, until their pods exist, median", median(ours), median(floors))
	f.measureHangs(ctx)
	const rest = 1000 - 1 - 3*200 - 120
	f.create(ctx, "large", rest)
	before := f.resident()
	printFigure("1,000 Harnesses that wait for pods, resident", "%.1f MiB", before)
	inParallel(10_000, func(i int) error {
		data := map[string][]byte{"value": make([]byte, 2048)}
		return f.Client.Create(ctx, &corev1.Secret{ObjectMeta: objectMeta("default", i), Data: data})
	})
	printFigure("With 10,000 unrelated Secrets more", "%+.1f MiB", f.resident()-before)
	f.add(ctx, "large", rest, 1000)
	f.settle()
	printRatio("CPU a Harness of a shared Secret's change, 1,000 to 200", f.rotate(ctx, "large", 1000), rotation)
}

func (f *fleet) startOperator(ctx context.Context) (stop func()) {
	operator := exec.CommandContext(ctx, "bin/oharness-operator", "--harness-image="+cluster.Image)
	operator.Env = []string{"KUBECONFIG=" + f.Kubeconfig}
	check(operator.Start())
	f.operator = operator.Process.Pid
	return func() { _, _ = operator.Process.Kill(), operator.Wait() }
}

func objectMeta(namespace string, i int) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: "agent-" + strconv.Itoa(i)}
}

// inParallel has as many requests under way as the operator has workers.
func inParallel(n int, do func(int) error) {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	check(group.Wait())
}

func until(ctx context.Context, period time.Duration, done func() bool) {
	condition := func(context.Context) (bool, error) { return done(), nil }
	check(wait.PollUntilContextTimeout(ctx, period, 10*time.Minute, true, condition))
}

// settle waits until the operator has done its work.
func (f *fleet) settle() {
	for busy := true; busy; {
		before := cpu(f.operator)
		time.Sleep(2 * time.Second)
		busy = cpu(f.operator)-before > 600*time.Millisecond
	}
}

// resident is a median over half a minute, since one reading swings with the garbage collector.
func (f *fleet) resident() float64 {
	f.settle()
	readings := make([]float64, 30)
	for i := range readings {
		time.Sleep(time.Second)
		readings[i] = memory(f.operator, "VmRSS")
	}
	return median(readings)
}

func (f *fleet) awaitPods(ctx context.Context, namespace string, n int, revision string) {
	fromCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	ofRevision := client.MatchingLabels{v1.RevisionLabel: revision}
	changes := must(f.Client.Watch(ctx, &corev1.PodList{}, client.InNamespace(namespace), ofRevision, fromCache))
	defer changes.Stop()
	for seen := map[string]bool{}; len(seen) < n; {
		seen[must(meta.Accessor((<-changes.ResultChan()).Object)).GetName()] = true
	}
}

// create makes Harnesses that share a set and a Secret, and returns how long their pods took to exist.
func (f *fleet) create(ctx context.Context, namespace string, n int) time.Duration {
	f.share(ctx, namespace)
	return timed(func() { f.add(ctx, namespace, 0, n) })
}

// share makes a namespace with a set and its Secret.
func (f *fleet) share(ctx context.Context, namespace string) {
	shared := objectMeta(namespace, -1)
	check(f.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
	check(f.Client.Create(ctx, &corev1.Secret{ObjectMeta: shared, StringData: map[string]string{"apiKey": "one"}}))
	secret := &v1.ConfigSecretReference{LocalReference: v1.LocalReference{Name: shared.Name}}
	spec := v1.RuntimePluginSetSpec{Plugins: []v1.RuntimePlugin{{ID: "model-openai", ConfigSecretRef: secret}}}
	check(f.Client.Create(ctx, &v1.RuntimePluginSet{ObjectMeta: shared, Spec: spec}))
}

// add takes a namespace from one number of Harnesses to another, and waits for their pods.
func (f *fleet) add(ctx context.Context, namespace string, from, to int) {
	f.createHarnesses(ctx, namespace, from, to)
	f.awaitPods(ctx, namespace, to, "1")
}

func (f *fleet) createHarnesses(ctx context.Context, namespace string, from, to int) {
	inParallel(to-from, func(i int) error {
		spec := v1.HarnessSpec{
			Model:         fleetModel,
			PluginSetRefs: []v1.LocalReference{{Name: objectMeta(namespace, -1).Name}},
		}
		return f.Client.Create(ctx, &v1.Harness{ObjectMeta: objectMeta(namespace, from+i), Spec: spec})
	})
}

// copyPlainly creates a namespace's Harnesses and their objects again, and returns how long that took. The operator is
// held still meanwhile, and the copies are removed before it goes on.
func (f *fleet) copyPlainly(ctx context.Context, namespace string) (took time.Duration) {
	copies := namespace + "-plain"
	check(f.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: copies}}))
	check(syscall.Kill(f.operator, syscall.SIGSTOP))
	defer func() {
		check(f.Client.DeleteAllOf(ctx, &v1.Harness{}, client.InNamespace(copies)))
		check(syscall.Kill(f.operator, syscall.SIGCONT))
	}()
	for _, list := range []client.ObjectList{
		&v1.HarnessList{}, &corev1.ServiceAccountList{}, &corev1.SecretList{}, &corev1.ServiceList{},
		&networkingv1.NetworkPolicyList{}, &corev1.PersistentVolumeClaimList{}, &corev1.PodList{},
	} {
		check(f.Client.List(ctx, list, client.InNamespace(namespace)))
		objects := must(meta.ExtractList(list))
		took += timed(func() {
			inParallel(len(objects), func(i int) error { return f.Client.Create(ctx, copyFor(objects[i], copies)) })
		})
	}
	return took
}

func copyFor(item runtime.Object, namespace string) client.Object {
	object, _ := item.(client.Object)
	object.SetNamespace(namespace)
	object.SetResourceVersion("")
	object.SetUID("")
	object.SetManagedFields(nil)
	delete(object.GetLabels(), v1.HarnessLabel)
	if service, ok := object.(*corev1.Service); ok {
		service.Spec.ClusterIP, service.Spec.ClusterIPs = "", nil
	}
	return object
}

// rotate changes the shared Secret, and returns the operator's CPU time for each Harness until all have a new pod.
func (f *fleet) rotate(ctx context.Context, namespace string, n int) time.Duration {
	before := cpu(f.operator)
	f.changeSecret(ctx, namespace)
	f.awaitPods(ctx, namespace, n, "2")
	defer f.settle()
	return (cpu(f.operator) - before) / time.Duration(n)
}

func (f *fleet) changeSecret(ctx context.Context, namespace string) {
	rotated := map[string]string{"apiKey": "two"}
	check(f.Client.Update(ctx, &corev1.Secret{ObjectMeta: objectMeta(namespace, -1), StringData: rotated}))
}

// measureHangs times how long a ready pod takes to show as a Ready Harness, before and while 100 others hang.
func (f *fleet) measureHangs(ctx context.Context) {
	const answers, hangs = "127.80.81.1", "127.80.81.2"
	const report = `{"revision": 1, "plugins": []}`
	for ip, handler := range map[string]http.HandlerFunc{
		answers: func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, report) },
		hangs:   func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		listener := must(new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(ip, strconv.Itoa(v1.StatusPort))))
		server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
		go func() { _ = server.Serve(listener) }()
		context.AfterFunc(ctx, func() { _ = server.Close() })
	}
	f.create(ctx, "probed", 120)
	serve := func(i int, ip string) error {
		pod := &corev1.Pod{ObjectMeta: objectMeta("probed", i)}
		pod.Name += "-harness"
		return f.Client.Status().Patch(ctx, pod, client.RawPatch("application/merge-patch+json", fmt.Appendf(nil,
			`{"status": {"podIP": %q, "conditions": [{"type": "Ready", "status": "True"}],
			"containerStatuses": [{"name": "harness", "ready": true}]}}`, ip)))
	}
	untilReady := func(first int) time.Duration {
		var times []time.Duration
		f.settle()
		for i := first; i < first+10; i++ {
			h := &v1.Harness{ObjectMeta: objectMeta("probed", i)}
			times = append(times, timed(func() {
				check(serve(i, answers))
				until(ctx, 2*time.Millisecond, func() bool {
					check(f.Client.Get(ctx, client.ObjectKeyFromObject(h), h))
					return meta.IsStatusConditionTrue(h.Status.Conditions, v1.ConditionReady)
				})
			}))
		}
		return median(times)
	}
	calm := untilReady(100)
	inParallel(100, func(i int) error { return serve(i, hangs) })
	printRatio("Status of others while 100 pods hang", untilReady(110), calm)
}
