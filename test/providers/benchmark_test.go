package providers_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/test/fakemodel"
	. "github.com/oharness/oharness-operator/test/testbed"
)

// BenchmarkLongConversation sends 900 messages, in a session that has sent them before and in a new one.
func BenchmarkLongConversation(b *testing.B) {
	request := Prompt("Hi")
	for i := range 300 {
		id := fmt.Sprint("call_", i)
		call := plugin.ToolCall{ID: id, Name: "read", Input: json.RawMessage(`{"path":"notes.md"}`)}
		result := plugin.ToolResult{CallID: id, Text: strings.Repeat("A line of a file.\n", 100)}
		request.Messages = append(request.Messages,
			plugin.Message{Role: plugin.RoleAssistant, Calls: []plugin.ToolCall{call}},
			plugin.Message{Role: plugin.RoleTool, Results: []plugin.ToolResult{result}},
			plugin.Message{Role: plugin.RoleUser, Text: "Go on"})
	}
	for _, format := range formats {
		provider := startRepeating(b, format, "Hi")
		b.Run(format.name+"/known", func(b *testing.B) {
			for b.Loop() {
				mustStream(b, provider, request)
			}
		})
		b.Run(format.name+"/new", func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				request.SessionID = fmt.Sprint("ses_", i)
				mustStream(b, provider, request)
			}
		})
	}
}

// BenchmarkLongReply reads a stream of 1,000 deltas.
func BenchmarkLongReply(b *testing.B) {
	for _, format := range formats {
		provider := startRepeating(b, format, strings.Repeat("word ", 1000))
		b.Run(format.name, func(b *testing.B) {
			for b.Loop() {
				mustStream(b, provider, Prompt("Hi"))
			}
		})
	}
}

// startRepeating returns a provider whose server repeats the fake model's reply to text, and so has little work.
func startRepeating(b *testing.B, format wireFormat, text string) plugin.ModelProvider {
	first := httptest.NewRecorder()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if first.Body.Len() == 0 {
			new(fakemodel.Server).ServeHTTP(first, r)
		}
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = w.Write(first.Body.Bytes())
	}))
	b.Cleanup(server.Close)
	config := fmt.Sprintf(`{"baseURL": %q%s}`, server.URL, format.config)
	provider := plugintest.Start(b, format.plugin(), config, plugin.Environment{}).ModelProviders[0]
	mustStream(b, provider, Prompt(text))
	return provider
}

func mustStream(b *testing.B, provider plugin.ModelProvider, request plugin.ModelRequest) {
	if _, err := provider.Stream(b.Context(), request, func(plugin.Delta) {}); err != nil {
		b.Fatal(err)
	}
}
