package mcp

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
)

const maxServers = 32

type config struct {
	Servers map[string]*serverConfig `json:"mcpServers"`
}

type serverConfig struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	Cwd     string            `json:"cwd"`

	// Clients have three names for the address.
	URL       string            `json:"url"`
	HTTPURL   string            `json:"httpUrl"`
	ServerURL string            `json:"serverUrl"`
	Headers   map[string]string `json:"headers"`

	Type     string `json:"type"`
	Disabled bool   `json:"disabled"`
	// Tools is the allowlist. Nil, or "*", is all.
	Tools       []string `json:"tools"`
	CallTimeout string   `json:"callTimeout"`

	// These are other clients' own, and have no effect: approvals are the gate's, and "timeout" has no agreed unit. Any
	// other field is refused, or a mistyped "tools" would offer every tool.
	AutoApprove   json.RawMessage `json:"autoApprove"`
	AlwaysAllow   json.RawMessage `json:"alwaysAllow"`
	Trust         json.RawMessage `json:"trust"`
	Timeout       json.RawMessage `json:"timeout"`
	Description   json.RawMessage `json:"description"`
	TransportType string          `json:"transportType"`

	callTimeout time.Duration
}

func (c *config) Validate() error {
	if len(c.Servers) == 0 || len(c.Servers) > maxServers {
		return &plugin.FieldError{Field: "mcpServers", Problem: "must have 1 to 32 servers"}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Servers)) {
		if server := c.Servers[name]; server == nil || server.Disabled {
			delete(c.Servers, name)
		} else if problem := server.settle(); problem != "" {
			return &plugin.FieldError{Field: "mcpServers." + name, Problem: problem}
		}
	}
	return nil
}

// settle fills in what follows from the fields, and returns what is wrong with them.
func (s *serverConfig) settle() (problem string) {
	s.URL = cmp.Or(s.URL, s.HTTPURL, s.ServerURL)
	address, badURL := url.Parse(s.URL)
	timeout, badTimeout := time.ParseDuration(cmp.Or(s.CallTimeout, "2m"))
	switch s.callTimeout = timeout; {
	case (s.Command == "") == (s.URL == ""):
		return "needs either a command or a url"
	case s.Type == "sse" || s.TransportType == "sse":
		return "uses the old SSE transport; give the server's streamable HTTP address"
	case s.URL != "" && (badURL != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return "needs an http or https url"
	case badTimeout != nil || timeout <= 0:
		return `needs a callTimeout such as "30s"`
	}
	return ""
}

func (s *serverConfig) allows(tool string) bool {
	return s.Tools == nil || slices.Contains(s.Tools, "*") || slices.Contains(s.Tools, tool)
}
