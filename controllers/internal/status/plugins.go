package status

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/problem"
	"github.com/oharness/oharness-operator/harness/report"
)

// reportedPlugins returns the plugins as the serving process reports them or, with none, as the failed one did.
func (f Facts) reportedPlugins() []report.Plugin {
	switch {
	case f.Report != nil:
		return f.Report.Plugins
	case f.Pod != nil && f.Pod.ExitReport != nil:
		return f.Pod.ExitReport.Plugins
	default:
		return nil
	}
}

func (f Facts) pluginStatus() (plugins []v1.PluginStatus, summary string) {
	var active, enabled int
	for _, p := range f.reportedPlugins() {
		plugins = append(plugins, v1.PluginStatus{
			ID: p.ID, Version: p.Version, Required: p.Required, State: string(p.State), Phase: string(p.Phase),
			Reason: string(p.Reason),
		})
		if p.State == report.StateActive {
			active++
		}
		if p.State != report.StateDisabled {
			enabled++
		}
	}
	if plugins == nil {
		return nil, ""
	}
	return plugins, fmt.Sprintf("%d/%d", active, enabled)
}

// pluginConditions calls a plugin active only if the pod reports it so; one that is merely listed is Unknown.
func (f Facts) pluginConditions() (conditions []metav1.Condition) {
	reported := map[string]bool{}
	for _, p := range f.reportedPlugins() {
		reported[p.ID] = true
		conditions = append(conditions, f.pluginCondition(p))
	}
	for _, listed := range f.Listed {
		if !reported[listed.ID] {
			conditions = append(conditions, condition(v1.PluginConditionPrefix+listed.ID, metav1.ConditionUnknown,
				v1.ReasonReportUnavailable, "the pod has not reported on it"))
		}
	}
	return conditions
}

func (f Facts) pluginCondition(p report.Plugin) metav1.Condition {
	kind := v1.PluginConditionPrefix + p.ID
	switch {
	case p.State == report.StateActive && f.serves():
		return condition(kind, metav1.ConditionTrue, v1.ReasonActive, "")
	case p.State == report.StateDisabled:
		return condition(kind, metav1.ConditionFalse, v1.ReasonDisabled, "its entry has enabled: false")
	case p.State == report.StateFailed:
		return condition(kind, metav1.ConditionFalse, string(p.Reason), f.pluginFailure(p).Message)
	default:
		return condition(kind, metav1.ConditionFalse, v1.ReasonStopped, "the harness is not running")
	}
}

// pluginFailure says why a plugin of the pod has failed, and points to the pod's log.
func (f Facts) pluginFailure(p report.Plugin) *problem.Problem {
	found := problem.Waiting(string(p.Reason), "%s.", pluginFailureMessage(p, f.Rendered.Sources[p.ID]))
	pointToPod(found, f.Pod.Name)
	return found
}
