package mcp

import (
	"bytes"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// maxTools leaves room for other plugins' below the 128 that OpenAI takes.
const maxTools = 100

// catalog is what is known of all servers.
type catalog struct {
	log *slog.Logger

	mu sync.Mutex
	// tools keeps those of a server that has gone down, so that the prompt, and the provider's cache of it, stay whole.
	tools map[string][]plugin.Tool
	// unavailable maps a server's name to the cause, which is empty before the first attempt has ended.
	unavailable map[string]string
	// set is nil after a change.
	set *plugin.ToolSet
}

func newCatalog(entries []*entry, log *slog.Logger) *catalog {
	c := &catalog{log: log, tools: map[string][]plugin.Tool{}, unavailable: map[string]string{}}
	for _, e := range entries {
		c.unavailable[e.name] = ""
	}
	return c
}

// setTools marks a server as available with these tools, and reports whether that is a change.
func (c *catalog) setTools(server string, tools []plugin.Tool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, wasUnavailable := c.unavailable[server]
	if !wasUnavailable && slices.EqualFunc(c.tools[server], tools, isSameTool) {
		return false
	}
	delete(c.unavailable, server)
	c.tools[server] = tools
	c.set = nil
	return true
}

func isSameTool(a, b plugin.Tool) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.InputSchema, b.InputSchema)
}

// setUnavailable logs the cause, unless it is the same as last time.
func (c *catalog) setUnavailable(server, cause string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	lastCause, wasUnavailable := c.unavailable[server]
	if cause != lastCause {
		c.log.Error("the server is unavailable", "server", server, "cause", cause)
	}
	c.unavailable[server] = cause
	if !wasUnavailable {
		c.set = nil
	}
}

// toolSet is the plugin's [plugin.ToolSource]. Over the limit, the servers take turns, so that none crowds out another.
func (c *catalog) toolSet() *plugin.ToolSet {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.set != nil {
		return c.set
	}
	all := interleave(c.tools)
	offered := min(len(all), maxTools)
	c.set = &plugin.ToolSet{Tools: all[:offered], UnavailableServers: slices.Sorted(maps.Keys(c.unavailable))}
	for _, tool := range all[offered:] {
		c.set.LeftOutTools = append(c.set.LeftOutTools, tool.Name)
	}
	if len(all) > maxTools {
		c.log.Warn(`the servers have too many tools; list those to offer under "tools"`,
			"tools", len(all), "limit", maxTools)
	}
	return c.set
}

// interleave returns the first tool of each server, then the second of each, and so on.
func interleave(byServer map[string][]plugin.Tool) []plugin.Tool {
	var rounds [][]plugin.Tool
	for _, server := range slices.Sorted(maps.Keys(byServer)) {
		for i, tool := range byServer[server] {
			if i == len(rounds) {
				rounds = append(rounds, nil)
			}
			rounds[i] = append(rounds[i], tool)
		}
	}
	return slices.Concat(rounds...)
}
