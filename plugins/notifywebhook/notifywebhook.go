// Package notifywebhook is the plugin notify-webhook, which posts a message when a question opens or a turn ends.
package notifywebhook

import (
	"context"
	"errors"
	"slices"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// Plugin returns notify-webhook.
func Plugin() plugin.Plugin {
	return plugin.Define("notify-webhook", "1.0.0", func(r *plugin.Registrar, c config) error {
		out := newOutbox(newSender(c), r.Logger(), defaultPatience())
		write := writer{name: c.Name, details: c.Details, publicURL: r.PublicURL()}
		post := func(m message) {
			if slices.Contains(c.Events, m.Event) {
				out.add(m)
			}
		}
		return errors.Join(r.OnDispose(out.close), r.OnStart(out.start), r.Hooks(plugin.Hooks{
			QuestionOpen: func(ctx context.Context, q plugin.QuestionOpen) error {
				post(write.question(ctx, q))
				return nil
			},
			TurnEnd: func(ctx context.Context, end plugin.TurnEnd) error {
				post(write.turnEnd(ctx, end))
				return nil
			},
		}))
	})
}
