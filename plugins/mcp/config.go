package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/document"
)

// ignored is a field that another client has, and that has no effect here. Each is listed, since any other field is
// refused: a mistyped "tools" would offer every tool.
type ignored = json.RawMessage

// serverBlock maps the names of servers to their entries, which are decoded one by one so that a fault can be named.
type serverBlock map[string]json.RawMessage

// config is the MCP file, or the MCP part of the settings, of any common client.
type config struct {
	MCPServers     serverBlock `json:"mcpServers"`
	SnakeCase      serverBlock `json:"mcp_servers"`
	Servers        serverBlock `json:"servers"`
	DottedServers  serverBlock `json:"mcp.servers"`
	ContextServers serverBlock `json:"context_servers"`
	Inputs         []input     `json:"inputs"`
	DottedInputs   []input     `json:"mcp.inputs"`
	MCP            struct {
		Servers  serverBlock `json:"servers"`
		Inputs   []input     `json:"inputs"`
		Allowed  []string    `json:"allowed"`
		Excluded []string    `json:"excluded"`
	} `json:"mcp"`

	Schema           ignored `json:"$schema"`
	Comment          ignored `json:"$comment"`
	Remark           ignored `json:"_comment"`
	GlobalShortcut   ignored `json:"globalShortcut"`
	Preferences      ignored `json:"preferences"`
	BuiltInNode      ignored `json:"isUsingBuiltInNodeForMcp"`
	Sandbox          ignored `json:"sandbox"`
	Theme            ignored `json:"theme"`
	SelectedAuthType ignored `json:"selectedAuthType"`
	General          ignored `json:"general"`
	UI               ignored `json:"ui"`
	IDE              ignored `json:"ide"`

	// enabled is sorted by name.
	enabled []*entry
}

// input is a value for which VS Code asks its user. Here it has its default, or no value.
type input struct {
	ID      string  `json:"id"`
	Default *scalar `json:"default"`

	Type        ignored `json:"type"`
	Description ignored `json:"description"`
	Password    ignored `json:"password"`
	Options     ignored `json:"options"`
	Command     ignored `json:"command"`
	Args        ignored `json:"args"`
}

// parseConfig reads a config as strictly as [plugin.Define] does, and also checks it against the tool containers.
func parseConfig(raw json.RawMessage, containers map[string]string) (c config, err error) {
	if len(raw) > 0 {
		if fault := document.Decode(raw, &c); fault != nil {
			return c, &plugin.FieldError{Field: fault.Field, Problem: fault.Problem}
		}
	}
	if err := c.decodeEntries(); err != nil {
		return c, err
	}
	return c, c.checkContainers(containers)
}

// decodeEntries fills in enabled. It refuses a mistake, but not an entry that merely cannot work here.
func (c *config) decodeEntries() error {
	blocks := map[string]serverBlock{
		"mcpServers": c.MCPServers, "mcp_servers": c.SnakeCase, "servers": c.Servers,
		"context_servers": c.ContextServers, "mcp.servers": c.MCP.Servers, `"mcp.servers"`: c.DottedServers,
	}
	maps.DeleteFunc(blocks, func(_ string, block serverBlock) bool { return block == nil })
	if len(blocks) == 0 {
		return &plugin.FieldError{Field: "mcpServers", Problem: "is missing"}
	}
	entries := map[string]*entry{}
	for _, key := range slices.Sorted(maps.Keys(blocks)) {
		for _, name := range slices.Sorted(maps.Keys(blocks[key])) {
			path := key + "." + name
			decoded, err := decodeEntry(path, blocks[key][name])
			switch {
			case err != nil:
				return err
			case decoded.isDisabled() || !c.allowsServer(name):
				continue
			case entries[name] != nil:
				return &plugin.FieldError{Field: path, Problem: "is defined twice"}
			}
			decoded.name, decoded.path = name, path
			entries[name] = decoded
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		c.enabled = append(c.enabled, entries[name])
	}
	return nil
}

func decodeEntry(path string, raw json.RawMessage) (*entry, error) {
	var decoded *entry
	fault := document.Decode(raw, &decoded)
	switch {
	case fault != nil:
		return nil, &plugin.FieldError{Field: path + "." + fault.Field, Problem: fault.Problem}
	case decoded == nil || decoded.isDisabled():
		return &entry{Disabled: true}, nil
	case len(decoded.commandLine()) > 0 && decoded.address() != "":
		return nil, &plugin.FieldError{Field: path, Problem: "needs either a command or a url"}
	case decoded.Container != "" && len(decoded.commandLine()) == 0:
		return nil, &plugin.FieldError{Field: path, Problem: "needs a command to run in its container"}
	case decoded.callTimeout() <= 0:
		return nil, &plugin.FieldError{Field: path, Problem: `needs a callTimeout such as "30s"`}
	}
	return decoded, nil
}

// checkContainers refuses an entry whose container is not among these.
func (c *config) checkContainers(containers map[string]string) error {
	for _, e := range c.enabled {
		if _, exists := containers[e.Container]; exists || e.Container == "" {
			continue
		}
		known := cmp.Or(strings.Join(slices.Sorted(maps.Keys(containers)), ", "), "none")
		problem := fmt.Sprintf("is %.63q, which is not in toolContainers (%s)", e.Container, known)
		return &plugin.FieldError{Field: e.path + ".container", Problem: problem}
	}
	return nil
}

func (c *config) allowsServer(name string) bool {
	return (c.MCP.Allowed == nil || slices.Contains(c.MCP.Allowed, name)) && !slices.Contains(c.MCP.Excluded, name)
}

// inputDefaults replaces each reference to an input that has a default.
func (c *config) inputDefaults() *strings.Replacer {
	var pairs []string
	for _, in := range slices.Concat(c.Inputs, c.DottedInputs, c.MCP.Inputs) {
		if in.Default != nil {
			pairs = append(pairs, "${input:"+in.ID+"}", string(*in.Default))
		}
	}
	return strings.NewReplacer(pairs...)
}
