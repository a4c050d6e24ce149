package main

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
)

const crowdTargetMiB = 200

// measureCrowds gives a new harness as many turns at once as it runs, and another many of the largest uploads.
func measureCrowds(ctx context.Context, dir string) {
	const turns, deltas, uploads = 512, 2000, 64
	model := &gatheringModel{deltas: deltas}
	model.arrivals.Add(turns)
	printPeak("512 turns of 2,000 deltas at once", crowdPeak(ctx, dir, model, turns, prompt), crowdTargetMiB)

	images := api.Attachments{largestImage(1), largestImage(2)}
	upload := must(json.Marshal(api.TurnRequest{Text: "What is this?", Attachments: &images}))
	printFigure("64 uploads of 10 MiB at once", "peak %.0f MiB",
		crowdPeak(ctx, dir, http.HandlerFunc(instantModel), uploads, string(upload)))
}

// crowdPeak sends the body to that many sessions at once, and reads each one's stream.
func crowdPeak(ctx context.Context, dir string, handler http.Handler, sessions int, body string) float64 {
	model := httptest.NewServer(handler)
	defer model.Close()
	h := startHarness(ctx, must(os.MkdirTemp(dir, "crowd")), model.URL, config.Settings{Model: "openai/instant"})
	defer h.Kill()
	var all sync.WaitGroup
	for _, url := range h.sessions(ctx, sessions) {
		all.Go(func() { postUntilTaken(ctx, url, body) })
	}
	all.Wait()
	return memory(h.Process.Pid, "VmHWM")
}

// postUntilTaken sends a turn again if it has waited too long for room, as it may on a slow machine.
func postUntilTaken(ctx context.Context, url, body string) {
	for {
		var reply strings.Builder
		stream(ctx, url, body, &reply)
		if !strings.Contains(reply.String(), string(api.CodeTooManyTurns)) {
			expect(reply.String(), completed)
			return
		}
	}
}

// gatheringModel answers only once all turns have called it, so that they are under way together.
type gatheringModel struct {
	arrivals sync.WaitGroup
	deltas   int
}

func (m *gatheringModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if body, _ := io.ReadAll(r.Body); !bytes.Contains(body, []byte("weather")) {
		instantModel(w, r) // A harness that starts asks about its model.
		return
	}
	m.arrivals.Done()
	m.arrivals.Wait()
	w.Header().Set("Content-Type", "text/event-stream")
	chunk := []byte(sse(`{"choices":[{"index":0,"delta":{"content":"word "}}]}`))
	for range m.deltas {
		_, _ = flushing{w}.Write(chunk)
	}
	_, _ = io.WriteString(w, chatEnd)
}

// largestImage returns a PNG of that width, padded to 5 MiB.
func largestImage(width int) api.Attachment {
	var encoded bytes.Buffer
	check(png.Encode(&encoded, image.NewGray(image.Rect(0, 0, width, 1))))
	data := make([]byte, 5*mebibyte)
	copy(data, encoded.Bytes())
	return api.Attachment{Name: "image.png", MediaType: "image/png", Data: data}
}
