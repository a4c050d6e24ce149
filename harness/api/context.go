package api

import (
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

// Context is what an agent has to work with.
type Context struct {
	Model        string          `json:"model"`
	Instructions string          `json:"instructions"`
	Mode         config.Mode     `json:"mode"`
	Plugins      []report.Plugin `json:"plugins"`
	Bundles      []Bundle        `json:"bundles"`
	Tools        []Tool          `json:"tools"`
	Skills       []Skill         `json:"skills"`
	// Warnings are the faults in spite of which the agent serves.
	Warnings []Warning `json:"warnings,omitempty"`
	// FallbackModels are tried in order when Model cannot serve.
	FallbackModels []string `json:"fallbackModels,omitempty"`
	// Models says how Model and its fallbacks stand. It is empty if the harness does not check them.
	Models []report.Model `json:"models,omitempty"`
}

// Warning is a [report.Warning] with its message.
type Warning struct {
	Reason  report.WarningReason `json:"reason"`
	Message string               `json:"message"`
	// Name is what the warning is about, such as a tool that is left out.
	Name string `json:"name,omitempty"`
}

// Bundle is a folder of skills and instructions. Nothing in it is executed.
type Bundle struct {
	Name        string `json:"name"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	// Source is "user" or "project".
	Source string `json:"source"`
}

// Tool describes a tool.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Plugin is empty for a tool of the engine or of an embedding program.
	Plugin       string `json:"plugin,omitempty"`
	ReadOnly     bool   `json:"readOnly"`
	SessionLocal bool   `json:"sessionLocal"`
	// Permission is "allow", "ask" or "deny": the gate's answer to a call that no rule with a glob matches. Rule is the
	// rule that gives it, and is empty when the mode does.
	Permission string `json:"permission,omitempty"`
	Rule       string `json:"rule,omitempty"`
	// Exceptions says that a rule with a glob may give some calls another answer.
	Exceptions bool `json:"exceptions,omitempty"`
}

// Skill describes a skill.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Source is "user", "project", "configured", "bundle", or "runtime" for a plugin's.
	Source string `json:"source"`
	Plugin string `json:"plugin,omitempty"`
}

// Model is a model that a session may choose.
type Model struct {
	// ID is "provider/model".
	ID            string `json:"id"`
	ContextWindow int    `json:"contextWindow"`
	// Default marks the harness's own.
	Default bool `json:"default,omitempty"`
}

// Page is a plugin's page. A list of pages leaves out the view.
type Page struct {
	ID     string           `json:"id"`
	Title  string           `json:"title"`
	Plugin string           `json:"plugin"`
	View   *plugin.PageView `json:"view,omitempty"`
}

// PageAction submits a form of a page.
type PageAction struct {
	Action string            `json:"action"`
	Values map[string]string `json:"values,omitempty"`
}
