// Package prober asks pods for their reports in the background, so that one that hangs holds up no reconcile.
package prober

import (
	"context"
	"net"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/harness/report"
)

const (
	period      = 30 * time.Second
	retryPeriod = 5 * time.Second
	// checkPeriod applies in the few seconds after a start in which a pod waits for its models' providers.
	checkPeriod = 2 * time.Second
	timeout     = 4 * time.Second
	maxReport   = 256 << 10
)

// DialFunc connects to a pod's address.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// Prober keeps the latest report of each Harness's serving pod.
type Prober struct {
	client  *http.Client
	changed func(context.Context, types.NamespacedName)
	running sync.WaitGroup

	mu      sync.Mutex
	watches map[types.NamespacedName]*watch
}

type watch struct {
	// version is the pod's resourceVersion: any event of the pod starts a new watch.
	version string
	uid     types.UID
	cancel  context.CancelFunc
	// next starts the next probe. A goroutine that slept until then would cost a stack for each pod.
	next *time.Timer
	// answer is nil until the pod has first been asked.
	answer *Answer
}

// New returns a prober that calls changed when a Harness has a new report. A nil dial is the network's.
func New(dial DialFunc, changed func(context.Context, types.NamespacedName)) *Prober {
	return &Prober{changed: changed, watches: map[types.NamespacedName]*watch{}, client: &http.Client{
		Timeout:   timeout,
		Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true, MaxResponseHeaderBytes: 16 << 10},
		// A pod must not be able to send the operator elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Latest returns the pod's latest answer, or nil until it has first been asked.
func (p *Prober) Latest(ctx context.Context, harness types.NamespacedName, pod *corev1.Pod) *Answer {
	p.mu.Lock()
	defer p.mu.Unlock()
	old := p.watches[harness]
	if old != nil && old.version == pod.ResourceVersion {
		return old.answer
	}
	w := &watch{version: pod.ResourceVersion, uid: pod.UID}
	if old != nil {
		p.stop(old)
		if old.uid == pod.UID {
			w.answer = old.answer
		}
	}
	ctx, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
	p.watches[harness] = w
	url := "http://" + net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(v1.StatusPort)) + "/status"
	number := revision.NumberOf(pod)
	p.repeat(ctx, w, 0, func() time.Duration { return p.poll(ctx, harness, w, url, number) })
	return w.answer
}

// repeat calls poll after a wait, and again after each wait that it returns. The caller holds the lock.
func (p *Prober) repeat(ctx context.Context, w *watch, wait time.Duration, poll func() time.Duration) {
	p.running.Add(1)
	w.next = time.AfterFunc(wait, func() {
		defer p.running.Done()
		wait := poll()
		p.mu.Lock()
		defer p.mu.Unlock()
		if ctx.Err() == nil {
			p.repeat(ctx, w, wait, poll)
		}
	})
}

// stop ends a watch. The caller holds the lock.
func (p *Prober) stop(w *watch) {
	w.cancel()
	wasWaiting := w.next.Stop()
	if wasWaiting {
		p.running.Done()
	}
}

// Known returns the report that the pod has last given, or nil. It asks nothing.
func (p *Prober) Known(harness types.NamespacedName, pod *corev1.Pod) *report.Report {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.watches[harness]
	if pod == nil || w == nil || w.uid != pod.UID || w.answer == nil {
		return nil
	}
	return w.answer.Report
}

// poll asks a pod once, and returns how long to wait until the next time.
func (p *Prober) poll(
	ctx context.Context, harness types.NamespacedName, w *watch, url string, number int64,
) time.Duration {
	latest, err := p.probe(ctx, url, number)
	if ctx.Err() != nil {
		return 0
	}
	p.mu.Lock()
	changed := !reflect.DeepEqual(latest, w.answer)
	if changed {
		w.answer = latest
	}
	p.mu.Unlock()
	if changed && err != nil {
		log.FromContext(ctx).Error(err, "the pod gives no report")
	}
	if changed {
		p.changed(ctx, harness)
	}
	switch {
	case err != nil:
		return retryPeriod
	case slices.ContainsFunc(latest.Report.Models, isBeingChecked):
		return checkPeriod
	default:
		return period
	}
}

func isBeingChecked(m report.Model) bool { return m.State == report.ModelChecking }

// Forget stops asking a Harness's pod.
func (p *Prober) Forget(harness types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w := p.watches[harness]; w != nil {
		p.stop(w)
		delete(p.watches, harness)
	}
}

// Close stops all asking, and waits for that.
func (p *Prober) Close() {
	p.mu.Lock()
	for _, w := range p.watches {
		p.stop(w)
	}
	p.mu.Unlock()
	p.running.Wait()
}
