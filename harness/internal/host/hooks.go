package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const hookTimeout = 30 * time.Second

// ErrGuardLost means that a required plugin with a BeforeTool hook has exited, so every tool call is refused.
var ErrGuardLost = errors.New("no tool can run")

func (in *instance) hasBeforeToolHook() bool {
	return slices.ContainsFunc(in.contributions.Hooks, func(hooks plugin.Hooks) bool { return hooks.BeforeTool != nil })
}

// SessionStart calls the hooks for this event.
func (r *Registry) SessionStart(ctx context.Context, event plugin.SessionStart) {
	notify(ctx, r, event, func(h plugin.Hooks) func(context.Context, plugin.SessionStart) error {
		return h.SessionStart
	})
}

// TurnStart calls the hooks for this event.
func (r *Registry) TurnStart(ctx context.Context, event plugin.TurnStart) {
	notify(ctx, r, event, func(h plugin.Hooks) func(context.Context, plugin.TurnStart) error { return h.TurnStart })
}

// AfterTool calls the hooks for this event.
func (r *Registry) AfterTool(ctx context.Context, event plugin.AfterTool) {
	notify(ctx, r, event, func(h plugin.Hooks) func(context.Context, plugin.AfterTool) error { return h.AfterTool })
}

// TurnEnd calls the hooks for this event.
func (r *Registry) TurnEnd(ctx context.Context, event plugin.TurnEnd) {
	notify(ctx, r, event, func(h plugin.Hooks) func(context.Context, plugin.TurnEnd) error { return h.TurnEnd })
}

// QuestionOpen calls the hooks for this event.
func (r *Registry) QuestionOpen(ctx context.Context, event plugin.QuestionOpen) {
	notify(ctx, r, event, func(h plugin.Hooks) func(context.Context, plugin.QuestionOpen) error {
		return h.QuestionOpen
	})
}

// SessionDelete calls the hooks for this event.
func (r *Registry) SessionDelete(ctx context.Context, event plugin.SessionDelete) {
	notify(ctx, r, event, func(h plugin.Hooks) func(context.Context, plugin.SessionDelete) error {
		return h.SessionDelete
	})
}

// SkillLoad calls the hooks for this event, and returns what they have to tell the model.
func (r *Registry) SkillLoad(ctx context.Context, event plugin.SkillLoad) (notes []string) {
	for in, hooks := range r.table.Load().hooks {
		if hooks.SkillLoad == nil {
			continue
		}
		note, err := callHook(ctx, in, hooks.SkillLoad, event)
		if err != nil {
			in.log.Warn("hook failed", "event", fmt.Sprintf("%T", event))
		} else if note != "" {
			notes = append(notes, note)
		}
	}
	return notes
}

func notify[E any](ctx context.Context, r *Registry, event E, pick func(plugin.Hooks) func(context.Context, E) error) {
	for in, hooks := range r.table.Load().hooks {
		hook := pick(hooks)
		if hook == nil {
			continue
		}
		withResult := func(ctx context.Context, event E) (struct{}, error) { return struct{}{}, hook(ctx, event) }
		if _, err := callHook(ctx, in, withResult, event); err != nil {
			in.log.Warn("hook failed", "event", fmt.Sprintf("%T", event))
		}
	}
}

// BeforeTool asks the hooks, and returns why the call is blocked, if it is. A hook that fails blocks it, and so
// does that of a required plugin which has exited.
func (r *Registry) BeforeTool(ctx context.Context, event plugin.BeforeTool) error {
	current := r.table.Load()
	if lost := r.exitedGuard.Load(); lost != nil { // It is set before the plugin leaves the table.
		refusal := api.CodePluginFailed.Errorf(
			"the required plugin %q, which checks each tool call, has exited", lost.id)
		return fmt.Errorf("%w: %w", ErrGuardLost, refusal)
	}
	for in, hooks := range current.hooks {
		if hooks.BeforeTool == nil {
			continue
		}
		eventCopy := event
		eventCopy.Input = slices.Clone(event.Input)
		verdict, err := callHook(ctx, in, hooks.BeforeTool, eventCopy)
		if err != nil {
			return in.redactedError(ctx, "hook")
		}
		if verdict.Block {
			return fmt.Errorf("plugin %q blocked it: %s", in.id, cmp.Or(verdict.Reason, "no reason given"))
		}
	}
	return nil
}

// hooks yields those of each plugin, in the order of registration.
func (t *table) hooks(yield func(*instance, plugin.Hooks) bool) {
	for _, in := range t.owners {
		for _, hooks := range in.contributions.Hooks {
			if !yield(in, hooks) {
				return
			}
		}
	}
}

func callHook[E, R any](
	ctx context.Context, in *instance, hook func(context.Context, E) (R, error), event E,
) (R, error) {
	ctx, cancel := context.WithTimeout(ctx, hookTimeout)
	defer cancel()
	return invoke(ctx, in, func(ctx context.Context) (R, error) { return hook(ctx, event) })
}
