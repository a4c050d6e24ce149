package host

import (
	"context"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

// ForCheck returns a host with those of the plugins whose setups a check may run. Neither host must have been started.
func (h *Host) ForCheck() *Host {
	inert := &Host{failed: make(chan struct{})}
	for _, in := range h.instances {
		if in.setUpInCheck && in.viable() {
			copied := &instance{id: in.id, log: in.log, setup: in.setup, status: in.currentStatus()}
			copied.status.Required = false // A setup that fails here is left for the start to judge.
			inert.instances = append(inert.instances, copied)
		}
	}
	return inert
}

// Describe returns the model's entry in a report, before its provider has answered.
func (m *Model) Describe() report.Model {
	described := report.Model{
		ID: m.ID, State: report.ModelChecking, Plugin: m.provider.owner.id, KeyField: m.provider.value.KeyField,
	}
	if m.provider.value.Check == nil {
		described.State = report.ModelUnverified
	}
	return described
}

// Check asks the provider whether the key and the model exist. The provider must have a Check function.
func (m *Model) Check(ctx context.Context) report.ModelState {
	credential, err := m.credential(ctx)
	if err != nil {
		return report.ModelUnverified
	}
	verdict, err := invoke(ctx, m.provider.owner, func(ctx context.Context) (plugin.ModelVerdict, error) {
		return m.provider.value.Check(ctx, m.name, credential), nil
	})
	if err != nil {
		return report.ModelUnreachable
	}
	switch verdict {
	case plugin.ModelFound:
		return report.ModelReady
	case plugin.ModelNotFound:
		return report.ModelNotFound
	case plugin.ModelKeyRefused:
		return report.ModelKeyRefused
	case plugin.ModelKeyMissing:
		return report.ModelKeyMissing
	case plugin.ModelUnreachable:
		return report.ModelUnreachable
	default:
		return report.ModelUnverified
	}
}
