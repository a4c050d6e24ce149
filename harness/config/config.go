// Package config describes the files that a harness reads from its home directory and its project.
// The operator writes them into a revision; outside Kubernetes they are written by hand.
package config

import (
	"errors"
	"time"
)

// Version is the format version of every file in this package. A file that names none has version 1.
const Version = 1

// HomeEnv is the environment variable that names the home directory. The default is ~/.oharness.
const HomeEnv = "OHARNESS_HOME"

// Files in the home directory. Each is optional.
const (
	SettingsFile = "config.json"
	PluginsFile  = "plugins.json"
	CloudFile    = "cloud.json"
)

// Settings is the content of [SettingsFile].
type Settings struct {
	Version int `json:"version,omitempty"`
	// Model is "provider/model", split at the first slash.
	Model string `json:"model,omitempty"`
	// FallbackModels are tried in order when a session's model is down, overloaded, rate limited or out of quota.
	FallbackModels []string `json:"fallbackModels,omitempty"`
	// Description says what the agent is for, to clients of other protocols. The agent card shows it to anyone.
	Description string `json:"description,omitempty"`
	// Instructions open the system prompt.
	Instructions string      `json:"instructions,omitempty"`
	Permissions  Permissions `json:"permissions,omitzero"`
	// Audit set to false turns off audit events and the permission trail in sessions. The default is true.
	Audit  *bool  `json:"audit,omitempty"`
	Limits Limits `json:"limits,omitzero"`
	// Budgets cap what all turns together take. A model call needs room in each.
	Budgets []Budget `json:"budgets,omitempty"`
	// SkillDirs are absolute paths of further directories that hold skill folders.
	SkillDirs []string `json:"skillDirs,omitempty"`
	Access    *Access  `json:"access,omitempty"`
	// Mounts are folders that the plugin files reads as mounts/NAME. Each is an absolute path.
	Mounts map[string]string `json:"mounts,omitempty"`
	// ToolContainers are command servers in which the plugin mcp can start a server, each as "unix:PATH".
	ToolContainers map[string]string `json:"toolContainers,omitempty"`
}

// Mode says what happens to a tool call that no rule matches.
type Mode string

// The permission modes.
const (
	// ModeDefault allows read-only and session-local tools, and asks about the rest.
	ModeDefault Mode = "default"
	// ModeAuto allows every tool.
	ModeAuto Mode = "auto"
	// ModePlan refuses all but read-only and session-local tools, whatever the allow rules say.
	ModePlan Mode = "plan"
)

// Permissions configures the gate that every tool call passes. A rule is "tool" or "tool(glob)", where "*" matches any
// run of characters. Deny beats ask, and ask beats allow, in every mode.
type Permissions struct {
	Mode  Mode     `json:"mode,omitempty"`
	Allow []string `json:"allow,omitempty"`
	Ask   []string `json:"ask,omitempty"`
	Deny  []string `json:"deny,omitempty"`
}

// Limits bounds a turn, its subagents included, and the life of a session. Zero selects the default.
type Limits struct {
	// MaxSteps is the number of model calls. The default is 50.
	MaxSteps int `json:"maxSteps,omitempty"`
	// MaxTokensPerTurn is the sum of input and output tokens over those calls. The default is 500,000.
	MaxTokensPerTurn int64 `json:"maxTokensPerTurn,omitempty"`
	// TurnTimeout includes the time spent waiting for a person, but for the approvals of a durable turn. The default
	// is 30 minutes.
	TurnTimeout Duration `json:"turnTimeout,omitempty"`
	// ApprovalTimeout is how long a durable turn waits for an approval, which then counts as denied. The default is 24
	// hours.
	ApprovalTimeout Duration `json:"approvalTimeout,omitempty"`
	// SessionTTL is how long a session may be idle before it is deleted. By default, sessions are kept.
	SessionTTL Duration `json:"sessionTTL,omitempty"`
}

// Duration is a [time.Duration] that is written as text, such as "30m".
type Duration time.Duration

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return errors.New(`a duration is a number with a unit, such as "90s" or "30m"`)
	}
	*d = Duration(parsed)
	return nil
}

// Cloud is the content of [CloudFile]: the address of a gateway and the login that belongs to it.
type Cloud struct {
	Version int    `json:"version,omitempty"`
	SiteURL string `json:"siteUrl,omitempty"`
	// Token is the access token. TokenFile instead names a file that holds it, and is read afresh for each request.
	Token     string `json:"token,omitempty"`
	TokenFile string `json:"tokenFile,omitempty"`
}
