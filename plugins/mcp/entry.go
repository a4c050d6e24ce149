package mcp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// entry is the config of one server, in the spellings of the common clients.
type entry struct {
	Command     words             `json:"command"`
	Args        []scalar          `json:"args"`
	Env         map[string]scalar `json:"env"`
	Environment map[string]scalar `json:"environment"`
	EnvFile     string            `json:"envFile"`
	Cwd         string            `json:"cwd"`
	Container   string            `json:"container"`

	URL         string            `json:"url"`
	HTTPURL     string            `json:"httpUrl"`
	ServerURL   string            `json:"serverUrl"`
	BaseURL     string            `json:"baseUrl"`
	Headers     map[string]scalar `json:"headers"`
	HTTPHeaders map[string]scalar `json:"http_headers"`
	RequestInit struct {
		Headers map[string]scalar `json:"headers"`
	} `json:"requestInit"`

	// A command or an address decides the transport. These only say which kind of HTTP to try first.
	Type          string `json:"type"`
	Transport     string `json:"transport"`
	TransportType string `json:"transportType"`

	Disabled       bool   `json:"disabled"`
	Enabled        *bool  `json:"enabled"`
	IsActive       *bool  `json:"isActive"`
	Required       bool   `json:"required"`
	SandboxEnabled bool   `json:"sandboxEnabled"`
	CallTimeout    string `json:"callTimeout"`

	// A tool must be on every allowlist that is given, and on no denylist.
	Tools              []string `json:"tools"`
	IncludeTools       []string `json:"includeTools"`
	AllowedTools       []string `json:"allowedTools"`
	EnabledTools       []string `json:"enabledTools"`
	SnakeEnabledTools  []string `json:"enabled_tools"`
	ExcludeTools       []string `json:"excludeTools"`
	DisabledTools      []string `json:"disabledTools"`
	SnakeDisabledTools []string `json:"disabled_tools"`

	// Approvals are the gate's.
	AutoApprove ignored `json:"autoApprove"`
	AlwaysAllow ignored `json:"alwaysAllow"`
	Trust       ignored `json:"trust"`
	// Clients agree on no unit for a timeout.
	Timeout        ignored `json:"timeout"`
	InitTimeout    ignored `json:"initTimeout"`
	StartupSeconds ignored `json:"startup_timeout_sec"`
	ToolSeconds    ignored `json:"tool_timeout_sec"`
	// A server that needs a login refuses the connection, and is then named as unavailable.
	Auth             ignored `json:"auth"`
	OAuth            ignored `json:"oauth"`
	AuthProviderType ignored `json:"authProviderType"`
	TargetAudience   ignored `json:"targetAudience"`
	TargetAccount    ignored `json:"targetServiceAccount"`
	HeadersHelper    ignored `json:"headersHelper"`
	// These serve a client's own interface.
	Label       ignored `json:"name"`
	Title       ignored `json:"title"`
	Description ignored `json:"description"`
	Comment     ignored `json:"comment"`
	Remark      ignored `json:"_comment"`
	Note        ignored `json:"note"`
	Icon        ignored `json:"icon"`
	Version     ignored `json:"version"`
	Gallery     ignored `json:"gallery"`
	Source      ignored `json:"source"`
	Settings    ignored `json:"settings"`
	Dev         ignored `json:"dev"`
	Sandbox     ignored `json:"sandbox"`
	WatchPaths  ignored `json:"watchPaths"`
	AlwaysLoad  ignored `json:"alwaysLoad"`

	name string
	// path is where the config has it.
	path string
}

func (e *entry) isDisabled() bool {
	return e.Disabled || e.Enabled != nil && !*e.Enabled || e.IsActive != nil && !*e.IsActive
}

func (e *entry) address() string { return cmp.Or(e.URL, e.HTTPURL, e.ServerURL, e.BaseURL) }

func (e *entry) prefersSSE() bool {
	return strings.EqualFold(cmp.Or(e.Type, e.Transport, e.TransportType), "sse")
}

// commandLine returns the program with its arguments, or nothing.
func (e *entry) commandLine() []string {
	if len(e.Command) == 0 || e.Command[0] == "" {
		return nil
	}
	var line []string
	for _, word := range slices.Concat(e.Command, e.Args) {
		line = append(line, string(word))
	}
	return line
}

// callTimeout is zero if the field is malformed.
func (e *entry) callTimeout() time.Duration {
	timeout, _ := time.ParseDuration(cmp.Or(e.CallTimeout, "2m"))
	return timeout
}

func (e *entry) allowsTool(name string) bool {
	isOn := func(list []string) bool { return slices.Contains(list, name) || slices.Contains(list, "*") }
	for _, allowed := range [][]string{e.Tools, e.IncludeTools, e.AllowedTools, e.EnabledTools, e.SnakeEnabledTools} {
		if allowed != nil && !isOn(allowed) {
			return false
		}
	}
	return !isOn(slices.Concat(e.ExcludeTools, e.DisabledTools, e.SnakeDisabledTools))
}

// scalar is text that may also be written as a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if isNumberOrBoolean := strings.ContainsRune("-0123456789tf", rune(data[0])); isNumberOrBoolean {
		*s = scalar(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

// words is a list that may also be written as its only word.
type words []scalar

func (w *words) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]scalar)(w))
	}
	*w = make(words, 1)
	return json.Unmarshal(data, &(*w)[0])
}
