// Package prober asks pods for their reports in the background, so that one that hangs holds up no reconcile.
package prober

import (
	"context"
	"io"
	"net"
	"net/http"
	"reflect"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/controllers/internal/status"
	"github.com/oharness/oharness-operator/harness/report"
)

const (
	period      = 30 * time.Second
	retryPeriod = 5 * time.Second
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
	stop    context.CancelFunc
	asked   bool
	report  *report.Report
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

// Report returns the latest report of the pod, which is nil if it gave none. Until the pod has first been asked, asked is
// false.
func (p *Prober) Report(ctx context.Context, harness types.NamespacedName, pod *corev1.Pod) (_ *report.Report, asked bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	old := p.watches[harness]
	if old != nil && old.version == pod.ResourceVersion {
		return old.report, old.asked
	}
	w := &watch{version: pod.ResourceVersion, uid: pod.UID}
	if old != nil {
		if old.stop(); old.uid == pod.UID {
			w.report, w.asked = old.report, old.asked
		}
	}
	ctx, w.stop = context.WithCancel(context.WithoutCancel(ctx))
	p.watches[harness] = w
	url := "http://" + net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(v1.StatusPort)) + "/status"
	number := revision.NumberOf(pod)
	p.running.Go(func() { p.follow(ctx, harness, w, url, number) })
	return w.report, w.asked
}

func (p *Prober) follow(ctx context.Context, harness types.NamespacedName, w *watch, url string, number int64) {
	for {
		wait, latest := period, p.ask(ctx, url, number)
		if ctx.Err() != nil {
			return
		}
		if latest == nil {
			wait = retryPeriod
		}
		p.mu.Lock()
		news := !w.asked || !reflect.DeepEqual(latest, w.report)
		w.report, w.asked = latest, true
		p.mu.Unlock()
		if news {
			p.changed(ctx, harness)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

func (p *Prober) ask(ctx context.Context, url string, number int64) *report.Report {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil
	}
	response, err := p.client.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(io.LimitReader(response.Body, maxReport))
	return status.ParseReport(data, number) // Half a report, or an error page, does not parse.
}

// Forget stops asking a Harness's pod.
func (p *Prober) Forget(harness types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w := p.watches[harness]; w != nil {
		w.stop()
		delete(p.watches, harness)
	}
}

// Close stops all asking, and waits for that.
func (p *Prober) Close() {
	p.mu.Lock()
	for _, w := range p.watches {
		w.stop()
	}
	p.mu.Unlock()
	p.running.Wait()
}
