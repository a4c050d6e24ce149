package agent

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// modelsOf returns the session's model, and after it the fallbacks. One whose plugin has been lost is left out.
func (r *Runner) modelsOf(session store.Session) ([]*host.Model, error) {
	own, err := r.ModelOf(session)
	if err != nil {
		return nil, err
	}
	models := []*host.Model{own}
	for _, id := range r.FallbackModels {
		if model, err := r.Registry.Model(id); err == nil && id != own.ID {
			models = append(models, model)
		}
	}
	return models, nil
}

func (r *Runner) isConfigured(id string) bool {
	return id == r.Model || slices.Contains(r.FallbackModels, id)
}

// replyOrFallBack asks the turn's models for the next message, one after another, until one answers. Each gets the
// conversation in its own form, and compacted for its own window. The turn waits only when all have failed.
func (a *agent) replyOrFallBack(ctx context.Context) (modelReply, error) {
	if len(a.models) == 1 {
		return a.replyOrRepair(ctx, a.models[0])
	}
	var retries retries
	for {
		reply, faults, err := a.askEachModel(ctx)
		if faults == nil {
			return reply, err
		}
		failure := a.joinFaults(faults)
		wait, again := retries.next(soonestToPass(faults))
		if !again {
			return reply, failure
		}
		if err := a.awaitRetry(ctx, failure.Message, wait, a.depth == 0); err != nil {
			return modelReply{}, err
		}
	}
}

// askEachModel returns faults, in the order of the turn's models, if none could serve. Otherwise it returns what came
// of the one that could.
func (a *agent) askEachModel(ctx context.Context) (reply modelReply, faults []*plugin.ModelError, err error) {
	faults = make([]*plugin.ModelError, len(a.models))
	var lastFault string
	for i, model := range a.modelsByHealth() {
		if lastFault != "" && a.depth == 0 {
			a.announceRetry(lastFault+"; trying "+model.ID, 0)
		}
		reply, err = a.replyOrRepair(ctx, model)
		fault, isFault := errors.AsType[*plugin.ModelError](err)
		if !isFault || ctx.Err() != nil {
			return reply, nil, err
		}
		givesWay := isOutage(fault.Kind) || i > 0 && a.isUnfit(model, fault)
		if !givesWay {
			return reply, nil, err
		}
		faults[i] = fault
		lastFault = model.ID + ": " + fault.Message
	}
	return reply, faults, nil
}

// isUnfit reports whether a fault lies with a model or its config, and is no verdict on the content. Such a fallback
// must not keep a turn from the models that would serve it.
func (a *agent) isUnfit(model *host.Model, fault *plugin.ModelError) bool {
	cannotSeePrompt := !model.TakesImages() && a.history.promptHasImages()
	return cannotSeePrompt || fault.NoSuchModel ||
		fault.Kind == plugin.ModelUnauthorized || fault.Kind == plugin.ModelContextOverflow
}

// modelsByHealth yields each of the turn's models with its index, but those that are known to be down last.
func (t *Turn) modelsByHealth() iter.Seq2[int, *host.Model] {
	return func(yield func(int, *host.Model) bool) {
		var down []int
		for i, model := range t.models {
			done, ok := t.runner.health.admit(model.ID)
			if !ok {
				down = append(down, i)
				continue
			}
			more := yield(i, model)
			done()
			if !more {
				return
			}
		}
		for _, i := range down {
			if !yield(i, t.models[i]) {
				return
			}
		}
	}
}

// joinFaults names each model with its fault. The kind is that of the session's own model.
func (t *Turn) joinFaults(faults []*plugin.ModelError) *plugin.ModelError {
	parts := make([]string, len(faults))
	for i, fault := range faults {
		parts[i] = t.models[i].ID + ": " + fault.Message
	}
	return &plugin.ModelError{Kind: faults[0].Kind, Message: strings.Join(parts, "; ")}
}

// soonestToPass returns the fault that is worth the shortest wait, if any is worth one.
func soonestToPass(faults []*plugin.ModelError) *plugin.ModelError {
	soonest := faults[0]
	for _, fault := range faults[1:] {
		if mayPass(fault.Kind) && (!mayPass(soonest.Kind) || fault.RetryAfter < soonest.RetryAfter) {
			soonest = fault
		}
	}
	return soonest
}
