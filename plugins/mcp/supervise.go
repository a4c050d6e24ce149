package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/schema"
)

const (
	// checkInterval is how often an idle server is asked for its tools. Not every server can announce a change.
	checkInterval = 20 * time.Second
	// minPause keeps a server that announces changes without end from taking all our time.
	minPause   = 200 * time.Millisecond
	minBackoff = time.Second
	maxBackoff = 30 * time.Second
	// maxListed ends a list of tools that has no end.
	maxListed = 10_000
)

// supervise keeps the catalog up to date with the server until ctx ends, starting with the outcome of a first refresh.
func (s *server) supervise(ctx context.Context, err error) {
	backoff := minBackoff
	for ctx.Err() == nil {
		if err != nil {
			s.awaitRetry(ctx, backoff)
			backoff = min(2*backoff, maxBackoff)
			err = s.refresh(ctx)
			continue
		}
		idle := s.sleep(ctx, checkInterval)
		if idle {
			backoff = minBackoff // Not sooner, or a command that exits after each start would run without pause.
		}
		if current := s.current.Load(); current != nil && current.ended.Load() {
			err = errConnectionEnded
			s.markUnavailable(err)
		} else if !idle || s.activeCalls.Load() == 0 {
			err = s.refresh(ctx)
		}
	}
}

// sleep reports whether the time passed without a reason to look at the server.
func (s *server) sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
	case <-s.wake:
		select {
		case <-time.After(minPause):
		case <-ctx.Done():
		}
	}
	return false
}

// awaitRetry returns after the backoff, or sooner when a call has reconnected.
func (s *server) awaitRetry(ctx context.Context, backoff time.Duration) {
	failed := s.current.Load()
	deadline := time.Now().Add(backoff)
	for ctx.Err() == nil {
		elapsed := s.sleep(ctx, time.Until(deadline))
		if elapsed {
			return
		}
		if current := s.current.Load(); current != nil && current != failed {
			return
		}
	}
}

// refresh connects if need be, and tells the catalog the server's tools or that it is unavailable.
func (s *server) refresh(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	listed, err := s.listTools(ctx)
	if err != nil {
		s.markUnavailable(err)
		return err
	}
	changed := s.catalog.setTools(s.name, s.allowedTools(listed))
	if changed {
		s.logTools(listed)
	}
	return nil
}

func (s *server) markUnavailable(err error) {
	if s.life.Err() == nil {
		s.catalog.setUnavailable(s.name, s.describeError(err))
	}
}

func (s *server) listTools(ctx context.Context) (map[string]*sdk.Tool, error) {
	if s.dialer.container != nil && s.current.Load() == nil {
		if _, err := s.connect(ctx, installTimeout); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := s.connect(ctx, connectTimeout)
	if err != nil {
		return nil, err
	}
	listed := map[string]*sdk.Tool{}
	count := 0
	for tool, err := range conn.session.Tools(ctx, nil) {
		count++
		switch {
		case errorCode(err) == jsonrpc.CodeMethodNotFound:
			return listed, nil // It has only prompts or resources.
		case err != nil:
			if ctx.Err() != nil && s.activeCalls.Load() == 0 {
				conn.callTimedOut.Store(true)
			}
			return nil, err
		case count > maxListed:
			return nil, fmt.Errorf("it lists more than the limit of %d tools", maxListed)
		}
		listed[tool.Name] = cmp.Or(listed[tool.Name], tool)
	}
	return listed, nil
}

// allowedTools is sorted by name. None is read-only: what a server says of its tools must not skip an approval.
func (s *server) allowedTools(listed map[string]*sdk.Tool) []plugin.Tool {
	var tools []plugin.Tool
	for name, tool := range listed {
		if !s.allowsTool(name) {
			continue
		}
		tools = append(tools, plugin.Tool{
			Name:        plugin.ToolName(s.name, name),
			Description: cmp.Or(tool.Description, tool.Title, name),
			InputSchema: schema.Relax([]byte(encodeJSON(tool.InputSchema))),
			Execute: func(ctx context.Context, call plugin.Call) (plugin.Result, error) {
				return s.call(ctx, name, call.Input)
			},
		})
	}
	slices.SortFunc(tools, func(a, b plugin.Tool) int { return cmp.Compare(a.Name, b.Name) })
	return tools
}

func (s *server) logTools(listed map[string]*sdk.Tool) {
	s.log.Info("the server is available", "tools", len(listed))
	for i, name := range s.Tools {
		if listed[name] == nil && name != "*" {
			s.log.Warn(`the server lacks a tool that is listed under "tools"`, "index", i)
		}
	}
}
