package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/config"
)

const (
	afterStart = 2 * time.Second
	afterWork  = 15 * time.Second
	// longAfterWork outlasts the caches of conversations, the open connections, and the two minutes after which the
	// runtime collects by itself.
	longAfterWork = 150 * time.Second
)

// measureIdle reads the memory of harnesses that have just started, and of those that have worked and been left alone.
func measureIdle(ctx context.Context, dir string) {
	printFigure("Harness image, compressed", "%.1f MB", float64(must(os.Stat("dist/oharness.tar")).Size())/1e6)
	model := httptest.NewServer(http.HandlerFunc(instantModel))
	defer model.Close()
	start := func(name string) harness {
		return startHarness(ctx, filepath.Join(dir, name), model.URL, config.Settings{Model: "openai/instant"})
	}
	filling := start("idle-stored")
	defer filling.Kill()
	for range 100 {
		converse(ctx, filling.sessions(ctx, 100), 1)
	}
	filling.Kill()

	light, heavy, stored := start("idle-light"), start("idle-heavy"), start("idle-stored")
	defer light.Kill()
	defer heavy.Kill()
	defer stored.Kill()
	full := startEverything(ctx, filepath.Join(dir, "idle-full"))
	defer full.stop()
	time.Sleep(afterStart)
	printIdle("Idle, features off", light)
	printIdle("Idle, with 10,000 stored sessions", stored)
	printIdle("Idle, all features on", full.harness)

	converse(ctx, heavy.sessions(ctx, 256), 10)
	converse(ctx, light.sessions(ctx, 4), 25)
	full.useAll(ctx)
	pooled.CloseIdleConnections()
	ended := time.Now()
	for _, pause := range []time.Duration{afterWork, longAfterWork} {
		time.Sleep(time.Until(ended.Add(pause)))
		after := fmt.Sprintf("%.0f s after ", pause.Seconds())
		printIdle(after+"100 turns", light)
		printIdle(after+"256 sessions of 10 turns", heavy)
		printIdle(after+"a use of each feature", full.harness)
	}
}

// printIdle counts as a process's own what no other pod can share: anonymous memory, and what it has written to the
// files that it maps, which is SQLite's index of its log.
func printIdle(name string, h harness) {
	var own, anonymous, dirty float64
	for line := range strings.Lines(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/smaps", h.Process.Pid))))) {
		field, value, _ := strings.Cut(line, ":")
		switch field {
		case "Private_Dirty":
			must(fmt.Sscan(value, &dirty))
		case "Anonymous":
			must(fmt.Sscan(value, &anonymous))
		case "VmFlags": // The last line of a mapping.
			if strings.Contains(value, " wr ") {
				own += max(anonymous, dirty) * 1024 / mebibyte
			}
		}
	}
	printFigure(name, "%.1f MiB of its own, %.1f resident", own, memory(h.Process.Pid, "VmRSS"))
}
