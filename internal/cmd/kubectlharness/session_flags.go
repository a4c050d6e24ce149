package kubectlharness

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/oharness/oharness-operator/harness/api"
)

// sessionFlags select the session of "run" or "chat", and its settings.
type sessionFlags struct {
	session, model string
	plan           bool
}

func (f *sessionFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.session, "session", "", "id of a session to go on with (default: a new one)")
	cmd.Flags().StringVar(&f.model, "model", "", "provider/model for the session (default: the harness's)")
	cmd.Flags().BoolVar(&f.plan, "plan", false, "refuse every tool that changes something")
}

// openConversation connects, and returns the events so far of the session that the flags select.
func (a *app) openConversation(
	ctx context.Context,
	name string,
	f sessionFlags,
) (_ *conversation, past []api.Event, err error) {
	c := &conversation{app: a}
	if f.model != "" {
		c.settings.Model = &f.model
	}
	if f.plan {
		c.settings.PlanMode = &f.plan
	}
	c.client, err = a.connect(ctx, name)
	if err != nil || f.session == "" {
		return c, nil, err
	}
	past, err = c.resume(ctx, f.session)
	return c, past, err
}
