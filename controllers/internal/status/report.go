package status

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/controllers/internal/rollout"
	"github.com/oharness/oharness-operator/harness/report"
)

// maxPlugins is above what eight full sets and the defaults give.
const maxPlugins = 300

var versionForm = regexp.MustCompile(`^[A-Za-z0-9.+_-]{1,64}$`)

// ParseReport reads what a pod says of itself. A pod is untrusted, so only ids, versions, short names and words that
// we know come through. Anything but a report of that revision is an error, which quotes none of it.
func ParseReport(data []byte, number int64) (*report.Report, error) {
	var parsed report.Report
	err := json.Unmarshal(data, &parsed)
	switch {
	case err != nil:
		return nil, errors.New("the reply is not a report")
	case parsed.Revision != number:
		return nil, errors.New("the reply is of another revision")
	case len(parsed.Plugins) > maxPlugins:
		return nil, fmt.Errorf("the reply lists more than %d plugins", maxPlugins)
	}
	seen := map[string]bool{}
	plugins := []report.Plugin{}
	for _, p := range parsed.Plugins {
		if seen[p.ID] || len(validation.IsQualifiedName(v1.PluginConditionPrefix+p.ID)) > 0 {
			continue
		}
		seen[p.ID] = true
		clean := report.Plugin{ID: p.ID, Required: p.Required, Version: versionForm.FindString(p.Version)}
		clean.State = allowListed(p.State, report.StateFailed,
			report.StateActive, report.StateDisabled, report.StateStopped)
		if clean.State == report.StateFailed {
			clean.Phase = allowListed(p.Phase, "",
				report.PhaseResolve, report.PhaseConfig, report.PhaseSetup, report.PhaseStart, report.PhaseRun,
				report.PhaseDispose)
			clean.Reason = allowListed(p.Reason, report.ReasonStopped,
				report.ReasonNotFound, report.ReasonIncompatibleAPI, report.ReasonConfigInvalid, report.ReasonConflict,
				report.ReasonSetupFailed, report.ReasonStartFailed, report.ReasonExited, report.ReasonNotExecutable,
				report.ReasonUnresponsive, report.ReasonProtocolError)
		}
		plugins = append(plugins, clean)
	}
	parsed.Plugins = plugins
	parsed.Warnings = knownWarnings(parsed.Warnings)
	parsed.Models = knownModels(parsed.Models)
	return &parsed, nil
}

// allowListed returns word if it is among words, and else the fallback.
func allowListed[T comparable](word, fallback T, words ...T) T {
	if slices.Contains(words, word) {
		return word
	}
	return fallback
}

// pluginFailureMessage says why a plugin failed and what to do about it.
func pluginFailureMessage(p report.Plugin, source revision.Source) string {
	if p.Reason == report.ReasonConfigInvalid && source.Problem != nil {
		return source.Problem.Message
	}
	where := cmp.Or(source.Where, "a Secret named by configSecretRef")
	text := "was stopped"
	switch p.Reason {
	case report.ReasonNotFound:
		text = "is not in the image; mend its id or module in the RuntimePluginSet, or set an image that has it"
	case report.ReasonIncompatibleAPI:
		text = "does not speak plugin API version 1; use a build of it that does"
	case report.ReasonConfigInvalid:
		text = "rejected the config in " + where + "; mend the field that the log names"
		if source.Where == "" {
			text = "needs a config; give it one in " + where
		}
	case report.ReasonConflict:
		text = "registers a name that is taken; disable it or the plugin that has the name"
	case report.ReasonSetupFailed:
		text = "failed its setup; check what it needs, and its config in " + where
	case report.ReasonStartFailed:
		text = "failed to start; check what it needs, and its config in " + where
	case report.ReasonExited:
		text = "has exited; mend the cause, and restart the Harness"
	case report.ReasonNotExecutable:
		text = "has a module that cannot be executed; " +
			"check its mode, its architecture and its interpreter in the image"
	case report.ReasonUnresponsive:
		text = "has a module that does not answer; check that it speaks the protocol and flushes its output"
	case report.ReasonProtocolError:
		text = "has a module that prints something other than the protocol, or a line over the limit; " +
			"have it log to standard error"
	case report.ReasonStopped:
	}
	return fmt.Sprintf("plugin %q %s", p.ID, text)
}

func failedPlugin(r *report.Report, required bool) (report.Plugin, bool) {
	i := slices.IndexFunc(r.Plugins, func(p report.Plugin) bool {
		return p.State == report.StateFailed && p.Required == required
	})
	if i < 0 {
		return report.Plugin{}, false
	}
	return r.Plugins[i], true
}

func isTransient(reason report.Reason) bool {
	return reason == report.ReasonSetupFailed || reason == report.ReasonStartFailed ||
		reason == report.ReasonExited || reason == report.ReasonUnresponsive
}

// faultIn explains the report of a failed check or start. It returns nil if the report does not.
func faultIn(r *report.Report, sources map[string]revision.Source) *rollout.Fault {
	if r == nil {
		return nil
	}
	if p, ok := failedPlugin(r, true); ok {
		return fault(isTransient(p.Reason), string(p.Reason), "%s", pluginFailureMessage(p, sources[p.ID]))
	}
	switch r.Failure {
	case report.FailureUnpricedModel:
		return permanentFault(v1.ReasonUnpricedModel, "a budget in usd needs a price for spec.model and for each of "+
			"spec.fallbackModels; give one in the models of the provider's config")
	case report.FailureUnknownModel, report.FailureUnknownFallback:
		field := "spec.model"
		if r.Failure == report.FailureUnknownFallback {
			field = "one of spec.fallbackModels"
		}
		const text = "no active plugin provides %s; mend it, or list its provider's plugin in a RuntimePluginSet"
		if p, ok := failedPlugin(r, false); ok { // It may be the provider.
			return fault(isTransient(p.Reason), v1.ReasonUnknownModel, text+" (%s)",
				field, pluginFailureMessage(p, sources[p.ID]))
		}
		return permanentFault(v1.ReasonUnknownModel, text, field)
	case report.FailureSettings:
		return permanentFault(v1.ReasonSettingsInvalid, "the harness rejected its settings; mend what the log names")
	case report.FailureProject:
		return permanentFault(v1.ReasonProjectInvalid,
			"a file of the project is wrong; mend the one that the log names in the project's ConfigMap")
	case report.FailureDataLocked:
		return transientFault(v1.ReasonDataLocked, "another process is using the data volume; stop it")
	case report.FailureStorage:
		return transientFault(v1.ReasonStorageFailed,
			"the data volume cannot be used; check that it is writable and has space, and look in the log for damage")
	default:
		return nil
	}
}

func fault(transient bool, reason, format string, args ...any) *rollout.Fault {
	return &rollout.Fault{Problem: *problem.Stalling(reason, format, args...), Transient: transient}
}

func transientFault(reason, format string, args ...any) *rollout.Fault {
	return fault(true, reason, format, args...)
}

func permanentFault(reason, format string, args ...any) *rollout.Fault {
	return fault(false, reason, format, args...)
}
