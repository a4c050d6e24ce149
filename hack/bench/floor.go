package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const chunks = 20

var pooled = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// chatEnd ends a reply in the format of Chat Completions.
var chatEnd = sse(`{"choices":[{"delta":{},"finish_reason":"stop"}],`+
	`"usage":{"prompt_tokens":50,"completion_tokens":20}}`) + sse("[DONE]")

func sse(data string) string { return "data: " + data + "\n\n" }

// instantModel answers every request at once, in the format of Chat Completions or of Anthropic's Messages.
func instantModel(w http.ResponseWriter, r *http.Request) {
	first := ""
	chunk := sse(`{"choices":[{"index":0,"delta":{"content":"word "}}]}`)
	last := chatEnd
	if strings.HasSuffix(r.URL.Path, "/messages") {
		first = sse(`{"type":"content_block_start","content_block":{"type":"text"}}`)
		chunk = sse(`{"type":"content_block_delta","delta":{"text":"word "}}`)
		last = sse(`{"type":"message_delta","usage":{"input_tokens":50,"output_tokens":20}}`) +
			sse(`{"type":"message_stop"}`)
	}
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, first)
	for range chunks {
		_, _ = io.WriteString(w, chunk)
		_ = http.NewResponseController(w).Flush()
	}
	_, _ = io.WriteString(w, last)
}

// stream posts a body, and copies the reply.
func stream(ctx context.Context, url, body string, to io.Writer) {
	request := must(http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body)))
	request.Header.Set("Accept", "text/event-stream")
	response := must(pooled.Do(request))
	defer response.Body.Close()
	must(io.Copy(to, response.Body))
}

// bareTurn is the least that a stored turn can be: a synced write, a model call, and another synced write.
func bareTurn(ctx context.Context, modelURL string, journal *os.File, to io.Writer) {
	var reply bytes.Buffer
	must(journal.WriteString(prompt))
	check(journal.Sync())
	stream(ctx, modelURL, prompt, io.MultiWriter(&reply, to))
	must(journal.Write(reply.Bytes()))
	check(journal.Sync())
}

func openJournal(dir string) *os.File {
	return must(os.OpenFile(filepath.Join(dir, "journal"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
}

// flushing passes each piece on as it comes, as a streaming server must.
type flushing struct{ http.ResponseWriter }

func (w flushing) Write(piece []byte) (int, error) {
	n, _ := w.ResponseWriter.Write(piece)
	return n, http.NewResponseController(w.ResponseWriter).Flush()
}

// relay serves bare turns, in a process of its own as the harness is.
func relay(modelURL, dir string) {
	journal := openJournal(dir)
	listener := must(new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0"))
	slog.New(slog.NewJSONHandler(os.Stderr, nil)).Info("serving", "api", listener.Addr().String())
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		must(io.Copy(io.Discard, r.Body))
		bareTurn(r.Context(), modelURL, journal, flushing{w})
		_, _ = fmt.Fprint(w, completed)
	})
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: handler}
	check(server.Serve(listener))
}
