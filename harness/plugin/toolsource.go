package plugin

import (
	"log/slog"
	"slices"
	"sync"
)

// ToolSource gives the tools of a plugin whose servers come and go. The host asks before each turn and for each status
// report, so a source answers at once from what it already knows. It returns the same set until something changes, and
// never changes a set that it has returned.
//
// In a module, the set is read once, at the end of the setup.
type ToolSource func() *ToolSet

// ToolSet is what a [ToolSource] offers now, and what it cannot. Each name of a missing part makes the harness degraded
// and is shown in its status, so it must be a plain name: no address, no config value and no error text.
type ToolSet struct {
	// Tools are offered to the model. One that is malformed, or whose name is taken, is left out.
	Tools []Tool
	// UnavailableServers names the servers that cannot be used at present.
	UnavailableServers []string
	// LeftOutTools names the tools that a server has and that cannot be offered.
	LeftOutTools []string
}

// validated returns a source that moves malformed tools to LeftOutTools. It checks each set once.
func (source ToolSource) validated(log *slog.Logger) ToolSource {
	var mu sync.Mutex
	var lastOffered *ToolSet
	valid := &ToolSet{}
	return func() *ToolSet {
		mu.Lock()
		defer mu.Unlock()
		if current := source(); current != lastOffered {
			lastOffered = current
			valid = current.validated(log)
		}
		return valid
	}
}

func (s *ToolSet) validated(log *slog.Logger) *ToolSet {
	if s == nil {
		return &ToolSet{}
	}
	valid := &ToolSet{UnavailableServers: s.UnavailableServers, LeftOutTools: slices.Clone(s.LeftOutTools)}
	for _, tool := range s.Tools {
		if err := tool.validate(); err != nil {
			log.Warn("a tool is left out", "tool", tool.Name, "problem", err.Error())
			valid.LeftOutTools = append(valid.LeftOutTools, tool.Name)
			continue
		}
		valid.Tools = append(valid.Tools, tool)
	}
	return valid
}

// CurrentTools returns Tools, followed by those that the ToolSources offer now.
func (c Contributions) CurrentTools() []Tool {
	tools := slices.Clone(c.Tools)
	for _, source := range c.ToolSources {
		tools = append(tools, source().Tools...)
	}
	return tools
}
