// Package mcpserver serves the agent as one MCP tool, over stateless Streamable HTTP.
package mcpserver

import (
	"bytes"
	"io"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
	"github.com/oharness/oharness-operator/harness/internal/service"
)

// codeRefused is the first of the codes that JSON-RPC leaves to servers.
const codeRefused = -32000

// Routes returns the route of an agent with that description, which may be empty.
func Routes(turns *service.Service, description string) []protocol.Route {
	server := sdk.NewServer(&sdk.Implementation{Name: "oharness", Version: "1.0.0"}, &sdk.ServerOptions{
		// The list of tools never changes, so a client has nothing to listen for.
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	sdk.AddTool(server, describeAsk(description), asker{turns}.ask)
	transport := sdk.NewStreamableHTTPHandler(
		func(*http.Request) *sdk.Server { return server },
		// The API's guard judges host names. The SDK would refuse what a proxy in the same pod passes on.
		&sdk.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true},
	)
	serve := func(w http.ResponseWriter, r *http.Request) {
		body, err := readBody(w, r)
		if err != nil {
			refuse(w, err)
			return
		}
		out := newReply(w, r)
		defer out.liftDeadline()
		request := r.WithContext(withReply(r.Context(), out))
		request.Body = io.NopCloser(bytes.NewReader(body))
		transport.ServeHTTP(out, request)
	}
	return []protocol.Route{{Pattern: "/mcp", Handler: http.HandlerFunc(serve), Refuse: refuse}}
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := protocol.ReadBody(w, r)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		return nil, api.CodeInvalidRequest.Errorf("batches are not served; send one message in each request")
	}
	return body, nil
}

// refuse answers with a JSON-RPC error. It has no id, since the message has not been parsed.
func refuse(w http.ResponseWriter, err error) {
	refusal, status := protocol.Refusal(w.Header(), err)
	failure := map[string]any{
		"code": codeRefused, "message": refusal.Message, "data": map[string]any{"code": refusal.Code},
	}
	protocol.WriteJSON(w, status, map[string]any{"jsonrpc": "2.0", "id": nil, "error": failure})
}
