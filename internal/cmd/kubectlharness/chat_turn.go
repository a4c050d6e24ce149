package kubectlharness

import (
	"context"

	"github.com/oharness/oharness-operator/harness/api"
)

// eventBuffer lets a turn hear Ctrl-C while an answer waits for the harness, and no event is shown.
const eventBuffer = 256

// send runs a turn. It shows events and reads lines at the same time, since a question can also be closed elsewhere.
func (c *chat) send(ctx context.Context, t *turn) error {
	if err := c.ensureSession(ctx); err != nil {
		return err
	}
	ctx, endTurn := context.WithCancel(ctx)
	events := make(chan api.Event, eventBuffer)
	input := turnInput{chat: c, canQueue: t.accepted()}
	var err error
	go func() {
		defer close(events)
		defer endTurn()
		err = c.runTurn(ctx, t, func(event api.Event) { events <- event })
	}()
	for {
		lines := input.next(ctx)
		select {
		case event, running := <-events:
			if !running {
				return c.afterTurn(t, err)
			}
			input.canQueue = true
			c.show(event)
		case line, more := <-lines:
			input.handle(ctx, line, more)
		}
	}
}

func (c *chat) afterTurn(t *turn, err error) error {
	c.open = nil
	c.reply.end()
	if codeOf(err) == api.CodeNotFound {
		c.session, c.cursor = "", ""
		for _, queued := range c.queue {
			*queued = *newTurn(queued.request.Text, true)
		}
		c.note("The session is gone, as it is when an ephemeral harness restarts. The next message starts a new one.")
	}
	if t.State == api.TurnFailed && !c.terminal {
		c.exitCode = exitTurnFailed
	}
	return err
}

// turnInput decides what a line means while a turn runs.
type turnInput struct {
	*chat
	// canQueue says that the harness has the turn, so that another cannot overtake it.
	canQueue bool
	ended    bool
	// These are the ids of the question that is on the screen, and of the one whose consent link has been shown.
	asked, linked string
}

// next asks the first open question, and returns where the next line comes from. A pipe is read only for answers,
// since its other lines may answer questions that are yet to come.
func (in *turnInput) next(ctx context.Context) <-chan string {
	if len(in.open) == 0 && in.terminal && in.canQueue && !in.ended {
		return in.lines
	}
	if len(in.open) == 0 || !in.terminal && in.open[0].ID == in.linked {
		return nil
	}
	if in.asked != in.open[0].ID {
		for in.terminal && len(in.lines) > 0 { // What was typed before the question is no answer to it.
			in.enqueue(ctx, <-in.lines)
		}
		in.asked = in.open[0].ID
		in.ask(in.open[0])
	}
	if in.queuedPrompt != "" { // A prompt is waiting, so no further line is an answer.
		noInput := make(chan string)
		close(noInput)
		return noInput
	}
	return in.lines
}

func (in *turnInput) handle(ctx context.Context, line string, more bool) {
	in.ended = !more
	if len(in.open) == 0 {
		in.enqueue(ctx, line)
		return
	}
	question := in.open[0]
	answer := in.parseAnswer(question, line, more)
	if answer.Action == "" {
		in.asked = ""
		return
	}
	err := in.answer(ctx, question, answer)
	reasonRefused := answer.Reason != "" && (codeOf(err) == api.CodeTooLarge || codeOf(err) == api.CodeInvalidRequest)
	if reasonRefused && !in.terminal { // Asking again would take a line that is meant for a later question.
		in.note("Denying without the reason.")
		err = in.answer(ctx, question, api.Answer{Action: api.ActionDeny})
	}
	stillOpen := codeOf(err) != "" && codeOf(err) != api.CodeNotPending
	switch {
	case stillOpen && in.terminal:
		in.asked = ""
	case err == nil && answer.Action == api.ActionConnect:
		in.linked = question.ID
	default:
		in.open = in.open[1:]
	}
}
