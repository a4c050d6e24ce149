package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/config"
)

// tooMuch is a size past every limit.
const tooMuch = 100_000_000

// flood is a text that is written without being held in memory.
type flood struct {
	head string
	// piece is repeated for about size bytes.
	piece string
	size  int
	tail  string
}

func (f flood) writeTo(w io.Writer) {
	_, err := io.WriteString(w, f.head)
	const blockSize = 50_000
	block := []byte(strings.Repeat(f.piece, max(1, blockSize/len(f.piece))))
	for sent := 0; sent < f.size && err == nil; sent += len(block) {
		_, err = w.Write(block)
	}
	_, _ = io.WriteString(w, f.tail)
}

// floodIn fills the one * in a text with that many letters.
func floodIn(text string, size int) flood {
	head, tail, _ := strings.Cut(text, "*")
	return flood{head, "a", size, tail}
}

// emptyObjects fills the one * in a text with about that many bytes of a list's items.
func emptyObjects(text string, size int) flood {
	head, tail, _ := strings.Cut(text, "*")
	return flood{head, "{},", size, "{}" + tail}
}

func (f flood) String() string {
	var text strings.Builder
	f.writeTo(&text)
	return text.String()
}

// measureRefusals gives each input a new harness.
func measureRefusals(ctx context.Context, dir string) {
	measureRefusedReplies(ctx, dir)
	measureRefusedRequests(ctx, dir)
	measureRefusedResults(ctx, dir)
}

// refusal is a harness, and what it must say to an input.
type refusal struct {
	name, wanted string
	model        string
	plugins      []config.PluginEntry
	// prepare, if set, lays out more of the home.
	prepare func(home string)
}

// measure hands send the URL of a session's turns. That session must take another turn after the refusal.
func (r refusal) measure(ctx context.Context, dir string, send func(h harness, turnsURL string) string) {
	home := must(os.MkdirTemp(dir, "refusal"))
	settings := config.Settings{Model: r.model, Permissions: config.Permissions{Mode: config.ModeAuto}}
	plugins := config.Plugins{RuntimePlugins: append(r.plugins, config.PluginEntry{ID: "demo-model"})}
	write(filepath.Join(home, config.SettingsFile), must(json.Marshal(settings)))
	write(filepath.Join(home, config.PluginsFile), must(json.Marshal(plugins)))
	if r.prepare != nil {
		r.prepare(home)
	}
	h := serveHome(ctx, builtHarness, home)
	defer h.Kill()
	url := h.sessions(ctx, 1)[0]
	if reply := send(h, url); !strings.Contains(reply, r.wanted) {
		log.Panicf("%s: the reply lacks %q, and ends in %s", r.name, r.wanted, reply[max(0, len(reply)-2000):])
	}
	printPeak(r.name, memory(h.Process.Pid, "VmHWM"), memoryTargetMiB)
	session := path.Base(path.Dir(url))
	must((&client.Client{URL: h.API, HTTP: pooled}).UpdateSession(ctx, session,
		api.SessionSettings{Model: new("demo/scripted")}))
	turn(ctx, url)
}

// measureTurn measures a refusal that comes in the course of a turn.
func (r refusal) measureTurn(ctx context.Context, dir, text string) {
	r.measure(ctx, dir, func(_ harness, url string) string {
		var reply strings.Builder
		stream(ctx, url, textBody(text), &reply)
		return reply.String()
	})
}

func measureRefusedRequests(ctx context.Context, dir string) {
	const (
		turns, chat = "", "/openai/v1/chat/completions"
		// nearly is within the limit of a body, so that only its content is refused.
		nearly = 16_700_000

		text        = `{"text": "*"}`
		attached    = `{"text": "See", "attachments": [{"name": "a.png", "data": "*"}]}`
		message     = `{"messages": [{"role": "user", "content": "*"}]}`
		chatParts   = `{"messages": [{"role": "user", "content": [*]}]}`
		chatPicture = `{"messages": [{"role": "user", "content": ` +
			`[{"type": "image_url", "image_url": {"url": "data:image/png;base64,*"}}]}]}`
	)
	for _, c := range []struct {
		name, path string
		body       flood
		wanted     string
	}{
		{"A turn of 100 MB", turns, floodIn(attached, tooMuch), "too_large"},
		{"A turn with a text of 16 MB", turns, floodIn(text, nearly), "too_large"},
		{"A turn with a file of 12 MB", turns, floodIn(attached, nearly), "too_large"},
		{"A turn with 5 million files", turns, emptyObjects(`{"attachments": [*]}`, nearly), "too_large"},
		{"A turn with 300,000 files", turns, emptyObjects(`{"text": "See", "attachments": [*]}`, 900_000), "too_large"},
		{"A turn nested 100,000 deep", turns, flood{`{"text":`, "[", 100_000, ""}, "invalid_request"},
		{"A chat of 100 MB", chat, floodIn(chatPicture, tooMuch), "too_large"},
		{"A chat with a text of 16 MB", chat, floodIn(message, nearly), "too_large"},
		{"A chat with an image of 12 MB", chat, floodIn(chatPicture, nearly), "too_large"},
		{"A chat of 300,000 messages", chat, emptyObjects(`{"messages": [*]}`, 900_000), "too_large"},
		{"A chat of 300,000 parts", chat, emptyObjects(chatParts, 900_000), "too_large"},
		{"An A2A request of 100 MB", "/a2a?A2A-Version=1.0", floodIn(text, tooMuch), "at most"},
		{"An MCP request of 100 MB", "/mcp", floodIn(text, tooMuch), "at most"},
	} {
		body := c.body.String()
		for _, chunked := range []bool{false, true} {
			r := refusal{name: c.name, wanted: c.wanted, model: "demo/scripted"}
			if chunked {
				r.name += ", chunked"
			}
			r.measure(ctx, dir, func(h harness, url string) string {
				if c.path != turns {
					url = h.API + c.path
				}
				return postRefused(ctx, url, body, chunked)
			})
		}
	}
}

// postRefused sends a chunked body without its length.
func postRefused(ctx context.Context, url, body string, chunked bool) string {
	request := must(http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	if chunked {
		request.ContentLength = -1
	}
	response := must(pooled.Do(request))
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}
