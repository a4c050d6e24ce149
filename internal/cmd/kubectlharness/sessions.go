package kubectlharness

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/oharness/oharness-operator/harness/api"
)

func (a *app) sessionsCommand() *cobra.Command {
	const short = "List an agent's sessions, newest first"
	return a.namedVerb("sessions NAME", short, a.listSessions)
}

func (a *app) listSessions(ctx context.Context, name string) error {
	c, err := a.connect(ctx, name)
	if err != nil {
		return err
	}
	rows := [][]string{{"ID", "STATE", "UPDATED", "TITLE"}}
	for cursor := ""; cursor != "" || len(rows) == 1; {
		var page api.List[api.Session]
		err := a.withRetry(ctx, func() (err error) {
			page, err = c.Sessions(ctx, cursor)
			return err
		})
		if err != nil {
			return err
		} else if len(page.Items) == 0 {
			break
		}
		for _, s := range page.Items {
			state := "idle"
			if s.Busy {
				state = "busy"
			}
			age := duration.HumanDuration(time.Since(s.UpdatedAt))
			rows = append(rows, []string{s.ID, state, age, abbreviate(s.Title, 60)})
		}
		cursor = page.Next
	}
	a.table(rows)
	return nil
}
