// Package report describes what a harness says of itself: at /status while it runs, and in its termination message
// when it could not start. A report holds names and fixed words only, never text that a plugin wrote.
package report

import (
	"encoding/json"
	"slices"
)

// Version is the format version of a [Report]. Later versions only add fields and words.
const Version = 1

// Report is the state of one harness process.
type Report struct {
	Version int `json:"version"`
	// Revision is the number that the process was started with, or zero outside Kubernetes.
	Revision int64 `json:"revision"`
	// Failure is why the harness did not start. It is empty when it did.
	Failure Failure  `json:"failure,omitempty"`
	Plugins []Plugin `json:"plugins"`
	// Omitted counts the plugins that did not fit into a termination message.
	Omitted int `json:"omitted,omitempty"`
	// ProjectSetsPlugins says that the project's files tried to add or configure plugins, which was ignored.
	ProjectSetsPlugins bool `json:"projectSetsPlugins,omitempty"`
	// Warnings are the faults in spite of which the harness serves, the gravest first. A termination message has none.
	Warnings []Warning `json:"warnings,omitempty"`
	// Models has the configured model and then its fallbacks. A check lists those whose providers it could set up.
	Models []Model `json:"models,omitempty"`
}

// Plugin is the state of one plugin.
type Plugin struct {
	ID       string `json:"id"`
	Version  string `json:"version,omitempty"`
	Required bool   `json:"required"`
	State    State  `json:"state"`
	// Phase and Reason say where and why the plugin failed.
	Phase  Phase  `json:"phase,omitempty"`
	Reason Reason `json:"reason,omitempty"`
}

// State is where a plugin stands.
type State string

// The states of a plugin.
const (
	StateActive   State = "active"
	StateDisabled State = "disabled"
	StateFailed   State = "failed"
	// StateStopped is a plugin that has no fault and does not run: the harness closed, a required plugin failed, or
	// the config was only checked.
	StateStopped State = "stopped"
)

// Phase is a step in the life of a plugin.
type Phase string

// The phases, in order.
const (
	PhaseResolve Phase = "resolve"
	PhaseConfig  Phase = "config"
	PhaseSetup   Phase = "setup"
	PhaseStart   Phase = "start"
	PhaseRun     Phase = "run"
	PhaseDispose Phase = "dispose"
)

// Reason is why a plugin failed.
type Reason string

// The reasons for which a plugin fails.
const (
	ReasonNotFound        Reason = "NotFound"
	ReasonIncompatibleAPI Reason = "IncompatibleAPI"
	ReasonConfigInvalid   Reason = "ConfigInvalid"
	ReasonConflict        Reason = "Conflict"
	ReasonSetupFailed     Reason = "SetupFailed"
	ReasonStartFailed     Reason = "StartFailed"
	ReasonExited          Reason = "Exited"
	// These are why a module could not be loaded, beside ReasonNotFound, ReasonIncompatibleAPI and ReasonExited.
	ReasonNotExecutable Reason = "NotExecutable"
	ReasonUnresponsive  Reason = "Unresponsive"
	ReasonProtocolError Reason = "ProtocolError"
	// ReasonStopped goes with [PhaseDispose]: the plugin was stopped, and its cleanup failed or took too long.
	ReasonStopped Reason = "Stopped"
)

// Failure is why a harness did not start.
type Failure string

// The reasons for which a harness does not start.
const (
	// FailurePlugin means that a required plugin failed; its entry says why.
	FailurePlugin Failure = "PluginFailed"
	// FailureUnknownModel means that no active plugin provides the configured model.
	FailureUnknownModel Failure = "UnknownModel"
	// FailureUnknownFallback means that no active plugin provides one of the fallback models.
	FailureUnknownFallback Failure = "UnknownFallback"
	// FailureUnpricedModel means that a budget is in dollars, and the model or a fallback has no price.
	FailureUnpricedModel Failure = "UnpricedModel"
	// FailureModelRefused means that all config parses, but a provider has said a definite no to a key or a model. Only
	// a check fails so.
	FailureModelRefused Failure = "ModelRefused"
	// FailureSettings means that a flag, a file of the home directory or a permission rule is wrong.
	FailureSettings Failure = "SettingsInvalid"
	// FailureProject means that a file of the project is wrong.
	FailureProject Failure = "ProjectInvalid"
	// FailureDataLocked means that another harness uses the data directory.
	FailureDataLocked Failure = "DataLocked"
	// FailureStorage means that the data directory or the session database cannot be used.
	FailureStorage Failure = "StorageFailed"
)

// maxTerminationMessage leaves room for injected sidecars: the kubelet shares 12 KiB among a pod's containers.
const maxTerminationMessage = 2048

// TerminationMessage encodes the report as valid JSON of at most 2 KiB. Failed plugins come first, the required ones
// ahead of the others, and those that do not fit are counted in Omitted. Refused models come first too.
func (r Report) TerminationMessage() []byte {
	r.Warnings = nil
	r.Models = slices.Clone(r.Models)
	slices.SortStableFunc(r.Models, func(a, b Model) int { return b.urgency() - a.urgency() })
	r.Plugins = append([]Plugin{}, r.Plugins...)
	slices.SortStableFunc(r.Plugins, func(a, b Plugin) int { return b.urgency() - a.urgency() })
	for {
		message, _ := json.Marshal(r) // Strings, numbers and booleans always encode.
		switch {
		case len(message) <= maxTerminationMessage || len(r.Plugins)+len(r.Models) == 0:
			return message
		case len(r.Plugins) > 0:
			r.Plugins = r.Plugins[:len(r.Plugins)-1]
			r.Omitted++
		default:
			r.Models = r.Models[:len(r.Models)-1]
		}
	}
}

func (p Plugin) urgency() int {
	switch {
	case p.State != StateFailed:
		return 0
	case !p.Required:
		return 1
	default:
		return 2
	}
}
