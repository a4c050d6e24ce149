package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/test/cluster"
)

const runsNamespace = "runs"

// runBench is a fleet of two Harnesses. The pod of the first leads to a real harness, and that of the second hangs.
type runBench struct {
	fleet
	// made numbers the runs.
	made int
	// agentRequests counts those to the real harness.
	agentRequests atomic.Int64
}

func measureRuns(ctx context.Context, dir string) {
	ctrl.SetLogger(logr.Discard())
	model := httptest.NewServer(http.HandlerFunc(instantModel))
	defer model.Close()
	h := startHarness(ctx, filepath.Join(dir, "runs"), model.URL, config.Settings{Model: "openai/instant"})
	defer h.Kill()
	b := &runBench{fleet: fleet{Cluster: must(cluster.Start(ctx, ".", dir, ""))}}
	defer func() { check(b.Stop()) }()
	stopOperator := b.startOperator(ctx)
	defer func() { stopOperator() }()
	b.create(ctx, runsNamespace, 2)
	defer b.servePod(ctx, 0, b.relayTo(h))()
	defer b.servePod(ctx, 1, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})()

	b.runAll(ctx, 20, "")
	before := b.resident()
	calm := b.medianRun(ctx)
	printFigure("A run, from its creation to Succeeded, median", "%s", calm.Round(100*time.Microsecond))
	b.measureBurst(ctx, "1,000 runs at once", "")
	b.measureBurst(ctx, "1,000 runs at once, in one session", "shared")
	b.measureHungAgent(ctx, calm)
	for finished := 20 + 2*runSamples + 2000; finished < 10_000; finished += 1000 {
		b.runAll(ctx, min(1000, 10_000-finished), "")
	}
	b.measureRest(ctx, "10,000 finished runs", before)
	stopOperator()
	stopOperator = b.startOperator(ctx)
	b.measureRest(ctx, "The same after a restart", before)
	printFigure("The peak of that start", "%+.1f MiB", memory(b.operator, "VmHWM")-before)
}

func (b *runBench) relayTo(h harness) http.HandlerFunc {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(h.API)))
	proxy.Transport = pooled.Transport
	return func(w http.ResponseWriter, r *http.Request) {
		b.agentRequests.Add(1)
		proxy.ServeHTTP(w, r)
	}
}

