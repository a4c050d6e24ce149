package kubectlharness

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
)

const chatHelp = `/plugins        what the harness says of each plugin
/model [ID]     list the models, or choose one
/plan [on|off]  refuse every tool that changes something, or stop that
/new            start another session
/exit           leave, as Ctrl-D does; Ctrl-C cancels a turn

A message that you type while the agent works is queued. To deny a call and tell the agent why, answer "n: REASON".
`

func isChatCommand(line string) bool {
	command, _, _ := strings.Cut(line, " ")
	return slices.Contains([]string{"/help", "/new", "/plugins", "/model", "/plan", "/exit", "/quit"}, command)
}

// handleLine runs a command of the chat, and sends any other line to the agent.
func (c *chat) handleLine(ctx context.Context, line string) error {
	command, argument, _ := strings.Cut(line, " ")
	argument = strings.TrimSpace(argument)
	switch command {
	case "":
		return nil
	case "/help":
		c.print(chatHelp)
		return nil
	case "/new":
		c.session, c.cursor = "", ""
		c.note("The next message starts a new session.")
		return nil
	case "/plugins":
		return c.showPlugins(ctx, c.client)
	case "/model":
		return c.chooseModel(ctx, argument)
	case "/plan":
		return c.setPlanMode(ctx, argument)
	default:
		return c.send(ctx, newTurn(line, true))
	}
}

// setPlanMode toggles the mode when the argument is empty.
func (c *chat) setPlanMode(ctx context.Context, argument string) error {
	if argument != "" && argument != "on" && argument != "off" {
		return errors.New(`/plan takes "on", "off" or nothing; plan mode is as it was`)
	}
	session, err := c.updateSession(ctx, api.SessionSettings{})
	if err != nil {
		return err
	}
	on := argument == "on" || argument == "" && !session.PlanMode
	session, err = c.updateSession(ctx, api.SessionSettings{PlanMode: &on})
	if err != nil {
		return err
	}
	if session.PlanMode {
		c.note("Plan mode is on.")
	} else {
		c.note("Plan mode is off.")
	}
	return nil
}

// updateSession creates the session first, if there is none yet.
func (c *chat) updateSession(ctx context.Context, settings api.SessionSettings) (session api.Session, err error) {
	if err := c.ensureSession(ctx); err != nil {
		return session, err
	}
	err = c.withRetry(ctx, func() (err error) {
		session, err = c.client.UpdateSession(ctx, c.session, settings)
		return err
	})
	return session, err
}

// chooseModel lists the models, after choosing one if id is not empty.
func (c *chat) chooseModel(ctx context.Context, id string) error {
	var settings api.SessionSettings
	if id != "" {
		settings.Model = &id
	}
	session, err := c.updateSession(ctx, settings)
	if err != nil {
		return err
	}
	models, err := c.client.Models(ctx)
	if session.Model != "" && !slices.ContainsFunc(models, func(m api.Model) bool { return m.ID == session.Model }) {
		models = append(models, api.Model{ID: session.Model})
	}
	for _, model := range models {
		marker := " "
		if model.ID == session.Model || session.Model == "" && model.Default {
			marker = "*"
		}
		c.print("%s %s\n", marker, model.ID)
	}
	return err
}
