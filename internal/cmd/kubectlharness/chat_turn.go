package kubectlharness

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pkg/browser"

	"github.com/oharness/oharness-operator/harness/api"
)

// send runs a turn. It shows events and reads answers at the same time, since a question can also be closed elsewhere.
func (c *chat) send(ctx context.Context, text string) error {
	events := make(chan api.Event)
	var outcome api.Turn
	var err error
	go func() {
		defer close(events)
		request := api.TurnRequest{Text: text, Interactive: true}
		outcome, err = c.turn(ctx, request, func(event api.Event) { events <- event })
	}()
	noInput := make(chan string)
	close(noInput)
	var open []api.Interaction
	// These are the ids of the question that is on the screen, and of the one whose consent link has been shown.
	var asked, linked string
	for {
		var answers <-chan string
		if len(open) > 0 && (c.terminal || open[0].ID != linked) {
			answers = c.lines
			if asked != open[0].ID {
				asked = open[0].ID
				c.ask(open[0])
			}
			if c.queuedPrompt != "" { // A prompt is waiting, so no further line is an answer.
				answers = noInput
			}
		}
		select {
		case event, running := <-events:
			if !running {
				return c.afterTurn(outcome, err)
			}
			c.show(event)
			if event.Type == api.EventInteractionOpened {
				open = append(open, *event.Interaction)
			} else if event.Type == api.EventInteractionClosed {
				open = slices.DeleteFunc(open, func(q api.Interaction) bool { return q.ID == event.Interaction.ID })
			}
		case line, more := <-answers:
			action := c.parseAnswer(open[0], line, more)
			if action == "" {
				asked = ""
				continue
			}
			accepted := c.answer(ctx, open[0], action)
			if accepted && action == api.ActionConnect {
				linked = open[0].ID
			} else {
				open = open[1:]
			}
		}
	}
}

func (c *chat) afterTurn(outcome api.Turn, err error) error {
	if codeOf(err) == api.CodeNotFound {
		c.session, c.cursor = "", ""
		c.note("The session is gone, as it is when an ephemeral harness restarts. The next message starts a new one.")
	}
	if outcome.State == api.TurnFailed && !c.terminal {
		c.exitCode = exitFailed
	}
	return err
}

func (c *chat) ask(q api.Interaction) {
	for c.terminal && len(c.lines) > 0 { // What was typed before the question is no answer to it.
		<-c.lines
	}
	if q.Kind == api.KindConnect {
		c.print("\nConnect %s? [y/n] ", escapeInvisible(abbreviate(q.Service, 128)))
	} else {
		var input bytes.Buffer
		_ = json.Indent(&input, q.Input, "  ", "  ") // It came as JSON.
		c.print("\n  %s %s\nAllow? [y/n] ", q.Tool, escapeInvisible(input.String()))
	}
	if !c.terminal {
		c.print("\n")
	}
}

// parseAnswer returns "" for a line that is no answer, when the question can be asked again. A piped line that
// is no answer cancels the question, and is queued as the next prompt.
func (c *chat) parseAnswer(q api.Interaction, line string, more bool) api.Action {
	yes, no := api.ActionAllow, api.ActionDeny
	if q.Kind == api.KindConnect {
		yes, no = api.ActionConnect, api.ActionCancel
	}
	switch strings.ToLower(line) {
	case "y", "yes", string(yes):
		return yes
	case "n", "no", string(no):
		return no
	}
	if more && (c.terminal || line == "") {
		return ""
	} else if more {
		c.queuedPrompt = line
	}
	return api.ActionCancel
}

func (c *chat) answer(ctx context.Context, q api.Interaction, action api.Action) bool {
	id := q.ID
	err := c.withRetry(ctx, func() (err error) {
		q, err = c.client.Answer(ctx, id, action)
		return err
	})
	if err != nil {
		c.note("error: %v", err)
	} else if q.URL != "" {
		c.print("Consent at %s\nThe agent goes on by itself after that; n cancels.\n", q.URL)
		if c.terminal {
			openBrowser(q.URL)
		}
	}
	return err == nil
}

// openBrowser does not wait, since some browsers return only when they are closed. The address has been printed anyway.
func openBrowser(url string) {
	browser.Stdout, browser.Stderr = nil, nil
	go func() { _ = browser.OpenURL(url) }()
}
