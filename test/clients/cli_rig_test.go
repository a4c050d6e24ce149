package clients_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/fakemodel"
)

// stallingModel stops each reply before the word STALL, until it is released.
type stallingModel struct {
	fakemodel.Server
	stalls atomic.Int32
	// rephrases has it begin with "You wrote:" in place of "You said:".
	rephrases atomic.Bool
	released  chan struct{}
	release   func()
}

// useStallingModel restarts the harness with one.
func useStallingModel() *stallingModel {
	model := &stallingModel{released: make(chan struct{})}
	model.release = sync.OnceFunc(func() { close(model.released) })
	listener := httptest.NewServer(fakemodel.CallsOnly(func(w http.ResponseWriter, r *http.Request) {
		model.ServeHTTP(stallingWriter{w, model}, r)
	}))
	DeferCleanup(listener.Close)
	DeferCleanup(model.release)
	crash(func() {
		plugins := fmt.Appendf(nil, `{"runtimePlugins": [{"id": "demo-tool"}, {"id": "demo-connector"},
			{"id": "model-openai", "config": {"baseURL": %q}}]}`, listener.URL)
		Expect(os.WriteFile(filepath.Join(home, "plugins.json"), plugins, 0o600)).To(Succeed())
	})
	return model
}

func (m *stallingModel) awaitStall() {
	GinkgoHelper()
	Eventually(m.stalls.Load).ShouldNot(BeZero())
}

type stallingWriter struct {
	http.ResponseWriter
	model *stallingModel
}

func (w stallingWriter) Write(chunk []byte) (int, error) {
	if bytes.Contains(chunk, []byte("STALL")) {
		_ = http.NewResponseController(w.ResponseWriter).Flush() // The harness may have been killed.
		w.model.stalls.Add(1)
		<-w.model.released
	}
	if w.model.rephrases.Load() {
		chunk = bytes.ReplaceAll(chunk, []byte("said:"), []byte("wrote:"))
	}
	return w.ResponseWriter.Write(chunk)
}

// lossyProxy returns the address of a proxy that fails each PUT and POST twice: with 503 before the harness has seen
// it, and with 502 after.
func lossyProxy() string {
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(server.API)))
	var mu sync.Mutex
	attempts := map[string]int{}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		attempts[r.Method+r.URL.Path]++
		attempt := attempts[r.Method+r.URL.Path]
		mu.Unlock()
		switch {
		case r.Method == http.MethodGet || attempt > 2:
			forward.ServeHTTP(w, r)
		case attempt == 1:
			http.Error(w, "no endpoints", http.StatusServiceUnavailable)
		default:
			forward.ServeHTTP(httptest.NewRecorder(), r)
			http.Error(w, "upstream closed", http.StatusBadGateway)
		}
	}))
	DeferCleanup(proxy.Close)
	return proxy.URL
}

// runDetached returns the ids that "run --detach" prints.
func runDetached(args ...string) (sessionID, turnID string) {
	GinkgoHelper()
	ids := strings.Fields(output(0, "", append([]string{"run", "--detach"}, args...)...))
	Expect(ids).To(HaveLen(2))
	return ids[0], ids[1]
}

func onlyQuestion() api.Interaction {
	GinkgoHelper()
	Eventually(agent.Interactions).WithArguments(bg).Should(HaveLen(1))
	return must(agent.Interactions(bg))[0]
}

func turnsOfOnlySession() []api.Turn {
	GinkgoHelper()
	sessions := must(agent.Sessions(bg, "")).Items
	Expect(sessions).To(HaveLen(1))
	return must(agent.Turns(bg, sessions[0].ID, "")).Items
}
