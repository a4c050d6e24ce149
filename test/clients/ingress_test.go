//go:build browser

package clients_test

import (
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/browser"
)

// ingress is a proxy in front of the harness. It answers 502 while the harness is down.
type ingress struct {
	proxy *httputil.ReverseProxy
	// url is where the browser finds the chat, with no slash at its end.
	url   string
	delay atomic.Int64

	mu     sync.Mutex
	faults []fault
	// failures counts the requests that the first fault has met.
	failures int
}

// fault answers some requests with a status of the proxy's own.
type fault struct {
	// requests is a pattern for the method, a space and the path.
	requests string
	status   int
	// delivered says that the harness gets the request, and only its reply is lost.
	delivered bool
}

// newIngress leads to the running harness, and passes Host on.
func newIngress() *ingress {
	GinkgoHelper()
	in := &ingress{proxy: httputil.NewSingleHostReverseProxy(must(url.Parse(server.API)))}
	in.proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) {
		http.Error(w, "no upstream", http.StatusBadGateway)
	}
	in.proxy.ModifyResponse = func(reply *http.Response) error {
		in.travel(reply.Request)
		return nil
	}
	in.proxy.ErrorLog = log.New(GinkgoWriter, "ingress: ", 0)
	return in
}

// signedInThroughIngress opens the chat of the running harness behind a new ingress.
func signedInThroughIngress() (tab, *ingress) {
	GinkgoHelper()
	return signedInBelow("")
}

// signedInBelow opens the chat behind a new ingress that serves it below a path, such as "/agents/support", and strips
// that path from requests.
func signedInBelow(path string) (tab, *ingress) {
	GinkgoHelper()
	in := newIngress()
	front := httptest.NewServer(http.StripPrefix(path, in))
	DeferCleanup(front.Close)
	in.url = strings.Replace(front.URL, "127.0.0.1", browser.PlainHost, 1) + path
	return browse(in.url + "/#ticket=" + must(agent.Ticket(bg)).Code), in
}

// slowLink is the round trip of a bad connection.
const slowLink = 700 * time.Millisecond

// slowDown adds a round trip to each request from now on: half on its way in, and half before its reply begins.
func (in *ingress) slowDown(roundTrip time.Duration) { in.delay.Store(int64(roundTrip / 2)) }

func (in *ingress) travel(r *http.Request) {
	select {
	case <-time.After(time.Duration(in.delay.Load())):
	case <-r.Context().Done():
	}
}

func (in *ingress) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	in.travel(r)
	in.mu.Lock()
	faults := in.faults
	in.mu.Unlock()
	i := slices.IndexFunc(faults, func(f fault) bool {
		return regexp.MustCompile(f.requests).MatchString(r.Method + " " + r.URL.Path)
	})
	if i < 0 {
		in.proxy.ServeHTTP(w, r)
		return
	}
	if faults[i].delivered {
		in.proxy.ServeHTTP(httptest.NewRecorder(), r)
	}
	http.Error(w, "upstream failed", faults[i].status)
	in.mu.Lock()
	defer in.mu.Unlock()
	if i == 0 {
		in.failures++
	}
}

// inject replaces the faults.
func (in *ingress) inject(faults ...fault) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.faults = faults
	in.failures = 0
}

func (in *ingress) heal() { in.inject() }

// awaitRepeat waits until the first fault has met a request and its repeat.
func (in *ingress) awaitRepeat() {
	GinkgoHelper()
	Eventually(func() int {
		in.mu.Lock()
		defer in.mu.Unlock()
		return in.failures
	}).Should(BeNumerically(">=", 2))
}
