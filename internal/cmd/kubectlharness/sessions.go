package kubectlharness

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
)

func (a *app) sessionsCommand() *cobra.Command {
	const short = "List an agent's sessions, newest first"
	var search string
	command := a.commandWithName("sessions NAME", short, func(ctx context.Context, name string) error {
		return a.listSessions(ctx, name, search)
	})
	command.Flags().StringVar(&search, "search", "", "list only the sessions with these words, the last used first")
	return command
}

func (a *app) listSessions(ctx context.Context, name, search string) error {
	c, err := a.connect(ctx, name)
	if err != nil {
		return err
	}
	sessions, err := a.foundSessions(ctx, c, search)
	if err != nil {
		return err
	}
	rows := [][]string{{"ID", "STATE", "UPDATED", "TITLE"}}
	for _, s := range sessions {
		state := "idle"
		if s.Busy {
			state = "busy"
		}
		age := duration.HumanDuration(time.Since(s.UpdatedAt))
		rows = append(rows, []string{s.ID, state, age, abbreviate(s.Title, 60)})
	}
	a.table(rows)
	return nil
}

// foundSessions returns all sessions for an empty search.
func (a *app) foundSessions(ctx context.Context, c *client.Client, search string) ([]api.Session, error) {
	if search == "" {
		return a.allSessions(ctx, c)
	}
	return allPages(ctx, a, "", func(cursor string) (api.List[api.Session], error) {
		return c.SearchSessions(ctx, search, cursor)
	})
}

func (a *app) allSessions(ctx context.Context, c *client.Client) ([]api.Session, error) {
	return allPages(ctx, a, "", func(cursor string) (api.List[api.Session], error) { return c.Sessions(ctx, cursor) })
}
