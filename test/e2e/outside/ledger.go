package main

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ledger is an MCP server whose tools have a side effect: they count how often each name was given to them.
type ledger struct {
	mu     sync.Mutex
	counts map[string]int
}

type ledgerEntry struct {
	Name string `json:"name"`
}

// tools serves two that do the same, so that a Harness can allow one and ask about the other.
func (l *ledger) tools() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "ledger"}, nil)
	for _, name := range []string{"record", "sign"} {
		mcp.AddTool(server, &mcp.Tool{Name: name, Description: "Counts a name."}, l.record)
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func (l *ledger) record(
	_ context.Context, _ *mcp.CallToolRequest, entry ledgerEntry,
) (*mcp.CallToolResult, any, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts[entry.Name]++
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "recorded " + entry.Name}}}, nil, nil
}

func (l *ledger) serveCounts(w http.ResponseWriter, _ *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = json.NewEncoder(w).Encode(l.counts)
}
