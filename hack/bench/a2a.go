package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/oharness/oharness-operator/harness/config"
)

// measureA2A compares a streamed task with a streamed turn of the session API, and long replies with each other.
func measureA2A(ctx context.Context, dir string) {
	model := httptest.NewServer(http.HandlerFunc(instantModel))
	defer model.Close()
	h := startHarness(ctx, filepath.Join(dir, "a2a"), model.URL, config.Settings{Model: "openai/instant"})
	defer h.Kill()
	var turns, tasks []time.Duration
	for range 1000 {
		urls := h.sessions(ctx, 2)
		contextID := path.Base(path.Dir(urls[1]))
		turns = append(turns, timed(func() { turn(ctx, urls[0]) }))
		tasks = append(tasks, timed(func() { streamTask(ctx, h, contextID, io.Discard) }))
	}
	printRatio("A streamed A2A task over a turn, median", median(tasks), median(turns))
	measureA2AChunks(ctx, dir)
}

// streamTask also copies the reply as it comes.
func streamTask(ctx context.Context, h harness, contextID string, to io.Writer) (size int) {
	const format = `{"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage", "params": {"message":
		{"messageId": %q, "contextId": %q, "role": "ROLE_USER", "parts": [%s]}}}`
	var reply strings.Builder
	body := fmt.Sprintf(format, rand.Text(), contextID, prompt)
	stream(ctx, h.API+"/a2a?A2A-Version=1.0", body, io.MultiWriter(&reply, to))
	expect(reply.String(), "TASK_STATE_COMPLETED")
	return reply.Len()
}

// lockstepModel writes a chunk only when the client has had the last, so that the harness cannot join them.
type lockstepModel struct {
	chunks   atomic.Int64
	received chan struct{}
}

func (m *lockstepModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	for range m.chunks.Load() {
		_, _ = flushing{w}.Write([]byte(sse(`{"choices":[{"index":0,"delta":{"content":"word~"}}]}`)))
		select {
		case <-m.received:
		case <-r.Context().Done():
			return
		}
	}
	_, _ = io.WriteString(w, chatEnd)
}

// Write takes what the client receives.
func (m *lockstepModel) Write(piece []byte) (int, error) {
	if strings.Contains(string(piece), "~") {
		select {
		case m.received <- struct{}{}:
		default:
		}
	}
	return len(piece), nil
}

// measureA2AChunks gives ratios of 10 if the cost is in step with the chunks, and of 100 if with their square.
func measureA2AChunks(ctx context.Context, dir string) {
	model := &lockstepModel{received: make(chan struct{}, 1)}
	listener := httptest.NewServer(model)
	defer listener.Close()
	h := startHarness(ctx, filepath.Join(dir, "a2a-chunks"), listener.URL, config.Settings{Model: "openai/instant"})
	defer h.Kill()
	const few, many = 1000, 10_000
	costs := map[int64][]time.Duration{}
	sizes := map[int64]int{}
	for range 5 {
		for _, count := range []int64{few, many} {
			model.chunks.Store(count)
			before := cpu(h.Process.Pid)
			sizes[count] = streamTask(ctx, h, "", model)
			costs[count] = append(costs[count], cpu(h.Process.Pid)-before)
		}
	}
	printRatio("A2A, CPU of 10,000 chunks over 1,000", median(costs[many]), median(costs[few]))
	printFigure("A2A, bytes of 10,000 chunks over 1,000", "%.2fx", float64(sizes[many])/float64(sizes[few]))
}
