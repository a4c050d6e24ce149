// Package module runs a plugin in a process of its own. [Serve] is the whole main function of such a program, and
// [Load] is the host's side. They speak JSON-RPC over standard input and output, as
// docs/reference/module-protocol.md describes.
//
// Modules are experimental: the protocol may gain a new version.
package module

import (
	"encoding/json"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/oharness/oharness-operator/harness/plugin"
)

const protocolVersion = 1

// The host's requests and notifications.
const (
	methodInitialize = "initialize"
	methodConfigure  = "configure"
	methodSetup      = "setup"
	methodStart      = "start"
	methodStop       = "stop"
	methodDispose    = "dispose"
	methodSubject    = "tool.subject"
	methodExecute    = "tool.execute"
	methodStream     = "model.stream"
	methodCredential = "auth.credential" //nolint:gosec // It is a method's name.
	methodSpan       = "trace.span"
	methodAudit      = "audit.event"
	methodPrompt     = "prompt.section"
	methodPageRead   = "page.read"
	methodPageAct    = "page.act"
	methodLink       = "connection.link"
	methodWait       = "connection.wait"
	hookPrefix       = "hook."
)

// The module's requests and notifications. Each names the host's request that it belongs to. Either side sends cancel.
const (
	methodDelta   = "model.delta"
	methodOutput  = "tool.output"
	methodLoad    = "credential.load"
	methodSave    = "credential.save"
	methodConnect = "connect"
	methodCancel  = "cancel"
)

// The hooks.
const (
	hookSessionStart  = "sessionStart"
	hookTurnStart     = "turnStart"
	hookBeforeTool    = "beforeTool"
	hookAfterTool     = "afterTool"
	hookTurnEnd       = "turnEnd"
	hookQuestionOpen  = "questionOpen"
	hookSessionDelete = "sessionDelete"
	hookSkillLoad     = "skillLoad"
)

func knownHooks() []string {
	return []string{
		hookSessionStart, hookTurnStart, hookBeforeTool, hookAfterTool, hookTurnEnd,
		hookQuestionOpen, hookSessionDelete, hookSkillLoad,
	}
}

type none = struct{}

type versionParams struct {
	ProtocolVersion int `json:"protocolVersion"`
}

type identity struct {
	versionParams
	ID         string `json:"id"`
	Version    string `json:"version"`
	APIVersion int    `json:"apiVersion"`
}

type configuration struct {
	Config json.RawMessage `json:"config,omitempty"`
}

type environment struct {
	HomeDir    string `json:"homeDir"`
	DataDir    string `json:"dataDir"`
	ProjectDir string `json:"projectDir"`
	Optional   bool   `json:"optional"`
	PublicURL  string `json:"publicUrl,omitempty"`
	// Hooks are those that the host knows; it refuses any other. A host that sends none knows those up to turnEnd.
	Hooks []string `json:"hooks,omitempty"`
}

// manifest is what a setup registered. Requests name a contribution by its index in its list.
type manifest struct {
	Tools          []toolEntry            `json:"tools,omitempty"`
	Skills         []plugin.Skill         `json:"skills,omitempty"`
	ModelProviders []plugin.ModelProvider `json:"modelProviders,omitempty"`
	AuthProviders  []string               `json:"authProviders,omitempty"`
	Hooks          [][]string             `json:"hooks,omitempty"`
	AuditSinks     int                    `json:"auditSinks,omitempty"`
	SpanSinks      int                    `json:"spanSinks,omitempty"`
	PromptSources  int                    `json:"promptSources,omitempty"`
	Pages          []pageEntry            `json:"pages,omitempty"`
}

type toolEntry struct {
	plugin.Tool
	HasSubject bool `json:"hasSubject,omitempty"`
}

type pageEntry struct {
	plugin.Page
	HasActions bool `json:"hasActions,omitempty"`
}

// indexed is the params of a request to one contribution.
type indexed[T any] struct {
	Index int `json:"index"`
	Value T   `json:"value"`
	// Caller is absent from work that is done for nobody, and from an older host's requests.
	Caller plugin.Caller `json:"caller,omitzero"`
}

// requestScoped is the params of a message that belongs to a request of the host.
type requestScoped[T any] struct {
	Request uint64 `json:"request"`
	Value   T      `json:"value"`
}

type cancellation struct {
	ID jsonrpc2.ID `json:"id"`
}

type modelRequest struct {
	plugin.ModelRequest
	Key string `json:"credential"`
}

// modelReply has a call's input as text, since a model may write broken JSON.
type modelReply struct {
	Text   string            `json:"text"`
	Calls  []modelCall       `json:"calls,omitempty"`
	Native json.RawMessage   `json:"native,omitempty"`
	Stop   plugin.StopReason `json:"stop,omitempty"`
	Usage  plugin.Usage      `json:"usage"`
}

type modelCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}
