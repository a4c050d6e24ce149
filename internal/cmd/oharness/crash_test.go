package oharness_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func history(ctx context.Context, c *client.Client, session string) (events []api.Event) {
	for cursor := ""; ; {
		page := Must(c.History(ctx, session, cursor))
		events = append(events, page.Items...)
		cursor = page.Next
		if cursor == "" {
			return events
		}
	}
}

var _ = Describe("The real binary", func() {
	var model *fakemodel.Server
	var home string

	BeforeEach(func() {
		model = &fakemodel.Server{}
		url := Serve(model)
		home = DirWith(
			"config.json", `{"model": "openai/fake", "permissions": {"mode": "auto", "ask": ["demo_connector_post"]}}`,
			"plugins.json", fmt.Sprintf(`{"runtimePlugins": [
				{"id": "files"}, {"id": "demo-tool"}, {"id": "demo-connector"},
				{"id": "model-openai", "config": {"baseURL": %q}},
				{"id": "model-anthropic", "config": {"baseURL": %[1]q}}]}`, url))
	})

	It("loses nothing acknowledged and repeats no tool when killed at 200 points", func(ctx context.Context) {
		// Each edit adds a line of its own to a ledger, so the file shows how often each call has run.
		ledger := filepath.Join(home, "data", "workspace", "ledger")
		WriteFile(ledger, "END")
		script := func(round int) string {
			edit := func(n int) string {
				return fmt.Sprintf(`/call files_edit {"path": "ledger", "old": "END", "new": "%d.%d\nEND"}`, round, n)
			}
			return strings.Join([]string{
				edit(1), `/call demo_echo {"text": "a"}`, fmt.Sprintf(`/call task {"prompt": %q}`, edit(2)),
				`/call demo_connector_post {"channel": "a", "text": "b"}`, edit(3),
			}, "\n")
		}
		random := rand.New(rand.NewPCG(1, 2))
		var session string
		var seen []api.Event
		states := map[api.TurnState]int{}
		for round := range 201 {
			server := Must(binary.Harness(ctx, oharness, home))
			DeferCleanup(server.Kill)
			c := &client.Client{
				URL:  server.API,
				HTTP: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
			}
			if session != "" {
				stored := history(ctx, c, session)
				byID := map[string]api.Event{}
				for _, event := range stored {
					byID[event.ID] = event
				}
				for _, event := range seen {
					Expect(byID[event.ID]).To(Equal(event), "round %d", round)
				}
				Expect(stored[len(stored)-1].Type).To(Equal(api.EventTurnEnded))
				states[stored[len(stored)-1].Turn.State]++
				Expect(c.Interactions(ctx)).To(BeEmpty())
				Expect(c.Run(ctx, session, api.TurnRequest{Text: "Still there?"})).
					To(HaveField("State", api.TurnCompleted), "round %d", round)
			}
			if round == 200 {
				break
			}
			if round%4 == 0 {
				session = Must(c.CreateSession(ctx, api.SessionSettings{})).ID
			}
			models := []string{"openai/fake", "anthropic/fake"}
			Must(c.UpdateSession(ctx, session, api.SessionSettings{Model: &models[random.IntN(len(models))]}))

			// The point is an event of the turn, and a part of the time that the next step takes.
			after := random.IntN(22)
			delay := time.Duration(random.IntN(1500)) * time.Microsecond
			var killing sync.WaitGroup
			seen = nil
			for event, err := range c.Stream(ctx, session, api.TurnRequest{Text: script(round), Interactive: true}) {
				if err != nil || event.Type == api.EventDelta {
					continue
				}
				if len(seen) == after {
					killing.Go(func() {
						time.Sleep(delay)
						server.Kill()
					})
				}
				seen = append(seen, event)
				if event.Type == api.EventInteractionOpened && len(seen) <= after {
					Must(c.Answer(ctx, event.Interaction.ID, api.ActionAllow))
				}
			}
			killing.Wait()
			server.Kill()
		}

		Expect(model.Refusals()).To(BeEmpty())
		Expect(states[api.TurnInterrupted]).To(BeNumerically(">", 100))
		runs := map[string]int{}
		for line := range strings.Lines(ReadFile(ledger)) {
			runs[line]++
		}
		Expect(len(runs)).To(BeNumerically(">", 200))
		Expect(runs).To(HaveEach(1))
	})

	It("completes 640 turns in 64 concurrent sessions", func(ctx context.Context) {
		_, c := launch(home)
		var sessions errgroup.Group
		for s := range 64 {
			sessions.Go(func() error {
				session, err := c.CreateSession(ctx, api.SessionSettings{})
				for t := 0; t < 10 && err == nil; t++ {
					var turn api.Turn
					text := fmt.Sprint(s, "/", t)
					turn, err = c.Run(ctx, session.ID,
						api.TurnRequest{Text: `/call demo_echo {"text": "` + text + `"}`})
					if err == nil && (turn.State != api.TurnCompleted || turn.Text != text) {
						err = fmt.Errorf("turn %s: %+v", text, turn)
					}
				}
				return err
			})
		}
		Expect(sessions.Wait()).To(Succeed())
		Expect(model.Requests()).To(HaveLen(1280))
	})
})
