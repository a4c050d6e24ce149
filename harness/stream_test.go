package harness_test

import (
	"context"
	"net/http"
	"net/http/httptest"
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
	It("resumes from Last-Event-ID with no gap or repeat, wherever it was cut", func(ctx context.Context) {
		r := newRig().withTools(echo("change")).start(ctx)
		s := serve(r)
		c := &client.Client{URL: s.URL, Token: token, HTTP: s.Client()}
		var whole []api.Event
		for event, err := range c.Stream(ctx, r.session, api.TurnRequest{Text: "call change", Interactive: true}) {
			Expect(err).NotTo(HaveOccurred())
			if whole = append(whole, event); event.Type == api.EventInteractionOpened {
				break // The turn outlives its connection.
			}
		}
		Expect(c.Answer(ctx, r.question().ID, api.ActionAllow)).To(HaveField("Outcome", api.OutcomeAllowed))
		for whole[len(whole)-1].Type != api.EventTurnEnded {
			for event, err := range c.Events(ctx, r.session, whole[len(whole)-1].ID) {
				Expect(err).NotTo(HaveOccurred())
				if event.Type != api.EventDelta {
					whole = append(whole, event)
					break
				}
			}
		}
		page, err := c.History(ctx, r.session, "")
		Expect(err).NotTo(HaveOccurred())
		Expect(ofType(page.Items, api.EventTurnEnded)).To(HaveLen(1))
		Expect(page.Items).To(Equal(whole))

		rest := decoded[api.List[api.Event]](s.get(ctx, "/v1/sessions/"+r.session+"/events", "Accept", "application/json", "Last-Event-ID", "2"), http.StatusOK)
		Expect(rest.Items).To(Equal(page.Items[2:]))
	})
})

func TestAQuietStreamHasHeartbeats(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		r.stream = func(context.Context, plugin.ModelRequest, func(plugin.Delta)) (plugin.Reply, error) {
			time.Sleep(100 * time.Second)
			return plugin.Reply{Text: "late"}, nil
		}
		request := httptest.NewRequestWithContext(ctx, http.MethodPost, "http://localhost/v1/sessions/"+r.start(ctx).session+"/turns", strings.NewReader(`{"text": "hi"}`))
		request.Header.Set("Accept", "text/event-stream")
		reply := httptest.NewRecorder()
		r.Handler(harness.HandlerOptions{}).ServeHTTP(reply, request)
		g.Expect(strings.Count(reply.Body.String(), ": heartbeat")).To(Equal(6))
	})
}
