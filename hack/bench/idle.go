package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"github.com/oharness/oharness-operator/harness/config"
)

func measureIdle(ctx context.Context, dir string) {
	model := httptest.NewServer(http.HandlerFunc(instantModel))
	defer model.Close()
	usual := config.Settings{Model: "openai/instant"}
	printFigure("Harness image, compressed", "%.1f MB", float64(must(os.Stat("dist/oharness.tar")).Size())/1e6)
	for _, stored := range []string{"no", "10,000"} {
		h := startHarness(ctx, filepath.Join(dir, "idle"), model.URL, usual)
		defer h.Kill()
		time.Sleep(2 * time.Second)
		printFigure("Idle, with "+stored+" stored sessions, resident",
			"%.1f MiB, of which %.1f is not mapped from the binary", memory(h.Process.Pid, "VmRSS"),
			memory(h.Process.Pid, "RssAnon"))
		for i := 0; i < 100 && stored == "no"; i++ {
			converse(ctx, h.sessions(ctx, 100), 1)
		}
		h.Kill()
	}
}
