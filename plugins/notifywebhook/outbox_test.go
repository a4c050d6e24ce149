package notifywebhook

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness/plugin"
)

var _ = Describe("The outbox", func() {
	const secret = "s3cr3t-m4rk3r"
	var logs *gbytes.Buffer
	var attempts chan string
	var server *httptest.Server
	var p patience

	BeforeEach(func() {
		logs = gbytes.NewBuffer()
		attempts = make(chan string, 10*queueCapacity)
		p = patience{
			firstDelay: time.Millisecond,
			maxDelay:   time.Millisecond,
			perMessage: time.Hour,
			atShutdown: time.Hour,
		}
		DeferCleanup(func() {
			Expect(string(logs.Contents())).NotTo(Or(ContainSubstring(secret), ContainSubstring("127.0.0.1")))
		})
	})
	// outboxFor has a receiver that gives these statuses in turn, and then the last for ever. Zero never answers.
	outboxFor := func(statuses ...int) *outbox {
		var count atomic.Int64
		server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var m message
			_ = json.NewDecoder(r.Body).Decode(&m)
			status := statuses[min(int(count.Add(1)), len(statuses))-1]
			attempts <- m.TurnID
			if status == 0 {
				<-r.Context().Done()
				return
			}
			w.Header().Set("Location", "/elsewhere/"+secret)
			http.Error(w, secret, status)
		}))
		DeferCleanup(server.Close)
		c := config{URL: plugin.Secret(server.URL + "/" + secret), Headers: map[string]plugin.Secret{"X-Key": secret}}
		return newOutbox(newSender(c), slog.New(slog.NewTextHandler(logs, nil)), p)
	}
	ended := func(id string) message { return message{Event: "completed", TurnID: id, Time: time.Now()} }
	run := func(ctx context.Context, o *outbox, ids ...string) *outbox {
		for _, id := range ids {
			o.add(ended(id))
		}
		Expect(o.start(ctx)).To(Succeed())
		return o
	}

	It("retries what may pass, and keeps the order", func(ctx context.Context) {
		o := run(ctx, outboxFor(503, 429, 408, 200), "a", "b")
		for _, id := range []string{"a", "a", "a", "a", "b"} {
			Eventually(attempts).Should(Receive(Equal(id)))
		}
		Expect(o.close(ctx)).To(Succeed())
		Expect(attempts).To(BeEmpty())
		Expect(logs.Contents()).To(BeEmpty())
	})

	DescribeTable("makes one request, and no other", func(ctx context.Context, status int) {
		o := run(ctx, outboxFor(status), "a")
		Eventually(logs).Should(gbytes.Say("was dropped.*answered " + strconv.Itoa(status)))
		Expect(o.close(ctx)).To(Succeed())
		Expect(attempts).To(HaveLen(1))
	}, Entry("when it is refused", 404), Entry("when it is redirected", 307), Entry("when it is moved", 302))

	It("gives up on a receiver that stays away", func(ctx context.Context) {
		p.perMessage = 50 * time.Millisecond
		o := outboxFor(200)
		server.Close()
		Expect(o.sender.send(ctx, ended("a"))).To(Equal(&failure{cause: "the connection failed", mayPass: true}))
		run(ctx, o, "a")
		Eventually(logs).Should(gbytes.Say("was dropped"))
		Expect(o.close(ctx)).To(Succeed())
	})

	It("reads Retry-After", func() {
		waitFor := func(header string) time.Duration {
			return failureOf(&http.Response{StatusCode: 429, Header: http.Header{"Retry-After": {header}}}).retryAfter
		}
		Expect(waitFor("7")).To(Equal(7 * time.Second))
		Expect(waitFor("Fri, 31 Dec 2100 23:59:59 GMT")).To(BeNumerically(">", time.Hour))
		Expect(waitFor("soon")).To(BeZero())
	})

	It("drops what its queue cannot hold, sends a question first, and flushes", func(ctx context.Context) {
		o := outboxFor(200)
		for range queueCapacity + 5 {
			o.add(ended("end"))
		}
		o.add(message{Event: eventQuestion, TurnID: "asks", Time: time.Now()})
		Expect(run(ctx, o).close(ctx)).To(Succeed())

		Expect(attempts).To(HaveLen(queueCapacity + 1))
		Expect(<-attempts).To(Equal("asks"))
		Expect(logs).To(gbytes.Say(`(?s)the queue is full.*never delivered" count=5\n`))
	})

	It("makes a last attempt at shutdown, in place of waiting", func(ctx context.Context) {
		p.firstDelay = time.Hour
		o := run(ctx, outboxFor(503, 200), "a")
		Eventually(attempts).Should(Receive())
		Expect(o.close(ctx)).To(Succeed())
		Expect(attempts).To(HaveLen(1))
		Expect(logs.Contents()).To(BeEmpty())
	})

	It("leaves a receiver that hangs at shutdown", func(ctx context.Context) {
		p.atShutdown = time.Millisecond
		o := run(ctx, outboxFor(0), "a", "b")
		Eventually(attempts).Should(Receive())
		Expect(o.close(ctx)).To(Succeed())
		Expect(logs).To(gbytes.Say(`never delivered" count=2`))
	})
})
