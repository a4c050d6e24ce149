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

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/test/browser"
)

// ingress is a proxy in front of the harness. It answers 502 while the harness is down.
type ingress struct {
	proxy *httputil.ReverseProxy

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
	in.proxy.ErrorLog = log.New(GinkgoWriter, "ingress: ", 0)
	return in
}

// signedInThroughIngress opens the chat of the running harness behind a new ingress.
func signedInThroughIngress() (tab, *ingress) {
	GinkgoHelper()
	in := newIngress()
	front := httptest.NewServer(in)
	DeferCleanup(front.Close)
	origin := strings.Replace(front.URL, "127.0.0.1", browser.PlainHost, 1)
	return browse(origin + "/#ticket=" + must(agent.Ticket(bg)).Code), in
}

func (in *ingress) ServeHTTP(w http.ResponseWriter, r *http.Request) {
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
