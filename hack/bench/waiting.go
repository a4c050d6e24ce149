package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/oharness/oharness-operator/harness/config"
)

const (
	waitingTurns = 10_000
	queuedTurns  = 1000
	restarts     = 9
)

// footprint is what a harness at rest holds.
type footprint struct {
	goroutines  int
	residentMiB float64
}

// measureWaiting sets a harness whose turns all wait for an approval against one without such turns.
func measureWaiting(ctx context.Context, dir string) {
	model := httptest.NewServer(job{deltas: []string{call(0, "demo_connector_post", `{"channel":"a","text":"b"}`)}})
	defer model.Close()
	newHome := func(name string) string {
		home := filepath.Join(dir, name)
		writeHome(home, model.URL, config.Settings{Model: "openai/instant"}, "demo-connector")
		return home
	}
	afterTurns := func(home, body, state string) footprint {
		h := serveHome(ctx, builtHarness, home)
		defer h.terminate()
		h.submitToEach(ctx, waitingTurns, "first?wait=30s", body, state)
		model.CloseClientConnections()
		return h.footprint(ctx)
	}
	waiting := newHome("waiting")
	// Where nobody is there to ask, the same call fails at once and the turn ends.
	printFootprints("10,000 turns that wait, over as many ended",
		afterTurns(waiting, `{"text": "Post it.", "interactive": true}`, "waiting"),
		afterTurns(newHome("ended"), `{"text": "Post it."}`, "completed"))

	empty := newHome("empty")
	serveHome(ctx, builtHarness, empty).terminate() // The first start makes the database.
	measureStarts(ctx, waiting, empty)
	measureStops(ctx, waiting)
}

func measureStarts(ctx context.Context, waiting, empty string) {
	times := map[string][]time.Duration{}
	footprints := map[string]footprint{}
	for range restarts {
		for home, turns := range map[string]int{waiting: waitingTurns, empty: 0} {
			began := time.Now()
			h := serveHome(ctx, builtHarness, home)
			fetch(ctx, http.MethodGet, h.Status+"/readyz", "")
			times[home] = append(times[home], time.Since(began))
			footprints[home] = h.footprint(ctx)
			h.expectMetric(ctx, "oharness_turns_waiting", turns)
			h.terminate()
		}
	}
	printFootprints("Restarted with 10,000 waiting, over none", footprints[waiting], footprints[empty])
	printRatio("Time to Ready, the same", median(times[waiting]), median(times[empty]))
}

func measureStops(ctx context.Context, waiting string) {
	var times []time.Duration
	for round := range restarts {
		h := serveHome(ctx, builtHarness, waiting)
		if round == 0 {
			h.submitToEach(ctx, queuedTurns, "second", prompt, "queued")
		}
		h.expectMetric(ctx, "oharness_turns_waiting", waitingTurns)
		h.expectMetric(ctx, "oharness_turns_queued", queuedTurns)
		times = append(times, timed(h.terminate))
	}
	printFigure("SIGTERM with 10,000 waiting and 1,000 queued", "%s; at most %s", median(times).Round(time.Millisecond),
		slices.Max(times).Round(time.Millisecond))
}

func printFootprints(name string, measured, floor footprint) {
	printFigure(name, "%+d goroutines (%d against %d); %+.1f MiB resident (%.1f against %.1f)",
		measured.goroutines-floor.goroutines, measured.goroutines, floor.goroutines,
		measured.residentMiB-floor.residentMiB, measured.residentMiB, floor.residentMiB)
}

// submitToEach puts a turn into each of the first n numbered sessions, and expects it in that state.
func (h harness) submitToEach(ctx context.Context, n int, idAndQuery, body, state string) {
	inParallel(n, func(i int) error {
		session := fmt.Sprint(h.API, "/v1/sessions/session-", i)
		fetch(ctx, http.MethodPut, session, "{}")
		expect(fetch(ctx, http.MethodPut, session+"/turns/"+idAndQuery, body), `"state":"`+state+`"`)
		return nil
	})
}

// footprint first closes the clients' connections, since each has goroutines.
func (h harness) footprint(ctx context.Context) footprint {
	pooled.CloseIdleConnections()
	awaitIdle(h.Process.Pid)
	resident := memory(h.Process.Pid, "VmRSS")
	// A scrape starts goroutines of its own, and sees more or fewer of them.
	var counts []int
	for range 20 {
		counts = append(counts, h.metric(ctx, "go_goroutines"))
	}
	return footprint{goroutines: slices.Min(counts), residentMiB: resident}
}

func (h harness) metric(ctx context.Context, name string) int {
	_, rest, _ := strings.Cut(fetch(ctx, http.MethodGet, h.Status+"/metrics", ""), "\n"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return int(must(strconv.ParseFloat(value, 64)))
}

func (h harness) expectMetric(ctx context.Context, name string, wanted int) {
	if value := h.metric(ctx, name); value != wanted {
		log.Panicf("%s is %d, not %d", name, value, wanted)
	}
}

// terminate sends SIGTERM, and waits for a clean exit.
func (h harness) terminate() {
	check(h.Process.Signal(syscall.SIGTERM))
	if code := h.ExitCode(); code != 0 {
		log.Panicf("the harness exited with code %d", code)
	}
}
