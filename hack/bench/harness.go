package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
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
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/test/binary"
)

const (
	builtHarness = "bin/oharness"

	prompt    = `{"text": "Say something about the weather, in about twenty words."}`
	completed = `"state":"completed"`
)

type harness struct {
	*binary.Server
}

func startHarness(ctx context.Context, home, modelURL string, settings config.Settings, plugins ...string) harness {
	writeHome(home, modelURL, settings, plugins...)
	return serveHome(ctx, builtHarness, home)
}

// writeHome lays out a home with audit-jsonl, the provider of the settings' model, and these plugins.
func writeHome(home, modelURL string, settings config.Settings, plugins ...string) {
	provider, _, _ := strings.Cut(settings.Model, "/")
	const format = `{"baseURL": %q, "models": [{"id": "instant", "contextWindow": 1000000}]}`
	entries := []config.PluginEntry{
		{ID: "audit-jsonl"},
		{ID: "model-" + provider, Config: fmt.Appendf(nil, format, modelURL)},
	}
	for _, id := range plugins {
		entries = append(entries, config.PluginEntry{ID: id})
	}
	write(filepath.Join(home, config.SettingsFile), must(json.Marshal(settings)))
	write(filepath.Join(home, config.PluginsFile), must(json.Marshal(config.Plugins{RuntimePlugins: entries})))
}

func serveHome(ctx context.Context, program, home string) harness {
	return harness{must(binary.Harness(ctx, program, home, "--data-dir="+filepath.Join(home, "data")))}
}

func write(path string, content []byte) {
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, content, 0o600))
}

// sessions returns the URLs to which the turns of that many new sessions are sent.
func (h harness) sessions(ctx context.Context, n int) (urls []string) {
	for range n {
		session := must((&client.Client{URL: h.API, HTTP: pooled}).CreateSession(ctx, api.SessionSettings{}))
		urls = append(urls, h.API+"/v1/sessions/"+session.ID+"/turns")
	}
	return urls
}

func turn(ctx context.Context, url string) { postTurn(ctx, url, prompt) }

// postTurn returns the events of a turn.
func postTurn(ctx context.Context, url, body string) string {
	var reply strings.Builder
	stream(ctx, url, body, &reply)
	expect(reply.String(), completed)
	return reply.String()
}

func expect(reply, wanted string) {
	if !strings.Contains(reply, wanted) {
		log.Panicf("a reply lacks %q: %.2000s", wanted, reply)
	}
}

// converse runs that many turns in each session, all sessions at once.
func converse(ctx context.Context, urls []string, turns int) time.Duration {
	return atOnce(urls, func(url string) {
		for range turns {
			turn(ctx, url)
		}
	})
}

func atOnce(urls []string, work func(url string)) time.Duration {
	return timed(func() {
		var all sync.WaitGroup
		for _, url := range urls {
			all.Go(func() { work(url) })
		}
		all.Wait()
	})
}

func measureHarness(ctx context.Context, dir string) {
	model := httptest.NewServer(http.HandlerFunc(instantModel))
	defer model.Close()
	usual := config.Settings{Model: "openai/instant"}
	for i, measure := range []func(harness){
		func(h harness) { measureLatency(ctx, h, model.URL, dir) },
		func(h harness) { measureThroughput(ctx, h, model.URL, dir) },
		func(h harness) {
			converse(ctx, h.sessions(ctx, 256), 10)
			printFigure("256 sessions of 10 turns, peak resident", "%.1f MiB", memory(h.Process.Pid, "VmHWM"))
		},
	} {
		h := startHarness(ctx, filepath.Join(dir, fmt.Sprint("home", i)), model.URL, usual)
		defer h.Kill()
		measure(h)
	}
	for _, provider := range []string{"openai", "anthropic"} {
		h := startHarness(ctx, filepath.Join(dir, provider), model.URL, config.Settings{Model: provider + "/instant"})
		defer h.Kill()
		measureLongSession(ctx, h, provider)
	}
}

func measureLatency(ctx context.Context, h harness, modelURL, dir string) {
	journal := openJournal(dir)
	defer journal.Close()
	floor := func() time.Duration { return timed(func() { bareTurn(ctx, modelURL, journal, io.Discard) }) }
	var durable, posted, floors []time.Duration
	for pair := range slices.Chunk(h.sessions(ctx, 2000), 2) {
		session := follow(ctx, pair[0])
		floors = append(floors, floor())
		durable = append(durable, timed(func() { session.turn(ctx) }))
		session.close()
		floors = append(floors, floor())
		posted = append(posted, timed(func() { turn(ctx, pair[1]) }))
	}
	printRatio("A streamed durable turn, median", median(durable), median(floors))
	printRatio("A streamed POST turn, median", median(posted), median(floors))
}

func measureLongSession(ctx context.Context, h harness, provider string) {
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
	printRatio("CPU of turns 300 to 309, over turn 1, "+provider, late, first)
}

func measureThroughput(ctx context.Context, h harness, modelURL, dir string) {
	const sessions, turns, rounds = 16, 25, 21
	bare := must(binary.Serve(ctx, nil, must(os.Executable()), "relay", modelURL, dir))
	defer bare.Kill()
	var durable, posted, floors []time.Duration
	for range rounds {
		floors = append(floors, converse(ctx, slices.Repeat([]string{bare.API}, sessions), turns))
		durable = append(durable, converseDurably(ctx, h.sessions(ctx, sessions), turns))
		posted = append(posted, converse(ctx, h.sessions(ctx, sessions), turns))
	}
	rate := func(took []time.Duration) float64 { return sessions * turns / median(took).Seconds() }
	printRate := func(kind string, took []time.Duration) {
		printFigure(kind+" turns per second, 16 sessions", "%.2f of the relay's (%.0f against %.0f)",
			rate(took)/rate(floors), rate(took), rate(floors))
	}
	printRate("Durable", durable)
	printRate("POST", posted)
}
