package kubectlharness

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
)

func (a *app) approveCommand() *cobra.Command {
	const short = "Let a waiting call run, or get the link for an app that waits to be connected"
	return a.answerCommand("approve", short, func(kind api.InteractionKind) api.Answer {
		yes, _ := actionsOf(kind)
		return api.Answer{Action: yes}
	})
}

func (a *app) denyCommand() *cobra.Command {
	var reason string
	const short = "Refuse a waiting call; its turn goes on"
	cmd := a.answerCommand("deny", short, func(kind api.InteractionKind) api.Answer {
		_, no := actionsOf(kind)
		return api.Answer{Action: no, Reason: reason}
	})
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the model to read")
	return cmd
}

func actionsOf(kind api.InteractionKind) (yes, no api.Action) {
	if kind == api.KindConnect {
		return api.ActionConnect, api.ActionCancel
	}
	return api.ActionAllow, api.ActionDeny
}

// answerByID looks the question up first, for its kind and its session.
func (a *app) answerByID(ctx context.Context, name, id string, answerTo func(api.InteractionKind) api.Answer) error {
	a.awaitsURL = true
	c, err := a.connect(ctx, name)
	if err != nil {
		return err
	}
	open, err := a.openQuestions(ctx, c)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(open, func(q api.Interaction) bool { return q.ID == id })
	if i < 0 {
		return fmt.Errorf(`%q does not wait for an answer; "kubectl harness approvals" lists what does`, id)
	}
	return a.answerAndPrint(ctx, c, open[i], answerTo(open[i].Kind))
}

func (a *app) answerAndPrint(ctx context.Context, c *client.Client, q api.Interaction, answer api.Answer) error {
	answered, err := a.sendAnswer(ctx, c, q, answer)
	if err != nil {
		return err
	}
	if answered.URL != "" {
		a.print("Consent at %s\n", answered.URL)
	} else {
		a.print("%s %s\n", q.ID, answered.Outcome)
	}
	return nil
}

// sendAnswer answers a question, also across a restart. If the question turns out to be closed, an attempt that broke
// off may have closed it, so the session's events decide whether that is an error.
func (a *app) sendAnswer(
	ctx context.Context,
	c *client.Client,
	q api.Interaction,
	answer api.Answer,
) (answered api.Interaction, err error) {
	refusal := a.withRetry(ctx, func() (err error) {
		if answer.Reason != "" { // The harness refuses one for a question that is no approval.
			answered, err = c.Deny(ctx, q.ID, answer.Reason)
		} else {
			answered, err = c.Answer(ctx, q.ID, answer.Action)
		}
		return err
	})
	if codeOf(refusal) != api.CodeNotPending {
		return answered, refusal
	}
	events, err := a.history(ctx, c, q.SessionID, "")
	if err != nil {
		return answered, fmt.Errorf("find out how %s was closed: %w", q.ID, err)
	}
	i := slices.IndexFunc(events, func(event api.Event) bool {
		return event.Type == api.EventInteractionClosed && event.Interaction.ID == q.ID
	})
	if i < 0 {
		return answered, refusal
	}
	closed := *events[i].Interaction
	if closed.Outcome != outcomeOf(answer.Action) {
		return closed, fmt.Errorf("the answer came too late: %s was closed as %s", q.ID, closed.Outcome)
	}
	return closed, nil
}

func outcomeOf(action api.Action) api.Outcome {
	switch action {
	case api.ActionAllow:
		return api.OutcomeAllowed
	case api.ActionDeny:
		return api.OutcomeDenied
	case api.ActionConnect:
		return api.OutcomeConnected
	default:
		return api.OutcomeCancelled
	}
}
