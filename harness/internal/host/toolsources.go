package host

import (
	"fmt"
	"maps"
	"sync/atomic"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

// toolSource is a plugin's source of tools, with the handles of the set that it last gave.
type toolSource struct {
	owner *instance
	read  plugin.ToolSource
	last  atomic.Pointer[toolSet]
}

type toolSet struct {
	*plugin.ToolSet
	handles []*Tool
}

// current asks the plugin. A source that panics offers nothing.
func (s *toolSource) current() *toolSet {
	offered, err := withRecover(s.owner.log, func() (*plugin.ToolSet, error) { return s.read(), nil })
	if err != nil {
		return &toolSet{ToolSet: &plugin.ToolSet{UnavailableServers: []string{s.owner.id}}}
	}
	if last := s.last.Load(); last != nil && last.ToolSet == offered {
		return last
	}
	set := &toolSet{ToolSet: offered}
	for _, tool := range offered.Tools {
		set.handles = append(set.handles, &Tool{spec: tool, owner: s.owner, schema: compileOnce(tool)})
	}
	s.last.Store(set)
	return set
}

// currentTools returns the registered tools with those of the sources, and a warning for each part that is missing.
// A source never takes a name from a registered tool, or from an earlier source.
func (t *table) currentTools() (map[string]*Tool, []report.Warning) {
	tools := maps.Clone(t.tools)
	var warnings []report.Warning
	warn := func(reason report.WarningReason, names ...string) {
		for _, name := range names {
			warnings = append(warnings, report.Warning{Reason: reason, Name: name})
		}
	}
	for _, in := range t.owners {
		for _, source := range in.toolSources {
			set := source.current()
			warn(report.WarningServerUnavailable, set.UnavailableServers...)
			warn(report.WarningToolLeftOut, set.LeftOutTools...)
			for _, tool := range set.handles {
				if _, taken := tools[tool.spec.Name]; taken {
					warn(report.WarningToolLeftOut, tool.spec.Name)
				} else {
					tools[tool.spec.Name] = tool
				}
			}
		}
	}
	return tools, warnings
}

// checkToolNames fails when a plugin that is being added has a tool, registered or from a source, whose name is in use.
func (t *table) checkToolNames(in *instance) error {
	taken, _ := t.currentTools()
	var names []string
	for _, tool := range in.contributions.Tools {
		names = append(names, tool.Name)
	}
	for _, source := range in.toolSources {
		for _, tool := range source.current().Tools {
			names = append(names, tool.Name)
		}
	}
	for _, name := range names {
		if _, clash := taken[name]; clash {
			return fmt.Errorf("there already is a tool %q", name)
		}
	}
	return nil
}

// Warnings names the servers and the tools that the plugins cannot offer at present.
func (r *Registry) Warnings() []report.Warning {
	_, warnings := r.table.Load().currentTools()
	return warnings
}
