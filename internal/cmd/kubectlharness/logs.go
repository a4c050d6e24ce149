package kubectlharness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
)

func (a *app) logsCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use: "logs RUN", Short: "Print what a HarnessRun has done: its prompt, calls, results and answer",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeFrom(&v1.HarnessRunList{}),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, _ := cutRunKind(args[0])
			return a.logs(cmd.Context(), name, follow)
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the run's turn has ended")
	return cmd
}

func (a *app) logs(ctx context.Context, name string, follow bool) error {
	k, err := a.kube()
	if err != nil {
		return err
	}
	run, err := k.harnessRun(ctx, name)
	if err == nil && follow {
		run, err = a.awaitStart(ctx, k, run)
	}
	if err != nil {
		return err
	}
	if run.Status.StartTime == nil {
		return fmt.Errorf("there is no log, since the turn has not started; %s", describePhase(run))
	}
	talk, t, events, err := a.joinRun(ctx, run)
	if err != nil {
		return err
	}
	for _, event := range events {
		a.logEvent(event)
	}
	sawEnd := slices.ContainsFunc(events, func(event api.Event) bool { return event.Type == api.EventTurnEnded })
	if !sawEnd && (follow || t.State.Ended()) { // A turn that was cancelled in the queue has ended without an event.
		return talk.follow(ctx, t, a.logEvent)
	}
	if t.State == api.TurnQueued {
		a.note("The turn is queued.")
	}
	return nil
}

// awaitStart returns the run once the agent has its turn, or it has finished without one.
func (a *app) awaitStart(ctx context.Context, k *kube, run *v1.HarnessRun) (*v1.HarnessRun, error) {
	noted := ""
	for run.Status.StartTime == nil && !run.Status.Phase.Finished() {
		if phase := describePhase(run); phase != noted {
			a.note("Waiting (%s).", phase)
			noted = phase
		}
		err := awaitRetry(ctx)
		if err != nil {
			return nil, err
		}
		run, err = k.harnessRun(ctx, run.Name)
		if err != nil {
			return nil, err
		}
	}
	return run, nil
}

func (a *app) logEvent(event api.Event) {
	switch event.Type {
	case api.EventTurnStarted:
		a.logEntry(event, "prompt", event.Text)
	case api.EventMessage:
		if event.Text != "" {
			a.logEntry(event, "reply", event.Text)
		}
		for _, call := range event.Calls {
			a.logEntry(event, "call", escapeInvisible(call.Tool+" "+readableJSON(call.Input)))
		}
	case api.EventInteractionOpened:
		question := event.Interaction
		a.logEntry(event, "waiting", fmt.Sprintf("%s %s %s", question.ID, question.Tool, summaryOf(*question)))
	case api.EventInteractionClosed:
		question := event.Interaction
		a.logEntry(event, string(question.Outcome), question.ID+" "+question.Reason)
	case api.EventToolResult:
		label := "result"
		if event.IsError {
			label = "error"
		}
		a.logEntry(event, label, event.Tool+": "+event.Text)
	case api.EventOutputRejected:
		a.logEntry(event, "rejected", event.Text)
	case api.EventTurnPaused:
		a.logEntry(event, "paused", "for a restart of the harness")
	case api.EventTurnEnded:
		a.logEnd(event)
	default:
	}
}

func (a *app) logEnd(event api.Event) {
	outcome := string(event.Turn.State)
	if event.Turn.Error != nil {
		outcome += ": " + event.Turn.Error.Message
	}
	if event.ID == "" { // The session has no such event, so there is no time to show.
		a.note("The turn ended in the queue (%s).", outcome)
		return
	}
	a.logEntry(event, "ended", outcome)
}

// logEntry indents all lines but the first, so that no text can pass for an entry of its own.
func (a *app) logEntry(event api.Event, label, text string) {
	if event.ParentCallID != "" {
		label = "subagent " + label
	}
	text = strings.ReplaceAll(strings.TrimRight(text, " \r\n"), "\n", "\n    ")
	a.print("%s %-9s %s\n", event.Time.UTC().Format(time.RFC3339), label, text)
}
