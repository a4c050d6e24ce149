package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/test/binary"
)

const (
	prompt    = `{"text": "Say something about the weather, in about twenty words."}`
	completed = `"state":"completed"`
)

type harness struct {
	*binary.Server
}

func startHarness(ctx context.Context, home, modelURL string) harness {
	check(os.MkdirAll(home, 0o700))
	check(os.WriteFile(filepath.Join(home, "config.json"), []byte(`{"model": "openai/instant"}`), 0o600))
	check(os.WriteFile(filepath.Join(home, "plugins.json"),
		fmt.Appendf(nil, `{"runtimePlugins": [{"id": "audit-jsonl"}, {"id": "model-openai", "config": {"baseURL": %q}}]}`, modelURL), 0o600))
	return harness{must(binary.Harness(ctx, "bin/oharness", home))}
}

// sessions returns the URLs to which the turns of that many new sessions are sent.
func (h harness) sessions(ctx context.Context, n int) (urls []string) {
	for range n {
		session := must((&client.Client{URL: h.API, HTTP: pooled}).CreateSession(ctx, api.SessionSettings{}))
		urls = append(urls, h.API+"/v1/sessions/"+session.ID+"/turns")
	}
	return urls
}

func turn(ctx context.Context, url string) {
	var reply strings.Builder
	if stream(ctx, url, prompt, &reply); !strings.Contains(reply.String(), completed) {
		panic("a turn failed: " + reply.String())
	}
}

// converse runs that many turns in each session, all sessions at once.
func converse(ctx context.Context, urls []string, turns int) time.Duration {
	return timed(func() {
		var all sync.WaitGroup
		for _, url := range urls {
			all.Go(func() {
				for range turns {
					turn(ctx, url)
				}
			})
		}
		all.Wait()
	})
}

func measureHarness(ctx context.Context, dir string) {
	model := httptest.NewServer(http.HandlerFunc(instantModel))
	defer model.Close()
	figure("Harness image, compressed", "%.1f MB", float64(must(os.Stat("dist/oharness.tar")).Size())/1e6)
	for i, measure := range []func(harness){
		func(h harness) { measureLatency(ctx, h, model.URL, dir) },
		func(h harness) { measureGrowth(ctx, h) },
		func(h harness) { measureThroughput(ctx, h, model.URL, dir) },
		func(h harness) {
			converse(ctx, h.sessions(ctx, 256), 10)
			figure("256 sessions of 10 turns, peak resident", "%.1f MiB", memory(h.Process.Pid, "VmHWM"))
		},
	} {
		h := startHarness(ctx, filepath.Join(dir, fmt.Sprint("home", i)), model.URL)
		defer h.Kill()
		measure(h)
	}
	for _, stored := range []string{"no", "10,000"} {
		h := startHarness(ctx, filepath.Join(dir, "idle"), model.URL)
		defer h.Kill()
		time.Sleep(2 * time.Second)
		figure("Idle, with "+stored+" stored sessions, resident", "%.1f MiB, of which %.1f is not mapped from the binary", memory(h.Process.Pid, "VmRSS"), memory(h.Process.Pid, "RssAnon"))
		for i := 0; i < 100 && stored == "no"; i++ {
			converse(ctx, h.sessions(ctx, 100), 1)
		}
		h.Kill()
	}
}

func measureLatency(ctx context.Context, h harness, modelURL, dir string) {
	journal := openJournal(dir)
	defer journal.Close()
	var turns, floors []time.Duration
	for _, url := range h.sessions(ctx, 1000) {
		floors = append(floors, timed(func() { bareTurn(ctx, modelURL, journal, io.Discard) }))
		turns = append(turns, timed(func() { turn(ctx, url) }))
	}
	ratio("A durable streamed turn, median", median(turns), median(floors))
}

func measureGrowth(ctx context.Context, h harness) {
	const sessions, rounds = 8, 10
	cost := func(urls []string) time.Duration {
		before := cpu(h.Process.Pid)
		for _, url := range urls {
			turn(ctx, url)
		}
		return (cpu(h.Process.Pid) - before) / sessions
	}
	long := h.sessions(ctx, sessions)
	converse(ctx, long, 299)
	var first, late time.Duration
	for range rounds {
		first += cost(h.sessions(ctx, sessions)) / rounds
		late += cost(long) / rounds
	}
	ratio("CPU of turns 300 to 309, over turn 1", late, first)
}

func measureThroughput(ctx context.Context, h harness, modelURL, dir string) {
	const sessions, turns, rounds = 16, 25, 7
	bare := must(binary.Serve(ctx, nil, must(os.Executable()), "relay", modelURL, dir))
	defer bare.Kill()
	var ours, floors []time.Duration
	for range rounds {
		floors = append(floors, converse(ctx, slices.Repeat([]string{bare.API}, sessions), turns))
		ours = append(ours, converse(ctx, h.sessions(ctx, sessions), turns))
	}
	rate := func(took []time.Duration) float64 { return sessions * turns / median(took).Seconds() }
	figure("Turns per second, 16 sessions", "%.2f of the relay's (%.0f against %.0f)", rate(ours)/rate(floors), rate(ours), rate(floors))
}
