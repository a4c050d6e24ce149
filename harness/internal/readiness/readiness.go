// Package readiness keeps what a report says of the configured models: their providers' answers at first, and then the
// outcome of real calls.
package readiness

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

const (
	// askTimeout bounds the question to a provider. All are asked at once.
	askTimeout = 10 * time.Second
	// askPeriod is how often a provider that did not say yes is asked again, until a real call tells.
	askPeriod = time.Minute
	// failuresForOutage keeps one lost connection from counting as an outage.
	failuresForOutage = 2
)

// Models follows some models of a registry.
type Models struct {
	log *slog.Logger

	mu      sync.Mutex
	entries []*entry
}

type entry struct {
	model  *host.Model
	status report.Model
	// called says that a real call has set the state, which no answer to a question then replaces.
	called bool
	// failures counts the calls in a row that found the model unavailable.
	failures int
}

// New follows the models with these ids. It leaves out those that the registry lacks, and asks nothing yet.
func New(registry *host.Registry, ids []string, log *slog.Logger) *Models {
	m := &Models{log: log}
	for _, id := range ids {
		model, err := registry.Model(id)
		if err == nil && m.find(id) == nil {
			m.entries = append(m.entries, &entry{model: model, status: model.Describe()})
		}
	}
	return m
}

func (m *Models) find(id string) *entry {
	i := slices.IndexFunc(m.entries, func(e *entry) bool { return e.model.ID == id })
	if i < 0 {
		return nil
	}
	return m.entries[i]
}

// Report returns the models in the order of their ids in [New].
func (m *Models) Report() []report.Model {
	m.mu.Lock()
	defer m.mu.Unlock()
	var models []report.Model
	for _, e := range m.entries {
		models = append(models, e.status)
	}
	return models
}

// Ask puts the question about each model that is in doubt, and waits for the answers.
func (m *Models) Ask(ctx context.Context) {
	bounded, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	var asking sync.WaitGroup
	for _, e := range m.inDoubt() {
		asking.Go(func() {
			state := e.model.Check(bounded)
			m.mu.Lock()
			defer m.mu.Unlock()
			if !e.called && ctx.Err() == nil {
				m.set(e, state)
			}
		})
	}
	asking.Wait()
}

// Watch asks in the background until no model is in doubt. The function that it returns ends that.
func (m *Models) Watch(ctx context.Context) (stop func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watching sync.WaitGroup
	watching.Go(func() {
		for m.Ask(ctx); len(m.inDoubt()) > 0; m.Ask(ctx) {
			select {
			case <-time.After(askPeriod):
			case <-ctx.Done():
				return
			}
		}
	})
	return func(context.Context) error {
		cancel()
		watching.Wait()
		return nil
	}
}

func (m *Models) inDoubt() (entries []*entry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range m.entries {
		if !e.called && e.status.State != report.ModelReady && e.status.State != report.ModelUnverified {
			entries = append(entries, e)
		}
	}
	return entries
}

// Record takes the outcome of a real call. A nil Models records nothing.
func (m *Models) Record(id string, err error) {
	state, tells := stateAfter(err)
	if m == nil || !tells {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.find(id)
	if e == nil {
		return
	}
	if state != report.ModelUnavailable {
		e.failures = 0
	} else if e.failures++; e.failures < failuresForOutage {
		return
	}
	if state == report.ModelKeyRefused && e.status.State == report.ModelKeyMissing {
		state = report.ModelKeyMissing // A call's error does not tell the two apart.
	}
	e.called = true
	m.set(e, state)
}

// stateAfter reports false for an error that says nothing of the model: a cancelled turn, or a refused prompt.
func stateAfter(err error) (state report.ModelState, tells bool) {
	fault, isModels := errors.AsType[*plugin.ModelError](err)
	switch {
	case err == nil:
		return report.ModelReady, true
	case !isModels:
		return "", false
	case fault.NoSuchModel:
		return report.ModelNotFound, true
	case fault.Kind == plugin.ModelUnauthorized:
		return report.ModelKeyRefused, true
	case fault.Kind == plugin.ModelOutOfQuota:
		return report.ModelOutOfQuota, true
	default:
		return report.ModelUnavailable, fault.Kind == plugin.ModelUnavailable || fault.Kind == plugin.ModelRateLimited
	}
}

func (m *Models) set(e *entry, state report.ModelState) {
	before := e.status.State
	e.status.State = state
	switch {
	case state == before, state == report.ModelUnverified:
	case state != report.ModelReady:
		m.log.Warn("a model is not ready", "model", e.model.ID, "state", state)
	case before != report.ModelChecking && before != report.ModelUnverified:
		m.log.Info("a model is ready again", "model", e.model.ID)
	}
}
