package status

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/report"
)

// said returns the plugins as the serving process reports them or, with none, as the failed one did.
func (f Facts) said() []report.Plugin {
	switch {
	case f.Report != nil:
		return f.Report.Plugins
	case f.Pod != nil && f.Pod.LastWords != nil:
		return f.Pod.LastWords.Plugins
	default:
		return nil
	}
}

func (f Facts) pluginStatus() (plugins []v1.PluginStatus, summary string) {
	var active, enabled int
	for _, p := range f.said() {
		plugins = append(plugins, v1.PluginStatus{
			ID: p.ID, Version: p.Version, Required: p.Required, State: string(p.State), Phase: string(p.Phase), Reason: string(p.Reason),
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

// pluginConditions never calls a plugin active on the word of the spec.
func (f Facts) pluginConditions() (conditions []metav1.Condition) {
	reported := map[string]bool{}
	for _, p := range f.said() {
		reported[p.ID] = true
		kind := v1.PluginConditionPrefix + p.ID
		switch {
		case p.State == report.StateActive && f.serves():
			conditions = append(conditions, condition(kind, metav1.ConditionTrue, v1.ReasonActive, ""))
		case p.State == report.StateDisabled:
			conditions = append(conditions, condition(kind, metav1.ConditionFalse, v1.ReasonDisabled, "its entry has enabled: false"))
		case p.State == report.StateFailed:
			conditions = append(conditions, condition(kind, metav1.ConditionFalse, string(p.Reason), f.explain(p)))
		default:
			conditions = append(conditions, condition(kind, metav1.ConditionFalse, v1.ReasonStopped, "the harness is not running"))
		}
	}
	for _, listed := range f.Listed {
		if !reported[listed.ID] {
			conditions = append(conditions, condition(v1.PluginConditionPrefix+listed.ID, metav1.ConditionUnknown,
				v1.ReasonReportUnavailable, "the pod has not reported on it"))
		}
	}
	return conditions
}

func (f Facts) explain(p report.Plugin) string {
	return explainPlugin(p, f.Rendered.Sources[p.ID]) + ". See: kubectl logs " + f.Pod.Name
}
