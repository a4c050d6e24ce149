package testbed

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
)

// Model is the provider of a running plugin.
type Model struct {
	plugin.ModelProvider
	// Streamed joins the deltas of all calls.
	Streamed plugin.Delta
}

// StartModel starts a plugin that has a model provider.
func StartModel(p plugin.Plugin, config string) *Model {
	running := plugintest.Start(ginkgo.GinkgoT(), p, config, plugin.Environment{})
	return &Model{ModelProvider: running.ModelProviders[0]}
}

// Call makes one model call.
func (m *Model) Call(ctx context.Context, request plugin.ModelRequest) (plugin.Reply, error) {
	return m.Stream(ctx, request, func(delta plugin.Delta) {
		m.Streamed.Text += delta.Text
		m.Streamed.Reasoning += delta.Reasoning
	})
}

// Prompt returns a session's first request, with a tool "t" for each schema.
func Prompt(text string, schemas ...string) plugin.ModelRequest {
	request := plugin.ModelRequest{Model: "m", SessionID: "ses"}
	request.Messages = []plugin.Message{{Role: plugin.RoleUser, Text: text}}
	for _, schema := range schemas {
		request.Tools = append(request.Tools, plugin.ToolSpec{Name: "t", InputSchema: json.RawMessage(schema)})
	}
	return request
}

// FullRequest returns a session's first request, with a credential, a system prompt and a tool "a".
func FullRequest() plugin.ModelRequest {
	request := Prompt("Hi")
	request.Credential = Marker
	request.System = "Be brief."
	request.Tools = []plugin.ToolSpec{{Name: "a", Description: "A", InputSchema: json.RawMessage(`{"type":"object"}`)}}
	return request
}

// NextRequest returns the request that follows a reply, as the engine would make it.
func NextRequest(request plugin.ModelRequest, reply plugin.Reply) plugin.ModelRequest {
	answer := plugin.Message{Role: plugin.RoleAssistant, Text: reply.Text, Native: reply.Native}
	var results []plugin.ToolResult
	for _, call := range reply.Calls {
		call.ID = cmp.Or(call.ID, "made-up")
		call.Input = json.RawMessage(cmp.Or(string(call.Input), "{}"))
		answer.Calls = append(answer.Calls, call)
		results = append(results, plugin.ToolResult{CallID: call.ID, Text: "done"})
	}
	next := plugin.Message{Role: plugin.RoleUser, Text: "Go on"}
	if results != nil {
		next = plugin.Message{Role: plugin.RoleTool, Results: results}
	}
	request.Messages = append(slices.Clone(request.Messages), answer, next)
	return request
}

// EventStream returns a handler that streams one server-sent event for each piece of data.
func EventStream(data ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "data: "+strings.Join(data, "\n\ndata: ")+"\n\n")
	}
}

// RequestRecorder keeps the last request that its handler was given.
type RequestRecorder struct {
	Handler http.Handler

	URI, Body string
	Header    http.Header
}

func (r *RequestRecorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // Half a body fails the spec that looks at it.
	r.URI = request.RequestURI
	r.Body = string(body)
	r.Header = request.Header
	request.Body = io.NopCloser(bytes.NewReader(body))
	r.Handler.ServeHTTP(w, request)
}
