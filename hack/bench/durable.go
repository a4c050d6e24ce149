package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/config"
)

const (
	turnsPerClient  = 1000
	turnsPerSession = 10
)

// turnClient takes a turn to its end, given the URL of a session's turns and an id that is new there.
type turnClient func(ctx context.Context, url, id string)

func measureDurable(ctx context.Context, dir string) {
	compareTurns(ctx, dir, "PUT?wait over POST", putAndWait, post)
	compareTurns(ctx, dir, "PUT and GET?wait over POST", putThenGet, post)
}

// compareTurns gives each client a new harness. They alternate turn by turn, and each goes first equally often, so that
// noise hits both alike.
func compareTurns(ctx context.Context, dir, name string, measured, floor turnClient) {
	model := httptest.NewServer(http.HandlerFunc(instantModel))
	defer model.Close()
	ours := startTurnSeries(ctx, dir, model.URL, measured)
	defer ours.harness.Kill()
	theirs := startTurnSeries(ctx, dir, model.URL, floor)
	defer theirs.harness.Kill()
	for range turnsPerClient / 2 {
		for _, series := range []*turnSeries{ours, theirs, theirs, ours} {
			series.runNext(ctx)
		}
	}
	printRatio(name+", median", median(ours.times), median(theirs.times))
	printRatio(name+", CPU", ours.cpuPerTurn(), theirs.cpuPerTurn())
}

// turnSeries is the turns of one client, on a harness that serves nobody else.
type turnSeries struct {
	client    turnClient
	harness   harness
	sessions  []string
	cpuBefore time.Duration
	times     []time.Duration
}

func startTurnSeries(ctx context.Context, dir, modelURL string, client turnClient) *turnSeries {
	home := must(os.MkdirTemp(dir, "series-"))
	h := startHarness(ctx, home, modelURL, config.Settings{Model: "openai/instant"})
	sessions := h.sessions(ctx, turnsPerClient/turnsPerSession)
	return &turnSeries{client: client, harness: h, sessions: sessions, cpuBefore: cpu(h.Process.Pid)}
}

func (s *turnSeries) runNext(ctx context.Context) {
	number := len(s.times)
	url := s.sessions[number/turnsPerSession]
	id := fmt.Sprint("turn-", number)
	s.times = append(s.times, timed(func() { s.client(ctx, url, id) }))
}

func (s *turnSeries) cpuPerTurn() time.Duration {
	return (cpu(s.harness.Process.Pid) - s.cpuBefore) / time.Duration(len(s.times))
}

func post(ctx context.Context, url, _ string) {
	expect(fetch(ctx, http.MethodPost, url, prompt), completed)
}

func postStreamed(ctx context.Context, url, _ string) { turn(ctx, url) }

func putAndWait(ctx context.Context, url, id string) {
	expect(fetch(ctx, http.MethodPut, url+"/"+id+"?wait=30s", prompt), completed)
}

func putThenGet(ctx context.Context, url, id string) {
	fetch(ctx, http.MethodPut, url+"/"+id, prompt)
	expect(fetch(ctx, http.MethodGet, url+"/"+id+"?wait=30s", ""), completed)
}

// fetch returns the body of a reply that is not streamed.
func fetch(ctx context.Context, method, url, body string) string {
	response := must(pooled.Do(must(http.NewRequestWithContext(ctx, method, url, strings.NewReader(body)))))
	defer response.Body.Close()
	reply := string(must(io.ReadAll(response.Body)))
	if response.StatusCode >= http.StatusMultipleChoices {
		panic(fmt.Sprintf("%s %s: %s: %s", method, url, response.Status, reply))
	}
	return reply
}
