package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// following is a session whose events a client follows, as the chats do. That is how a durable turn is streamed.
type following struct {
	turnsURL string
	body     io.Closer
	events   *bufio.Reader
	sent     int
}

// follow takes the URL of a new session's turns. The stream's connection ends with it, and so is not one of the pool.
func follow(ctx context.Context, turnsURL string) *following {
	url := strings.TrimSuffix(turnsURL, "/turns") + "/events"
	response := must(http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, url, nil))))
	return &following{turnsURL: turnsURL, body: response.Body, events: bufio.NewReader(response.Body)}
}

func (f *following) close() { check(f.body.Close()) }

// turn submits a durable turn, and reads its events up to the last.
func (f *following) turn(ctx context.Context) {
	f.sent++
	fetch(ctx, http.MethodPut, fmt.Sprint(f.turnsURL, "/turn-", f.sent), prompt)
	for line := ""; line != "event: turn_ended\n"; {
		line = must(f.events.ReadString('\n'))
	}
	expect(must(f.events.ReadString('\n')), completed)
}

// converseDurably is converse with durable turns.
func converseDurably(ctx context.Context, urls []string, turns int) time.Duration {
	return atOnce(urls, func(url string) {
		session := follow(ctx, url)
		defer session.close()
		for range turns {
			session.turn(ctx)
		}
	})
}
