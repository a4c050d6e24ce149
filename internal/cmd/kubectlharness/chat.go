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
	// queue has what was typed while a turn ran, and the turns that the session had queued already.
	queue []*turn
	// open has the unanswered questions of the turn that runs.
	open     []api.Interaction
	reply    replyPrinter
	progress progressNotes
}

func (a *app) chatCommand() *cobra.Command {
	var f sessionFlags
	var latest bool
	const short = "Talk to an agent in the terminal; piped input is one prompt or answer a line"
	cmd := a.commandWithName("chat NAME", short, func(ctx context.Context, name string) error {
		talk, past, err := a.openConversation(ctx, name, f)
		if err == nil && latest {
			past, err = talk.resumeLatest(ctx)
		}
		if err != nil {
			return err
		}
		c := &chat{conversation: talk, terminal: term.IsTerminal(int(os.Stdin.Fd())), lines: make(chan string, 256)}
		c.reply.app = a
		c.progress.app = a
		go c.readLines()
		return c.loop(ctx, past)
	})
	f.addTo(cmd)
	cmd.Flags().BoolVarP(&latest, "continue", "c", false, "go on with the newest session")
	cmd.MarkFlagsMutuallyExclusive("continue", "session")
	return cmd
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
	err := c.replay(ctx, past)
	for {
		if err != nil && !c.terminal {
			return err
		} else if err != nil {
			c.note("error: %v", err)
		}
		if len(c.queue) > 0 && (c.queue[0].accepted() || !isChatCommand(c.queue[0].request.Text)) {
			err = c.sendQueued(ctx)
			continue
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

// replay shows a session so far, and takes up its turns that have not ended.
func (c *chat) replay(ctx context.Context, past []api.Event) error {
	for _, event := range past {
		if event.Type == api.EventTurnStarted {
			c.print("\n> %s\n", event.Text)
		}
		c.show(event)
	}
	if len(past) == 0 || past[len(past)-1].Type == api.EventTurnEnded {
		return nil
	}
	running := &turn{Turn: api.Turn{ID: past[len(past)-1].TurnID, State: api.TurnRunning}}
	if err := c.adoptQueue(ctx, running.ID); err != nil {
		return err
	}
	return c.send(ctx, running)
}

func (c *chat) prompt() (line string, more bool) {
	if len(c.queue) > 0 {
		return c.dequeue().request.Text, true
	}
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
