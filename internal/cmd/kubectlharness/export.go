package kubectlharness

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
)

// exportedSession is one line of an export.
type exportedSession struct {
	api.Session
	Events []api.Event `json:"events"`
	// Attachments has the bytes of those that the events name, by id.
	Attachments map[string][]byte `json:"attachments,omitempty"`
}

func (a *app) exportCommand() *cobra.Command {
	var ids []string
	var output string
	const short = "Write sessions as JSON lines or Markdown"
	cmd := a.commandWithName("export NAME", short, func(ctx context.Context, name string) error {
		return a.export(ctx, name, ids, output)
	})
	cmd.Flags().StringSliceVar(&ids, "session", nil, "id of a session; may be repeated (default: all, newest first)")
	cmd.Flags().StringVarP(&output, "output", "o", "jsonl", `"jsonl" for one session a line, or "markdown"`)
	return cmd
}

func (a *app) export(ctx context.Context, name string, ids []string, output string) error {
	if output != "jsonl" && output != "markdown" {
		return errors.New(`-o takes "jsonl" or "markdown"`)
	}
	c, err := a.connect(ctx, name)
	if err != nil {
		return err
	}
	sessions, err := a.selectSessions(ctx, c, ids)
	if err != nil {
		return err
	}
	for _, session := range sessions {
		events, err := a.history(ctx, c, session.ID, "")
		var files map[string][]byte
		if err == nil {
			files, err = a.fetchAttachments(ctx, c, session.ID, events)
		}
		if codeOf(err) == api.CodeNotFound && len(ids) == 0 { // It was deleted after it was listed.
			continue
		}
		if err == nil {
			err = a.writeSession(exportedSession{session, events, files}, output)
		}
		if err != nil {
			return fmt.Errorf("export session %q: %w", session.ID, err)
		}
	}
	return nil
}

func (a *app) writeSession(session exportedSession, output string) error {
	if output == "jsonl" {
		return a.printJSON(session)
	}
	_, err := io.WriteString(a.stdout, markdownOf(session))
	return err
}

// selectSessions returns the sessions with these ids, or without ids all.
func (a *app) selectSessions(ctx context.Context, c *client.Client, ids []string) ([]api.Session, error) {
	if len(ids) == 0 {
		return a.allSessions(ctx, c)
	}
	sessions := make([]api.Session, len(ids))
	for i, id := range ids {
		err := a.withRetry(ctx, func() (err error) {
			sessions[i], err = c.Session(ctx, id)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("export session %q: %w", id, err)
		}
	}
	return sessions, nil
}

// fetchAttachments returns the bytes of all that the events name, by id.
func (a *app) fetchAttachments(
	ctx context.Context, c *client.Client, sessionID string, events []api.Event,
) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, event := range events {
		for _, info := range event.Attachments {
			if files[info.ID] != nil {
				continue
			}
			err := a.withRetry(ctx, func() (err error) {
				files[info.ID], err = c.Attachment(ctx, sessionID, info.ID)
				return err
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}
