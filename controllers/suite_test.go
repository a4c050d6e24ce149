package controllers_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers"
	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/cluster"
)

// marker stands for a secret. It must show up nowhere.
const marker = "s3cr3t-m4rk3r"

var (
	lab  *cluster.Cluster
	root string
	logs = gbytes.NewBuffer()
)

func TestControllers(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(40 * time.Millisecond)
	SetDefaultConsistentlyDuration(time.Second)
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "Controllers")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

var _ = BeforeSuite(func(ctx context.Context) {
	GinkgoWriter.TeeTo(logs)
	logger := logr.FromSlogHandler(slog.NewTextHandler(GinkgoWriter, &slog.HandlerOptions{Level: slog.LevelInfo}))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	dir := GinkgoT().TempDir()
	root = must(binary.Root(ctx))
	lab = must(cluster.Start(ctx, root, dir, must(binary.Build(ctx, "cmd/oharness", dir))))
	DeferCleanup(lab.Stop)
	watchStatuses()
})

// violations gathers what watchStatuses finds, for the spec that is running.
var violations struct {
	sync.Mutex
	rules []string
	seen  int
}

// fromCache starts a watch without waiting for the API server's cache to catch up, which on a quiet kind can time out.
var fromCache = &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}

// watchStatuses holds every status that any test reaches to the rules that tools rely on.
func watchStatuses() {
	changes := must(lab.Client.Watch(context.Background(), &v1.HarnessList{}, fromCache))
	DeferCleanup(changes.Stop)
	go func() {
		for change := range changes.ResultChan() {
			if h, ok := change.Object.(*v1.Harness); ok && h.DeletionTimestamp == nil {
				violations.Lock()
				violations.seen++
				violations.rules = append(violations.rules, brokenRules(h)...)
				violations.Unlock()
			}
		}
	}()
}

func brokenRules(h *v1.Harness) (rules []string) {
	is := func(kind string) bool { return meta.IsStatusConditionTrue(h.Status.Conditions, kind) }
	rule := func(holds bool, text string) {
		if !holds {
			rules = append(rules, fmt.Sprintf("%s: %+v", text, h.Status))
		}
	}
	current := h.Status.ObservedGeneration == h.Generation
	wanted := kstatus.InProgressStatus
	switch {
	case current && is(v1.ConditionReady):
		wanted = kstatus.CurrentStatus
	case current && is(v1.ConditionStalled):
		wanted = kstatus.FailedStatus
	}
	object, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(h)
	verdict, err := kstatus.Compute(&unstructured.Unstructured{Object: object})
	rule(err == nil && verdict.Status == wanted, "kstatus gives the wrong verdict")
	states := 0
	for _, kind := range []string{v1.ConditionReady, v1.ConditionReconciling, v1.ConditionStalled} {
		if is(kind) {
			states++
		}
	}
	rule(states == 1 || states == 0 && (!current || h.Spec.Suspend),
		"exactly one of Ready, Reconciling and Stalled is true")
	rule(!is(v1.ConditionReady) || h.Status.Revision == h.Status.WantedRevision,
		"Ready means that the wanted revision serves")
	rule(is(v1.ConditionAvailable) == (h.Status.Revision > 0), "Available means that a revision serves")
	rule(!strings.Contains(fmt.Sprint(h.Status), marker), "status holds no secret")
	for _, c := range h.Status.Conditions {
		activePlugin := strings.HasPrefix(c.Type, v1.PluginConditionPrefix) && c.Status == metav1.ConditionTrue
		rule(!activePlugin || is(v1.ConditionAvailable), "only a serving plugin is active")
	}
	return rules
}

var _ = AfterEach(func() {
	violations.Lock()
	defer violations.Unlock()
	Expect(violations.seen > 0 || w.harness() == nil).To(BeTrue(), "statuses are not being watched")
	found := violations.rules
	violations.rules = nil
	Expect(found).To(BeEmpty())
})

// operator is a running one, with the rights that it is shipped with.
type operator struct {
	stop func()

	mu     sync.Mutex
	next   http.RoundTripper
	writes []string
	reads  []string
	denied []string
	// dieAfter is the number of writes after which no request gets through, or zero.
	dieAfter int
}

func (o *operator) RoundTrip(r *http.Request) (*http.Response, error) {
	o.mu.Lock()
	dead := o.dead()
	if r.Method == http.MethodGet {
		o.reads = append(o.reads, r.URL.Path+" "+r.URL.RawQuery+" "+r.Header.Get("Accept"))
	} else if !dead && !strings.Contains(r.URL.Path, "/leases") {
		o.writes = append(o.writes, r.Method+" "+r.URL.Path)
	}
	o.mu.Unlock()
	if dead {
		return nil, http.ErrServerClosed
	}
	response, err := o.next.RoundTrip(r)
	admissionMayRefuse := r.Method == http.MethodPost || r.Method == http.MethodPatch
	if err == nil && response.StatusCode == http.StatusForbidden && !admissionMayRefuse {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.denied = append(o.denied, r.Method+" "+r.URL.Path)
	}
	return response, err
}

func (o *operator) dead() bool { return o.dieAfter > 0 && len(o.writes) >= o.dieAfter }

func (o *operator) written() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.writes)
}

// runOperator runs one as a ServiceAccount until it is stopped or the test ends.
func runOperator(account client.ObjectKey, options controllers.Options, dieAfter int) *operator {
	GinkgoHelper()
	o := &operator{dieAfter: dieAfter}
	ctx, cancel := context.WithCancel(context.Background())
	config := must(lab.As(ctx, account.Namespace, account.Name))
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.next == nil {
			o.next = next
		}
		return o
	})
	done := make(chan error)
	go func() { done <- controllers.Run(ctx, config, options) }()
	o.stop = sync.OnceFunc(func() {
		cancel()
		err := <-done
		if dieAfter == 0 {
			Expect(err).NotTo(HaveOccurred())
		}
	})
	DeferCleanup(func() {
		o.stop()
		o.mu.Lock()
		defer o.mu.Unlock()
		Expect(o.denied).To(BeEmpty())
		Expect(string(logs.Contents())).NotTo(ContainSubstring("cannot create resource"))
	})
	return o
}
