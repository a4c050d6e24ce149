package modelopenai_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins/modelopenai"
)

func TestModelOpenAI(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "model-openai")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	DeferCleanup(server.Close)
	return server.URL
}

// events returns a server that always streams these events.
func events(data ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "data: "+strings.Join(data, "\n\ndata: ")+"\n\n")
	}
}

// model is the plugin's provider.
type model struct {
	plugin.ModelProvider
	streamed plugin.Delta
}

func modelAt(baseURL string) *model {
	config := fmt.Sprintf(`{"baseURL": %q}`, baseURL)
	running := plugintest.Start(GinkgoT(), modelopenai.Plugin(), config, plugin.Environment{})
	return &model{ModelProvider: running.ModelProviders[0]}
}

func (m *model) call(ctx context.Context, request plugin.ModelRequest) (plugin.Reply, error) {
	return m.Stream(ctx, request, func(delta plugin.Delta) {
		m.streamed.Text += delta.Text
		m.streamed.Reasoning += delta.Reasoning
	})
}

// prompt returns a request with a tool "t" for each schema.
func prompt(text string, schemas ...string) plugin.ModelRequest {
	request := plugin.ModelRequest{Model: "m", SessionID: "ses"}
	request.Messages = []plugin.Message{{Role: plugin.RoleUser, Text: text}}
	for _, schema := range schemas {
		request.Tools = append(request.Tools, plugin.ToolSpec{Name: "t", InputSchema: json.RawMessage(schema)})
	}
	return request
}

// after returns the request that follows a reply with at most one call.
func after(request plugin.ModelRequest, reply plugin.Reply) plugin.ModelRequest {
	next := plugin.Message{Role: plugin.RoleUser, Text: "Go on"}
	for _, call := range reply.Calls {
		next = plugin.Message{Role: plugin.RoleTool, Results: []plugin.ToolResult{{CallID: call.ID, Text: "done"}}}
	}
	answer := plugin.Message{Role: plugin.RoleAssistant, Text: reply.Text, Calls: reply.Calls, Native: reply.Native}
	request.Messages = append(request.Messages, answer, next)
	return request
}
