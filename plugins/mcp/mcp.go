// Package mcp is the plugin mcp, which offers the tools of MCP servers over stdio and streamable HTTP.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/schema"
)

const (
	version = "1.0.0"
	// maxTools leaves room for other plugins' below the 128 that OpenAI takes.
	maxTools = 100
	// maxListed ends a list of tools that has no end.
	maxListed = 10_000
)

// Plugin returns mcp. Its setup fails unless it can list the tools of every server.
func Plugin() plugin.Plugin {
	return plugin.Connector("mcp", version, func(_ context.Context, env plugin.Environment, c config) (plugin.ConnectorClient, error) {
		var all servers
		for _, name := range slices.Sorted(maps.Keys(c.Servers)) {
			all = append(all, newServer(name, c.Servers[name], env.Logger.With("server", name)))
		}
		return all, nil
	})
}

type servers []*server

func (all servers) Tools(ctx context.Context) ([]plugin.Tool, error) {
	lists, errs := make([][]plugin.Tool, len(all)), make([]error, len(all))
	var listing sync.WaitGroup
	for i, s := range all {
		listing.Go(func() {
			if lists[i], errs[i] = s.tools(ctx); errs[i] != nil {
				s.log.ErrorContext(ctx, "the server's tools cannot be listed", "cause", s.explain(errs[i]))
			}
		})
	}
	listing.Wait()
	tools := slices.Concat(lists...)
	if len(tools) > maxTools {
		all[0].log.ErrorContext(ctx, `the servers have too many tools; list those to offer under "tools"`, "tools", len(tools), "limit", maxTools)
		errs = append(errs, errors.New("too many tools"))
	}
	return tools, errors.Join(errs...)
}

func (all servers) Close(context.Context) error {
	var closing sync.WaitGroup
	for _, s := range all {
		closing.Go(s.close)
	}
	closing.Wait()
	return nil
}

func (s *server) tools(ctx context.Context) (tools []plugin.Tool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	session, err := s.live(ctx)
	if err != nil {
		return nil, err
	}
	seen, listed := map[string]bool{}, 0
	for tool, err := range session.Tools(ctx, nil) {
		if listed++; err != nil || listed > maxListed {
			return nil, cmp.Or(err, fmt.Errorf("it lists more than the limit of %d tools", maxListed))
		}
		if seen[tool.Name] || !s.allows(tool.Name) {
			continue
		}
		seen[tool.Name] = true
		input, _ := json.Marshal(tool.InputSchema) // It came as JSON.
		if compiled, err := schema.Compile(input); err != nil || !compiled.IsPlainObject() {
			s.log.WarnContext(ctx, "a tool is left out, because model providers would refuse its schema", "tool", tool.Name)
			continue
		}
		tools = append(tools, plugin.Tool{
			Name: plugin.ToolName(s.name, tool.Name), Description: cmp.Or(tool.Description, tool.Title, tool.Name), InputSchema: input,
			Execute: func(ctx context.Context, call plugin.Call) (plugin.Result, error) {
				return s.call(ctx, tool.Name, call.Input)
			},
		})
	}
	for i, name := range s.Tools {
		if !seen[name] && name != "*" {
			s.log.WarnContext(ctx, `the server lacks a tool that is listed under "tools"`, "index", i)
		}
	}
	return tools, nil
}

// call sends a call once. When its answer is lost, it is the next call that reconnects.
func (s *server) call(ctx context.Context, tool string, input json.RawMessage) (plugin.Result, error) {
	session, err := s.live(ctx)
	if err != nil {
		return plugin.Result{}, fmt.Errorf("server %s cannot be reached, and nothing was sent: %s", s.name, s.explain(err))
	}
	ctx, cancel := context.WithTimeout(ctx, s.callTimeout)
	defer cancel()
	result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: input})
	if errors.Is(err, context.DeadlineExceeded) {
		s.timedOut.Store(session)
	} else if err == nil {
		s.timedOut.CompareAndSwap(session, nil)
	}
	switch {
	case answered(err):
		return plugin.Result{}, errors.New(s.explain(err))
	case err != nil:
		return plugin.Result{}, fmt.Errorf("outcome unknown: %s. The call was not repeated; check before you do", s.explain(err))
	case result.IsError:
		return plugin.Result{}, errors.New(s.redact(textOf(result)))
	}
	return plugin.Result{Text: s.redact(textOf(result))}, nil
}

func textOf(result *sdk.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		text := "[content that is not text was left out]"
		switch content := content.(type) {
		case *sdk.TextContent:
			text = content.Text
		case *sdk.ResourceLink:
			text = content.URI
		case *sdk.EmbeddedResource:
			if content.Resource != nil {
				text = cmp.Or(content.Resource.Text, text)
			}
		}
		parts = append(parts, text)
	}
	if parts == nil && result.StructuredContent != nil {
		structured, _ := json.Marshal(result.StructuredContent) // It came as JSON.
		return string(structured)
	}
	return strings.Join(parts, "\n")
}
