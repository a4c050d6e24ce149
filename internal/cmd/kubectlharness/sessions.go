package kubectlharness

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/oharness/oharness-operator/harness/api"
)

func (a *app) sessionsCommand() *cobra.Command {
	return a.named("sessions NAME", "List an agent's sessions, newest first", func(ctx context.Context, name string) error {
		c, err := a.connect(ctx, name)
		if err != nil {
			return err
		}
		rows := [][]string{{"ID", "STATE", "UPDATED", "TITLE"}}
		for cursor := ""; cursor != "" || len(rows) == 1; {
			var page api.List[api.Session]
			err := a.patiently(ctx, func() (err error) {
				page, err = c.Sessions(ctx, cursor)
				return err
			})
			if err != nil {
				return err
			} else if len(page.Items) == 0 {
				break
			}
			for _, s := range page.Items {
				state := map[bool]string{true: "busy", false: "idle"}[s.Busy]
				rows = append(rows, []string{s.ID, state, duration.HumanDuration(time.Since(s.UpdatedAt)), brief(s.Title, 60)})
			}
			cursor = page.Next
		}
		a.table(rows)
		return nil
	})
}
