package harness

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/readiness"
	"github.com/oharness/oharness-operator/harness/internal/spend"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

// modelIDs returns the model and then its fallbacks.
func (l *loaded) modelIDs() []string {
	return append([]string{l.settings.Model}, l.settings.FallbackModels...)
}

// checkModels sets up the plugins that allow it in a check, looks at the models' prices, asks their providers if the
// options say so, and stops the plugins again. Its error is a [*StartError].
func (l *loaded) checkModels(ctx context.Context) ([]report.Model, error) {
	// A check has no data, so no credential can be stored or loaded.
	base := host.Base{DataDir: os.DevNull, ModelProviders: l.options.ModelProviders}
	registry, err := host.NewRegistry(ctx, base, l.log)
	if err != nil {
		return nil, l.failed(report.FailureSettings, fmt.Errorf("the program's own models: %w", err))
	}
	plugins := l.host.ForCheck()
	defer func() { _ = plugins.Close(ctx) }() // The host logs a cleanup that fails.
	if err := plugins.Start(ctx, plugin.Environment{HomeDir: l.options.HomeDir}, registry); err != nil {
		return nil, l.failed(report.FailureSettings, err)
	}
	if err := l.checkPrices(registry); err != nil {
		return nil, l.failed(report.FailureUnpricedModel, err)
	}
	if !l.options.CheckModels {
		return nil, nil
	}
	models := readiness.New(registry, l.modelIDs(), l.log)
	models.Ask(ctx)
	return models.Report(), nil
}

// checkPrices refuses a config whose budgets could not count the calls of its model or of a fallback.
func (l *loaded) checkPrices(registry *host.Registry) error {
	for _, id := range l.modelIDs() {
		model, err := registry.Model(id)
		if err != nil { // In a check, its plugin may not be set up; the start then looks again.
			continue
		}
		if err := spend.CheckPrice(l.settings.Budgets, id, model.Price); err != nil {
			return err
		}
	}
	return nil
}

// refusalsIn returns an error that names each model to which its provider has said a definite no, or nil.
func refusalsIn(models []report.Model) (err error) {
	for _, model := range models {
		if model.State == report.ModelKeyRefused {
			err = errors.Join(err, fmt.Errorf("the provider of model %q refuses the key", model.ID))
		} else if model.Refused() {
			err = errors.Join(err, fmt.Errorf("the provider has no model %q", model.ID))
		}
	}
	return err
}
