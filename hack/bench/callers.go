package main

import (
	"context"
	"log"
	"path/filepath"
	"strconv"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/config"
)

const sessionsOfCaller = 100

// measureCallers compares a caller's first page of sessions among 1,000 callers with that of one who is alone.
func measureCallers(ctx context.Context, dir string) {
	alone, aloneCaller := startTeam(ctx, filepath.Join(dir, "alone"), 1)
	defer alone.Kill()
	crowded, crowdedCaller := startTeam(ctx, filepath.Join(dir, "crowded"), 1000)
	defer crowded.Kill()

	firstPage := func(caller *client.Client) time.Duration {
		return timed(func() {
			if page := must(caller.Sessions(ctx, "")); len(page.Items) != sessionsOfCaller {
				log.Panicf("a first page has %d sessions", len(page.Items))
			}
		})
	}
	var ofAlone, ofCrowded []time.Duration
	for range 500 {
		ofAlone = append(ofAlone, firstPage(aloneCaller))
		ofCrowded = append(ofCrowded, firstPage(crowdedCaller))
	}
	printRatio("first page, 100,000 sessions against 100", median(ofCrowded), median(ofAlone))
}

// startTeam returns a harness whose callers have made their sessions in turns, so that no two of one lie side by side.
func startTeam(ctx context.Context, home string, size int) (h harness, first *client.Client) {
	keys := filepath.Join(home, "keys")
	for i := range size {
		write(filepath.Join(keys, strconv.Itoa(i)), []byte("key-"+strconv.Itoa(i)))
	}
	settings := config.Settings{
		Model:  "openai/instant",
		Access: &config.Access{KeysDir: keys, Users: []string{"key:*"}},
	}
	h = startHarness(ctx, home, "http://127.0.0.1:1", settings)
	callerAt := func(i int) *client.Client {
		return &client.Client{URL: h.API, HTTP: pooled, Token: "key-" + strconv.Itoa(i)}
	}
	for i := range size * sessionsOfCaller {
		must(callerAt(i%size).CreateSession(ctx, api.SessionSettings{}))
	}
	return h, callerAt(0)
}