// servePod makes the pod of a Harness ready, at an address where its API is this handler.
func (b *runBench) servePod(ctx context.Context, i int, api http.HandlerFunc) (stop func()) {
	ip := fmt.Sprint("127.80.82.", i+1)
	listen := func(port int, handler http.HandlerFunc) *http.Server {
		listener := must(new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(ip, strconv.Itoa(port))))
		server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
		go func() { _ = server.Serve(listener) }()
		return server
	}
	apiServer := listen(v1.APIPort, api)
	statusServer := listen(v1.StatusPort, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"revision": 1, "plugins": []}`)
	})
	pod := &corev1.Pod{ObjectMeta: objectMeta(runsNamespace, i)}
	pod.Name += "-harness"
	check(b.Client.Status().Patch(ctx, pod, client.RawPatch(types.MergePatchType, fmt.Appendf(nil,
		`{"status": {"phase": "Running", "podIP": %q, "conditions": [{"type": "Ready", "status": "True"}],
		"containerStatuses": [{"name": "harness", "ready": true}]}}`, ip))))
	return func() { _, _ = apiServer.Close(), statusServer.Close() }
}

// createRuns makes runs with a prompt of 4 KiB, under a label of their own.
func (b *runBench) createRuns(ctx context.Context, harness, n int, session string, batch map[string]string) {
	first := b.made
	b.made += n
	inParallel(n, func(i int) error {
		run := &v1.HarnessRun{
			ObjectMeta: metav1.ObjectMeta{Namespace: runsNamespace, Name: fmt.Sprint("run-", first+i), Labels: batch},
		}
		run.Spec.HarnessRef.Name = objectMeta(runsNamespace, harness).Name
		run.Spec.Prompt = strings.Repeat("word", 1024)
		run.Spec.Session = session
		return b.Client.Create(ctx, run)
	})
}

// runAll returns how long that many runs took, from the first's creation until all have succeeded.
func (b *runBench) runAll(ctx context.Context, n int, session string) time.Duration {
	batch := map[string]string{"batch": strconv.Itoa(b.made)}
	fromCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	watchBatch := func() watch.Interface {
		return must(b.Client.Watch(ctx, &v1.HarnessRunList{}, client.MatchingLabels(batch), fromCache))
	}
	changes := watchBatch()
	defer func() { changes.Stop() }()
	return timed(func() {
		b.createRuns(ctx, 0, n, session, batch)
		for succeeded := map[string]bool{}; len(succeeded) < n; {
			run, ok := (<-changes.ResultChan()).Object.(*v1.HarnessRun)
			switch {
			case !ok: // The API server ends a watch that falls behind.
				changes.Stop()
				changes = watchBatch()
			case run.Status.Phase == v1.RunSucceeded:
				succeeded[run.Name] = true
			case run.Status.Phase.Finished():
				log.Panicf("%s has not succeeded: %s", run.Name, run.Status.Message)
			}
		}
	})
}

// awaitReleased waits for the last write of each run, which removes its finalizer.
func (b *runBench) awaitReleased(ctx context.Context) {
	until(ctx, time.Second, func() bool {
		all := metav1.PartialObjectMetadataList{}
		all.SetGroupVersionKind(v1.GroupVersion.WithKind("HarnessRunList"))
		check(b.Client.List(ctx, &all))
		isHeld := func(run metav1.PartialObjectMetadata) bool { return len(run.Finalizers) > 0 }
		return !slices.ContainsFunc(all.Items, isHeld)
	})
	b.settle()
}

const runSamples = 51

func (b *runBench) medianRun(ctx context.Context) time.Duration {
	times := make([]time.Duration, runSamples)
	for i := range times {
		times[i] = b.runAll(ctx, 1, "")
	}
	return median(times)
}

func (b *runBench) measureBurst(ctx context.Context, name, session string) {
	const n = 1000
	b.awaitReleased(ctx)
	before := b.apiRequests(ctx, "POST|PUT|PATCH|DELETE")
	took := b.runAll(ctx, n, session)
	b.awaitReleased(ctx)
	writes := b.apiRequests(ctx, "POST|PUT|PATCH|DELETE") - before - n // The creations are ours.
	printFigure(name, "all succeeded in %s, with %.2f API writes each", took.Round(100*time.Millisecond), writes/n)
}

func (b *runBench) measureHungAgent(ctx context.Context, calm time.Duration) {
	hanging := map[string]string{"batch": "hanging"}
	b.createRuns(ctx, 1, 1000, "", hanging)
	printRatio("A run while 1,000 wait for an agent that hangs", b.medianRun(ctx), calm)
	check(
		b.Client.DeleteAllOf(ctx, &v1.HarnessRun{}, client.InNamespace(runsNamespace), client.MatchingLabels(hanging)),
	)
}

func (b *runBench) measureRest(ctx context.Context, name string, before float64) {
	requests := func() float64 {
		return b.apiRequests(ctx, "GET|LIST|POST|PUT|PATCH|DELETE") + float64(b.agentRequests.Load())
	}
	b.runAll(ctx, 1, "") // It succeeds only once the operator has read the others.
	b.awaitReleased(ctx)
	earlier := requests()
	resident := b.resident()
	printFigure(name, "%+.1f MiB resident, and %.0f requests in half a minute", resident-before, requests()-earlier)
}

// apiRequests returns how many requests with these verbs the API server has had for runs and for events.
func (b *runBench) apiRequests(ctx context.Context, verbs string) (count float64) {
	series := regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(?:harnessruns|events)".*verb="(?:` +
		verbs + `)".*\} (\S+)$`)
	for _, match := range series.FindAllStringSubmatch(must(b.Kubectl(ctx, "", "get", "--raw", "/metrics")), -1) {
		count += must(strconv.ParseFloat(match[1], 64))
	}
	return count
}
