package kubectlharness

import (
	"bufio"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/internal/document"
)

type chat struct {
	*conversation
	terminal bool
	lines    chan string
	// queuedPrompt is a piped line that was no answer to a question, and so is the next prompt.
	queuedPrompt string
	// streamed is what has been printed of the reply that is being written.
	streamed strings.Builder
}

func (a *app) chatCommand() *cobra.Command {
	var f runFlags
	var latest bool
	const short = "Talk to an agent in the terminal; piped input is one prompt or answer a line"
	cmd := a.namedVerb("chat NAME", short, func(ctx context.Context, name string) error {
		talk, past, err := a.openConversation(ctx, name, f)
		if err == nil && latest {
			past, err = talk.resumeLatest(ctx)
		}
		if err != nil {
			return err
		}
		c := &chat{conversation: talk, terminal: term.IsTerminal(int(os.Stdin.Fd())), lines: make(chan string, 256)}
		go c.readLines()
		return c.loop(ctx, past)
	})
	f.addSessionFlags(cmd)
	cmd.Flags().BoolVarP(&latest, "continue", "c", false, "go on with the newest session")
	cmd.MarkFlagsMutuallyExclusive("continue", "session")
	return cmd
}

func (c *conversation) resumeLatest(ctx context.Context) ([]api.Event, error) {
	sessions, err := c.client.Sessions(ctx, "")
	if err != nil || len(sessions.Items) == 0 {
		return nil, err
	}
	return c.resume(ctx, sessions.Items[0].ID)
}

// readLines sends standard input to c.lines. It ends with the input or with the process.
func (c *chat) readLines() {
	defer close(c.lines)
	input := bufio.NewReader(os.Stdin)
	if !c.terminal {
		input = bufio.NewReader(document.Reader(os.Stdin))
	}
	for {
		line, err := input.ReadString('\n')
		if line != "" {
			c.lines <- strings.TrimSpace(line)
		}
		if err != nil {
			return
		}
	}
}

func (c *chat) loop(ctx context.Context, past []api.Event) error {
	if c.terminal {
		c.note("Type a message, or /help.")
	}
	// A turn that is still running is followed from its start, so that its open questions are asked.
	ended := len(past)
	for ended > 0 && past[ended-1].Type != api.EventTurnEnded {
		ended--
	}
	for _, event := range past[:ended] {
		if event.Type == api.EventTurnStarted {
			c.print("\n> %s\n", event.Text)
		}
		c.show(event)
	}
	var err error
	if ended < len(past) {
		c.cursor = past[ended].ID
		c.print("\n> %s\n", past[ended].Text)
		err = c.send(ctx, "")
	}
	for {
		if err != nil && !c.terminal {
			return err
		} else if err != nil {
			c.note("error: %v", err)
		}
		line, more := c.prompt()
		if !more || line == "/exit" || line == "/quit" {
			break
		}
		err = c.handleLine(ctx, line)
	}
	if c.terminal && c.session != "" {
		c.note("\nGo on with: --session %s", c.session)
	}
	return nil
}

func (c *chat) prompt() (line string, more bool) {
	if c.queuedPrompt != "" {
		line = c.queuedPrompt
		c.queuedPrompt = ""
		return line, true
	}
	if c.terminal {
		c.print("\n> ")
	}
	line, more = <-c.lines
	return line, more
}
