package harness_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
)

func liveHeap() int {
	runtime.GC()
	runtime.GC() // The second empties the pools.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// stalledClient takes the first bytes of a reply, and then no more.
type stalledClient struct {
	*httptest.ResponseRecorder
	taken   int
	stalled func()
	gone    <-chan struct{}
}

func (c *stalledClient) Write(data []byte) (int, error) {
	c.taken += len(data)
	if c.taken < 100_000 {
		return len(data), nil
	}
	c.stalled()
	<-c.gone
	runtime.KeepAlive(data)
	return 0, context.Canceled
}

var _ = Describe("Memory", func() {
	It("does not grow with the number of a reply's deltas", func(ctx context.Context) {
		r := newRig()
		var grown int
		r.stream = func(_ context.Context, _ plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			before := liveHeap()
			for range 100_000 {
				emit(plugin.Delta{Text: "a"})
			}
			grown = liveHeap() - before
			return plugin.Reply{Text: "a"}, nil
		}
		Expect(r.start(ctx).turn(ctx, "hi").State).To(Equal(api.TurnCompleted))
		Expect(grown).To(BeNumerically("<", 2<<20))
	})

	It("is safe from an endless reply, however many tokens a turn may take", func(ctx context.Context) {
		r := newRig()
		r.options.Settings.Limits = config.Limits{MaxTokensPerTurn: 1 << 40}
		emitted := 0
		r.stream = func(ctx context.Context, _ plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			for ; ctx.Err() == nil && emitted < 64<<20; emitted += 1024 {
				emit(plugin.Delta{Text: strings.Repeat("a", 1024)})
			}
			return plugin.Reply{}, ctx.Err()
		}
		Expect(r.start(ctx).turn(ctx, "hi")).To(endWith(api.TurnFailed, api.CodeTooLarge))
		Expect(emitted).To(BeNumerically("<", 5<<20))
	})

	DescribeTable("does not grow with the events that stalled clients await", func(ctx context.Context, accept string) {
		const clients = 40
		r := newRig().start(ctx)
		r.turn(ctx, strings.Repeat("a", 300_000))
		handler := r.Handler(harness.HandlerOptions{})
		before := liveHeap()

		var served, stalled sync.WaitGroup
		defer served.Wait()
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		stalled.Add(clients)
		for range clients {
			request := httptest.NewRequestWithContext(ctx, http.MethodGet,
				"http://localhost/v1/sessions/"+r.session+"/events", nil)
			request.Header.Set("Accept", accept)
			reader := &stalledClient{
				ResponseRecorder: httptest.NewRecorder(), stalled: sync.OnceFunc(stalled.Done), gone: ctx.Done(),
			}
			served.Go(func() { handler.ServeHTTP(reader, request) })
		}
		stalled.Wait()

		Expect(liveHeap() - before).To(BeNumerically("<", clients*150_000))
	}, Entry("as a stream", "text/event-stream"), Entry("as a page", "application/json"))

	It("keeps nothing for a session that was watched", func(ctx context.Context) {
		r := newRig().start(ctx)
		// The ids share their memory with a large text, so that one which is kept shows.
		watch := func(id string) {
			watching, stop := context.WithTimeout(ctx, 100*time.Millisecond)
			defer stop()
			id = (id + strings.Repeat(" ", 1<<20))[:len(id)]
			events, err := r.Events(watching, id, "")
			Expect(err).NotTo(HaveOccurred())
			for range events {
				Fail("the session has no events")
			}
		}
		before := liveHeap()
		for range 5 {
			watch(r.newSession(ctx))
		}
		Expect(liveHeap() - before).To(BeNumerically("<", 2<<20))
	})
})

var _ = Describe("A follower", func() {
	It("gets each byte of a reply once, wherever it resumes", func(ctx context.Context) {
		r := newRig()
		pieces := make(chan plugin.Delta)
		r.stream = func(_ context.Context, _ plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			for piece := range pieces {
				emit(piece)
			}
			return plugin.Reply{Text: "done"}, nil
		}
		done := r.start(ctx).startTurn(ctx, "hi")
		random := rand.New(rand.NewPCG(1, 2))
		var written, read [2]string
		cursor := ""
		for i := range 60 {
			for range 1 + random.IntN(5) {
				piece := strings.Repeat(fmt.Sprint("é", i), 1+random.IntN(2000))
				delta := []plugin.Delta{{Text: piece}, {Reasoning: piece},
					{Text: piece, Reasoning: "r"}}[random.IntN(3)]
				pieces <- delta
				written = [2]string{written[0] + delta.Text, written[1] + delta.Reasoning}
			}
			events, err := r.Events(ctx, r.session, cursor)
			Expect(err).NotTo(HaveOccurred())
			for event := range events {
				cursor = event.ID
				if event.Type == api.EventDelta {
					read = [2]string{read[0] + event.Text, read[1] + event.Reasoning}
				}
				if len(read[0])+len(read[1]) >= len(written[0])+len(written[1]) {
					break
				}
			}
			Expect(read).To(Equal(written))
		}
		close(pieces)
		Expect(<-done).To(HaveField("State", api.TurnCompleted))
	})

	It("that is slow gets every stored event of its turn whole, and none of the next", func(ctx context.Context) {
		r := newRig().withTools(echo("look", plugin.ReadOnly)).start(ctx)
		s := serve(r)
		c := &client.Client{URL: s.URL, Token: token, HTTP: s.Client()}
		prompt := strings.Repeat(`call look {"text": "`+strings.Repeat("<é", 10_000)+"\"}\n", 20)
		var streamed []api.Event
		for event, err := range c.Stream(ctx, r.session, api.TurnRequest{Text: prompt}) {
			Expect(err).NotTo(HaveOccurred())
			if len(streamed) == 0 {
				Eventually(r.Session).WithArguments(ctx, r.session).Should(HaveField("Busy", false))
				r.turn(ctx, "next")
			}
			if event.Type != api.EventDelta {
				streamed = append(streamed, event)
			}
		}
		var paged []api.Event
		for cursor := ""; len(paged) < len(streamed); {
			page, err := c.History(ctx, r.session, cursor)
			Expect(err).NotTo(HaveOccurred())
			paged = append(paged, page.Items...)
			cursor = page.Next
		}
		Expect(streamed[0].Text).To(Equal(prompt))
		Expect(streamed[len(streamed)-1].Type).To(Equal(api.EventTurnEnded))
		Expect(ofType(streamed, api.EventToolResult)).To(HaveLen(20))
		Expect(streamed).To(Equal(paged[:len(streamed)]))
	})
})

var _ = It("An idle session can be deleted while the most turns run", func(ctx context.Context) {
	block, entered := blockingTool("block")
	r := newRig().withTools(block).start(ctx)
	idle := r.session
	for range 512 {
		r.session = r.newSession(ctx)
		r.startTurn(ctx, "call block")
		<-entered
	}
	Expect(r.Run(ctx, idle, api.TurnRequest{Text: "hi"})).Error().To(haveCode(api.CodeTooManyTurns))
	Expect(r.DeleteSession(ctx, idle)).To(Succeed())
})
