package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/chromedp/chromedp"
	_ "modernc.org/sqlite" // The driver.

	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/config"
)

func measureChat(ctx context.Context, dir string) {
	model := httptest.NewServer(http.HandlerFunc(instantModel))
	defer model.Close()
	measureOpening(ctx, dir, model.URL)
	measureSearch(ctx, dir, model.URL)
}

// copySessions gives the only session so many copies, each with a word of its own in place of "ticket0x".
const copySessions = `
	WITH RECURSIVE copies (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < %d)
	INSERT INTO sessions (number, id, title, created_ms, updated_ms, last_seq, charged_seq)
	SELECT n, 'copy' || n, replace(title, 'ticket0x', 'ticket' || n || 'x'), created_ms + n, updated_ms + n,
		last_seq, last_seq FROM copies, sessions WHERE number = 1;
	INSERT INTO events SELECT number, seq, replace(record, 'ticket0x', 'ticket' || number || 'x')
	FROM sessions CROSS JOIN events ON session = 1 WHERE number > 1`

// searchable returns a harness with that many sessions, all of them indexed.
func searchable(ctx context.Context, dir, modelURL string, sessions int) harness {
	home := filepath.Join(dir, fmt.Sprint("search", sessions))
	h := startHarness(ctx, home, modelURL, config.Settings{Model: "openai/instant"})
	postTurn(ctx, h.sessions(ctx, 1)[0], textBody("Say something about the weather, for ticket0x."))
	h.Kill()
	db := must(sql.Open("sqlite", filepath.Join(home, "data", "sessions.db")))
	must(db.ExecContext(ctx, fmt.Sprintf(copySessions, sessions)))
	check(db.Close())

	h = serveHome(ctx, builtHarness, home)
	took := timed(func() { h.search(ctx, "weather", 100) })
	size := must(os.Stat(filepath.Join(home, "data", "search.db"))).Size()
	printFigure(fmt.Sprint("The first search in ", sessions, " sessions"), "%s, %s of CPU; an index of %.1f MiB",
		took.Round(time.Millisecond), cpu(h.Process.Pid).Round(time.Millisecond), float64(size)/mebibyte)
	h.Kill()
	took = timed(func() { h = serveHome(ctx, builtHarness, home) })
	printFigure("A start with that index", "%s; %.1f MiB not mapped from the binary",
		took.Round(time.Millisecond), memory(h.Process.Pid, "RssAnon"))
	took = timed(func() { h.search(ctx, "weather", 100) })
	printFigure("The first search after it", "%s", took.Round(time.Millisecond))
	return h
}

func (h harness) search(ctx context.Context, text string, hits int) {
	page := must((&client.Client{URL: h.API, HTTP: pooled}).SearchSessions(ctx, text, ""))
	if len(page.Items) != hits {
		panic(fmt.Sprintf("%q has %d hits, and not %d", text, len(page.Items), hits))
	}
}

func measureSearch(ctx context.Context, dir, modelURL string) {
	small := searchable(ctx, dir, modelURL, 1000)
	defer small.Kill()
	large := searchable(ctx, dir, modelURL, 100_000)
	defer large.Kill()
	for _, query := range []struct {
		name, text string
		hits       int
	}{
		{"a rare word", "ticket500x", 1},
		{"a common word", "weather", 100},
		{"a common beginning", "tick", 100},
		{"a rare and a common word", "weather ticket500x", 1},
		{"no hit", "zeppelin", 0},
	} {
		var many, few []time.Duration
		for range 51 {
			many = append(many, timed(func() { large.search(ctx, query.text, query.hits) }))
			few = append(few, timed(func() { small.search(ctx, query.text, query.hits) }))
		}
		printRatio("Search in 100,000 over 1,000, "+query.name, median(many), median(few))
	}
}

// endIsShown resolves to the milliseconds from the navigation to the frame that has the last turn's end in view.
const endIsShown = `new Promise(resolve => {
  const look = () => {
    const turn = [...document.querySelectorAll("#log .turn")].at(-1);
    const isShown = turn?.textContent.includes("The last turn") && turn.querySelector(".markdown:not(.plain)") &&
      turn.getBoundingClientRect().bottom <= innerHeight;
    if (isShown) resolve(performance.now());
    else requestAnimationFrame(look);
  };
  look();
}).then(ms => window.shownAfter = ms), 0`

func measureOpening(ctx context.Context, dir, modelURL string) {
	h := startHarness(ctx, filepath.Join(dir, "opening"), modelURL, config.Settings{Model: "openai/instant"})
	defer h.Kill()
	linkTo := func(turns int) string {
		urls := h.sessions(ctx, 1)
		converse(ctx, urls, turns-1)
		postTurn(ctx, urls[0], textBody("The last turn"))
		return h.API + "/?session=" + path.Base(path.Dir(urls[0]))
	}
	long, short := linkTo(2000), linkTo(20)

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	defer closeBrowser()
	tab, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	open := func(link string) time.Duration {
		check(chromedp.Do(tab, chromedp.Navigate(link)))
		must(chromedp.Run(tab, chromedp.Evaluate[float64](endIsShown)))
		for {
			if ms := must(chromedp.Run(tab, chromedp.Evaluate[float64]("window.shownAfter ?? 0"))); ms > 0 {
				return time.Duration(ms * float64(time.Millisecond))
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	open(short) // The browser is still starting.
	var many, few []time.Duration
	for range 9 {
		many = append(many, open(long))
		few = append(few, open(short))
	}
	printRatio("Opening 2,000 turns over 20, the first time", many[0], median(few))
	printRatio("Opening 2,000 turns over 20, median", median(many), median(few))
}
