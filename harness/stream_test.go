package harness_test

import (
	"bufio"
	"context"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/plugin"
)

var _ = Describe("A stream of events", func() {
	It("resumes after each stored event with no gap or repeat", func(ctx context.Context) {
		r := newRig().withTools(echo("change")).start(ctx)
		s := serve(r)
		c := &client.Client{URL: s.URL, Token: token, HTTP: s.Client()}
		var events []api.Event
		for event, err := range c.Stream(ctx, r.session, api.TurnRequest{Text: "call change", Interactive: true}) {
			Expect(err).NotTo(HaveOccurred())
			events = append(events, event)
			if event.Type == api.EventInteractionOpened {
				break // The turn outlives its connection.
			}
		}
		Expect(c.Answer(ctx, r.awaitInteraction().ID, api.ActionAllow)).To(HaveField("Outcome", api.OutcomeAllowed))
		for events[len(events)-1].Type != api.EventTurnEnded {
			received := len(events)
			for event, err := range c.Events(ctx, r.session, events[received-1].ID) {
				Expect(err).NotTo(HaveOccurred())
				if event.Type != api.EventDelta {
					events = append(events, event)
					break
				}
			}
			// A stream that repeats an event, or gives none, would keep this loop going for ever.
			Expect(events).To(HaveLen(received + 1))
			Expect(events[received].ID).To(Equal(strconv.Itoa(received + 1)))
		}
		page, err := c.History(ctx, r.session, "")
		Expect(err).NotTo(HaveOccurred())
		Expect(ofType(page.Items, api.EventTurnEnded)).To(HaveLen(1))
		Expect(page.Items).To(Equal(events))

		path := "/v1/sessions/" + r.session + "/events"
		reply := s.get(ctx, path, "Accept", "application/json", "Last-Event-ID", "2")
		rest := decode[api.List[api.Event]](reply, http.StatusOK)
		Expect(rest.Items).To(Equal(page.Items[2:]))

		By("taking Last-Event-ID on a stream too, as a browser sends it")
		stream := s.open(ctx, http.MethodGet, path, "", "Accept", "text/event-stream", "Last-Event-ID", "2")
		defer stream.Body.Close()
		lines := bufio.NewScanner(stream.Body)
		for !strings.HasPrefix(lines.Text(), "id:") {
			Expect(lines.Scan()).To(BeTrue())
		}
		Expect(lines.Text()).To(Equal("id: 3"))
	}, SpecTimeout(20*time.Second))
})

func TestAQuietStreamHasHeartbeats(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		r.stream = func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error) {
			time.Sleep(100 * time.Second)
			return plugin.Reply{Text: "late"}, nil
		}
		url := "http://localhost/v1/sessions/" + r.start(ctx).session + "/turns"
		request := httptest.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(`{"text": "hi"}`))
		request.Header.Set("Accept", "text/event-stream")
		reply := httptest.NewRecorder()
		r.Handler(harness.HandlerOptions{}).ServeHTTP(reply, request)
		g.Expect(strings.Count(reply.Body.String(), ": heartbeat")).To(Equal(6))
	})
}
