package status

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/harness/report"
)

const (
	maxWarnings = 32
	// maxWarningName is in characters.
	maxWarningName = 200
	// warningsInMessage is how many the condition spells out.
	warningsInMessage = 3
)

// knownWarnings returns the first warnings whose reason we know, each once, with short and printable names.
func knownWarnings(reported []report.Warning) (warnings []report.Warning) {
	for _, warning := range reported {
		warning.Name = printableName(warning.Name)
		if warning.Message() != "" && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
		if len(warnings) == maxWarnings {
			break
		}
	}
	return warnings
}

func printableName(name string) string {
	characters := []rune(name)
	if len(characters) > maxWarningName {
		characters = append(characters[:maxWarningName-1], '…')
	}
	for i, c := range characters {
		if !unicode.IsPrint(c) {
			characters[i] = unicode.ReplacementChar
		}
	}
	return string(characters)
}

func (f Facts) warnings() (warnings []v1.Warning) {
	if f.Report == nil {
		return nil
	}
	for _, warning := range f.Report.Warnings {
		warnings = append(warnings, v1.Warning{Reason: string(warning.Reason), Message: warning.Message()})
	}
	warnings = append(warnings, f.keysWarnings()...)
	if f.Pod != nil {
		warnings = append(warnings, f.Pod.Warnings...)
	}
	return warnings[:min(len(warnings), maxWarnings)]
}

func (f Facts) degraded(found *problem.Problem) metav1.Condition {
	if f.Report == nil && f.serves() {
		return condition(v1.ConditionDegraded, metav1.ConditionUnknown, v1.ReasonReportUnavailable,
			"the pod gives no report: "+f.NoReport)
	}
	return Abnormal(v1.ConditionDegraded, found, found != nil)
}

// degradation returns what is wrong with a pod that serves all the same, or nil.
func (f Facts) degradation() *problem.Problem {
	if f.Report == nil {
		return nil
	}
	// The plugins' problem comes last, because it may end with a command.
	return joined(joined(summarize(f.warnings()), f.sandboxDegradation()), f.pluginProblem())
}

// joined returns one problem that tells of both, either of which may be nil.
func joined(first, second *problem.Problem) *problem.Problem {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	first.Message += ". Also, " + second.Message
	first.LogPod = second.LogPod
	return first
}

// summarize returns nil for no warnings.
func summarize(warnings []v1.Warning) *problem.Problem {
	if len(warnings) == 0 {
		return nil
	}
	var messages []string
	for _, warning := range warnings[:min(len(warnings), warningsInMessage)] {
		messages = append(messages, warning.Message)
	}
	if len(warnings) > warningsInMessage {
		messages = append(messages, "status.warnings lists more")
	}
	return problem.Waiting(warnings[0].Reason, "%s", strings.Join(messages, ". Also, "))
}

func (f Facts) pluginProblem() *problem.Problem {
	if p, ok := failedPlugin(f.Report, false); ok {
		found := f.pluginFailure(p)
		found.Reason = v1.ReasonOptionalPluginFailed
		return found
	}
	if f.Report.ProjectSetsPlugins {
		return problem.Waiting(v1.ReasonProjectSetsPlugins,
			"the project's files try to set plugins, which is ignored; move them to a RuntimePluginSet")
	}
	return nil
}
