package main

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/config"
)

const (
	memoryTargetMiB = 100
	stalledReaders  = 150
	endless         = -1
)

// chunkedReply is a model that answers every request with that many chunks of one text.
type chunkedReply struct {
	text   string
	chunks int
}

func (c chunkedReply) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	chunk := `data: {"choices":[{"delta":{"content":` + quoted(c.text) + "}}]}\n\n"
	for sent := 0; sent < c.chunks || c.chunks == endless; sent++ {
		if _, err := io.WriteString(w, chunk); err != nil {
			return
		}
	}
	const last = `data: {"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":50,"completion_tokens":20}}`
	_, _ = io.WriteString(w, last+"\n\ndata: [DONE]\n\n")
}

// memoryCase is a session in which a harness is tempted to keep too much.
type memoryCase struct {
	name  string
	model chunkedReply
	// earlierTurns run before the readers connect. One more runs after.
	earlierTurns int
	readers      int
}

// measureMemory gives each case a new harness. What stalled readers are sent exceeds what their sockets hold.
func measureMemory(ctx context.Context, dir string) {
	for _, c := range []memoryCase{
		{name: "A reply of 400 KB in 400,000 deltas", model: chunkedReply{"x", 400_000}},
		{name: "An endless reply of single characters", model: chunkedReply{"x", endless}},
		{
			name: "150 readers stalled in a reply of 1 MB", model: chunkedReply{words(20), 50_000},
			readers: stalledReaders,
		},
		{
			name: "150 readers stalled in 5 replies of 400 KB", model: chunkedReply{words(100), 4000},
			earlierTurns: 5, readers: stalledReaders,
		},
	} {
		printPeak(c.name, c.peakMiB(ctx, dir), memoryTargetMiB)
	}
}

func printPeak(name string, peak, target float64) {
	verdict := "below"
	if peak >= target {
		verdict = "NOT below"
	}
	printFigure(name, "peak %.0f MiB, %s the target of %.0f", peak, verdict, target)
}

func (c memoryCase) peakMiB(ctx context.Context, dir string) float64 {
	model := httptest.NewServer(c.model)
	defer model.Close()
	h := startHarness(ctx, must(os.MkdirTemp(dir, "memory")), model.URL, config.Settings{Model: "openai/instant"})
	defer h.Kill()
	agent := &client.Client{URL: h.API, HTTP: pooled}
	session := must(agent.CreateSession(ctx, api.SessionSettings{}))

	for range c.earlierTurns {
		c.runTurn(ctx, agent, session.ID)
	}
	for range c.readers {
		reader := openStalledReader(ctx, h.API+"/v1/sessions/"+session.ID+"/events")
		defer reader.Close()
	}
	c.runTurn(ctx, agent, session.ID)
	awaitIdle(h.Process.Pid)
	return memory(h.Process.Pid, "VmHWM")
}

// runTurn follows a turn as a chat does, and makes sure that it ended as the model's reply demands.
func (c memoryCase) runTurn(ctx context.Context, agent *client.Client, sessionID string) {
	var outcome *api.Turn
	for event, err := range agent.Stream(ctx, sessionID, api.TurnRequest{Text: "Say a lot."}) {
		check(err)
		outcome = event.Turn
	}
	if c.model.chunks == endless {
		if outcome.State != api.TurnFailed {
			log.Panicf("%s: the turn is %s, and not failed", c.name, outcome.State)
		}
		return
	}
	if outcome.State != api.TurnCompleted || outcome.Text != strings.Repeat(c.model.text, c.model.chunks) {
		log.Panicf("%s: the turn is %s with %d bytes: %v", c.name, outcome.State, len(outcome.Text), outcome.Error)
	}
}

// openStalledReader opens an event stream, and reads nothing past its headers.
func openStalledReader(ctx context.Context, url string) io.Closer {
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, url, nil))
	request.Header.Set("Accept", "text/event-stream")
	response := must((&http.Transport{DialContext: dialWithSmallBuffer}).RoundTrip(request))
	if response.StatusCode != http.StatusOK {
		log.Panicf("a reader was refused with HTTP %d", response.StatusCode)
	}
	return response.Body
}

func dialWithSmallBuffer(ctx context.Context, network, address string) (net.Conn, error) {
	connection, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return connection, connection.(*net.TCPConn).SetReadBuffer(4096)
}

// awaitIdle returns once a process has all but stopped working, as a harness has when all its writes are blocked.
func awaitIdle(pid int) {
	for {
		before := cpu(pid)
		time.Sleep(time.Second)
		if cpu(pid)-before < 10*time.Millisecond {
			return
		}
	}
}
