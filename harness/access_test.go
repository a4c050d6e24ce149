package harness_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
)

var _ = Describe("A change of the token", func() {
	var r *rig
	var web apiServer
	var session string
	var entered chan struct{}
	var current atomic.Pointer[string]
	var options harness.HandlerOptions

	BeforeEach(func(ctx context.Context) {
		block, calls := blockingTool("block")
		entered = calls
		current.Store(new(token))
		options = harness.HandlerOptions{Token: func() string { return *current.Load() }}
		r = newRig().withTools(block).start(ctx)
		web = serveWith(r, options)
		session = "/v1/sessions/" + r.session
	})

	changeToken := func() { current.Store(new("another")) }
	readBody := func(reply *http.Response) string {
		GinkgoHelper()
		defer reply.Body.Close()
		data, err := io.ReadAll(reply.Body)
		Expect(err).NotTo(HaveOccurred())
		return string(data)
	}
	timeout := SpecTimeout(20 * time.Second)

	It("voids the tickets made before", func(ctx context.Context) {
		ticket := web.post(ctx, "/v1/tickets", "").body
		changeToken()
		Expect(web.post(ctx, "/web/login", ticket)).To(beRefused(http.StatusUnauthorized, api.CodeUnauthorized))
	})

	It("ends an event stream before its next event", func(ctx context.Context) {
		reply := web.open(ctx, http.MethodGet, session+"/events", "")
		changeToken()
		r.turn(ctx, "private")
		Expect(readBody(reply)).To(BeEmpty())
	}, timeout)

	It("ends the stream of a turn, and leaves the turn running", func(ctx context.Context) {
		reply := web.open(ctx, http.MethodPost, session+"/turns", `{"text": "call block"}`,
			"Accept", "text/event-stream")
		Eventually(entered).Should(Receive())
		changeToken()
		Expect(readBody(reply)).NotTo(ContainSubstring(string(api.EventTurnEnded)))
		Expect(r.Session(ctx, r.session)).To(HaveField("Busy", true))
	}, timeout)

	It("refuses a request that waits for its turn", func(ctx context.Context) {
		go func() {
			<-entered
			changeToken()
		}()
		refused := web.post(ctx, session+"/turns", `{"text": "call block"}`)
		Expect(refused).To(beRefused(http.StatusUnauthorized, api.CodeUnauthorized))
	}, timeout)

	It("does not act on a request whose body comes afterwards", func(ctx context.Context) {
		body, sender := io.Pipe()
		defer body.Close()
		go func() {
			defer sender.Close()
			_, _ = io.WriteString(sender, `{"title": `) // It returns once the request is admitted and being read.
			changeToken()
			_, _ = io.WriteString(sender, `"Late"}`)
		}()
		request := httptest.NewRequestWithContext(ctx, http.MethodPatch, session, body)
		request.Header.Set("Authorization", "Bearer "+token)
		reply := httptest.NewRecorder()
		r.Handler(options).ServeHTTP(reply, request)
		Expect(reply).To(HaveHTTPStatus(http.StatusUnauthorized))
		Expect(r.Session(ctx, r.session)).To(HaveField("Title", ""))
	})
})

func TestStreamEndsWithItsBrowserKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		r := newRigFor(t, g).start(t.Context())
		handler := r.Handler(harness.HandlerOptions{Token: func() string { return token }})
		send := func(method, path, bearer, body string) string {
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			request := httptest.NewRequestWithContext(ctx, method, "http://localhost"+path, strings.NewReader(body))
			request.Header.Set("Authorization", "Bearer "+bearer)
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, request)
			return reply.Body.String()
		}
		login := send(http.MethodPost, "/web/login", "", send(http.MethodPost, "/v1/tickets", token, ""))
		key := strings.Split(login, `"`)[3]
		expiry := time.Now().Add(12 * time.Hour)

		time.Sleep(time.Until(expiry) - time.Minute)
		send(http.MethodGet, "/v1/sessions/"+r.session+"/events", key, "")
		g.Expect(time.Now()).To(BeTemporally("~", expiry, time.Second))
	})
}
