package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// measureMCP gives both clients sessions that exist, so that they do the same work.
func measureMCP(ctx context.Context, dir string) {
	compareTurns(ctx, dir, "MCP call over streamed POST", askByMCP, postStreamed)
}

func askByMCP(ctx context.Context, turnsURL, _ string) {
	expect(callAsk(ctx, turnsURL), `"text":"word word`)
}

func callAsk(ctx context.Context, turnsURL string) string {
	const format = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "ask", "arguments": ` +
		`{"prompt": "Say something about the weather, in about twenty words.", "session": %q}}}`
	address, session, _ := strings.Cut(strings.TrimSuffix(turnsURL, "/turns"), "/v1/sessions/")
	body := strings.NewReader(fmt.Sprintf(format, session))
	request := must(http.NewRequestWithContext(ctx, http.MethodPost, address+"/mcp", body))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response := must(pooled.Do(request))
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}
