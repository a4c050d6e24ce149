package kubectlharness

import (
	"context"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
)

const chatHelp = `/plugins        what the harness says of each plugin
/model [ID]     list the models, or choose one
/plan [on|off]  refuse every tool that changes something, or stop that
/new            start another session
/exit           leave, as Ctrl-D does; Ctrl-C cancels a turn
`

// obey sends whatever is not a command of the chat to the agent.
func (c *chat) obey(ctx context.Context, line string) error {
	command, argument, _ := strings.Cut(line, " ")
	switch argument = strings.TrimSpace(argument); command {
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
		return c.model(ctx, argument)
	case "/plan":
		session, err := c.change(ctx, api.SessionSettings{})
		if err == nil {
			session, err = c.change(ctx, api.SessionSettings{PlanMode: new(argument == "on" || argument == "" && !session.PlanMode)})
		}
		if err == nil {
			c.note("Plan mode is %s.", map[bool]string{true: "on", false: "off"}[session.PlanMode])
		}
		return err
	default:
		return c.send(ctx, line)
	}
}

func (c *chat) change(ctx context.Context, settings api.SessionSettings) (session api.Session, err error) {
	err = c.patiently(ctx, func() (err error) {
		if c.session == "" {
			session, err = c.client.CreateSession(ctx, c.settings)
			c.session = session.ID
		}
		if err == nil {
			session, err = c.client.UpdateSession(ctx, c.session, settings)
		}
		return err
	})
	return session, err
}

func (c *chat) model(ctx context.Context, id string) error {
	var settings api.SessionSettings
	if id != "" {
		settings.Model = &id
	}
	session, err := c.change(ctx, settings)
	if err != nil {
		return err
	}
	models, err := c.client.Models(ctx)
	if session.Model != "" && !slices.ContainsFunc(models, func(m api.Model) bool { return m.ID == session.Model }) {
		models = append(models, api.Model{ID: session.Model})
	}
	for _, model := range models {
		chosen := model.ID == session.Model || session.Model == "" && model.Default
		c.print("%s %s\n", map[bool]string{true: "*", false: " "}[chosen], model.ID)
	}
	return err
}
