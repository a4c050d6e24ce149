package kubectlharness

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/client"
)

func (a *app) statusCommand() *cobra.Command {
	const short = "Show a Harness's conditions, plugins and rollout, and explain a failure"
	return a.commandWithName("status NAME", short, a.status)
}

func (a *app) status(ctx context.Context, name string) error {
	if a.url != "" {
		c, err := a.connect(ctx, name)
		if err != nil {
			return err
		}
		return a.showPlugins(ctx, c)
	}
	k, err := a.kube()
	if err != nil {
		return err
	}
	h, err := k.harness(ctx, name)
	if err == nil {
		a.showStatus(ctx, k, h)
	}
	return err
}

func (a *app) showStatus(ctx context.Context, k *kube, h *v1.Harness) {
	rollout := "no revision serves"
	if h.Status.Revision > 0 {
		rollout = fmt.Sprintf("revision %d serves", h.Status.Revision)
	}
	if wanted := h.Status.WantedRevision; wanted > 0 && wanted != h.Status.Revision {
		rollout += fmt.Sprintf(", revision %d is wanted", wanted)
	}
	summary := [][]string{
		{"Harness:", h.Namespace + "/" + h.Name},
		{"Model:", h.Spec.Model},
		{"Rollout:", rollout},
		{"Endpoint:", h.Status.Endpoint},
	}
	sandbox := meta.FindStatusCondition(h.Status.Conditions, v1.ConditionSandboxReady)
	if sandbox != nil {
		summary = append(summary, []string{"Sandbox:", sandbox.Message})
	}
	a.table(summary)
	if h.Status.ObservedGeneration != h.Generation {
		a.print("\nThe operator has not seen the latest change yet. " +
			"If this lasts, check that it runs and watches this namespace.\n")
	}
	rows := [][]string{{"CONDITION", "STATUS", "REASON"}}
	for _, c := range h.Status.Conditions {
		if !strings.HasPrefix(c.Type, v1.PluginConditionPrefix) {
			rows = append(rows, []string{c.Type, string(c.Status), c.Reason})
		}
	}
	a.print("\n")
	a.table(rows)
	if len(h.Status.Plugins) > 0 {
		a.print("\n")
		a.pluginTable(h.Status.Plugins)
	}
	if len(h.Status.Warnings) > 0 {
		a.print("\n")
		a.warningTable(h.Status.Warnings)
	}
	ready := meta.FindStatusCondition(h.Status.Conditions, v1.ConditionReady)
	if ready != nil && ready.Status != metav1.ConditionTrue {
		a.showProblem(ctx, k, h, "Not ready", ready)
	}
	model := meta.FindStatusCondition(h.Status.Conditions, v1.ConditionModelReady)
	if model != nil && model.Reason != v1.ReasonModelAvailable {
		a.showProblem(ctx, k, h, "Model", model)
	}
	degraded := meta.FindStatusCondition(h.Status.Conditions, v1.ConditionDegraded)
	if degraded != nil && degraded.Status == metav1.ConditionTrue {
		a.showProblem(ctx, k, h, "Degraded", degraded)
	}
}

func (a *app) warningTable(warnings []v1.Warning) {
	rows := [][]string{{"WARNING", "MESSAGE"}}
	for _, warning := range warnings {
		rows = append(rows, []string{warning.Reason, warning.Message})
	}
	a.table(rows)
}

func (a *app) pluginTable(plugins []v1.PluginStatus) {
	rows := [][]string{{"PLUGIN", "VERSION", "REQUIRED", "STATE"}}
	for _, p := range plugins {
		if p.Reason != "" {
			p.State += fmt.Sprintf(": %s in %s", p.Reason, p.Phase)
		}
		required := "no"
		if p.Required {
			required = "yes"
		}
		rows = append(rows, []string{p.ID, p.Version, required, p.State})
	}
	a.table(rows)
}

// showPlugins prints the plugins, bundles and warnings that the harness itself reports.
func (a *app) showPlugins(ctx context.Context, c *client.Client) error {
	described, err := c.Context(ctx)
	if err != nil {
		return err
	}
	var plugins []v1.PluginStatus
	for _, p := range described.Plugins {
		plugins = append(plugins, v1.PluginStatus{
			ID: p.ID, Version: p.Version, Required: p.Required,
			State: string(p.State), Phase: string(p.Phase), Reason: string(p.Reason),
		})
	}
	a.pluginTable(plugins)
	rows := [][]string{{}, {"BUNDLE", "VERSION", "SOURCE"}}
	for _, bundle := range described.Bundles {
		rows = append(rows, []string{bundle.Name, abbreviate(bundle.Version, 64), bundle.Source})
	}
	if len(described.Bundles) > 0 {
		a.table(rows)
	}
	var warnings []v1.Warning
	for _, warning := range described.Warnings {
		warnings = append(warnings, v1.Warning{Reason: string(warning.Reason), Message: warning.Message})
	}
	if len(warnings) > 0 {
		a.print("\n")
		a.warningTable(warnings)
	}
	return nil
}
