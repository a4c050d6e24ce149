package kubectlharness

import (
	"context"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
)

// enqueueTimeout bounds how long queueing a message holds up the reply that is being shown.
const enqueueTimeout = 5 * time.Second

// enqueue keeps a line for after the running turn. The harness gets a message at once, unless it would overtake an
// earlier line. If that fails, the message is sent under the same id when its time has come.
func (c *chat) enqueue(ctx context.Context, line string) {
	if line == "" {
		return
	}
	t := newTurn(line, true)
	inOrder := len(c.queue) == 0 || c.queue[len(c.queue)-1].accepted()
	c.queue = append(c.queue, t)
	if inOrder && !isChatCommand(line) {
		ctx, stop := context.WithTimeout(ctx, enqueueTimeout)
		defer stop()
		_ = c.submit(ctx, t) // An error that lasts is shown then.
	}
	if t.accepted() {
		c.note("Queued.")
	} else {
		c.note("Kept until the turn has ended.")
	}
}

func (c *chat) dequeue() *turn {
	next := c.queue[0]
	c.queue = c.queue[1:]
	return next
}

func (c *chat) sendQueued(ctx context.Context) error {
	next := c.dequeue()
	c.print("\n> %s\n", next.request.Text)
	return c.send(ctx, next)
}

// adoptQueue takes up the turns that the session has behind the running one.
func (c *chat) adoptQueue(ctx context.Context, runningID string) error {
	turns, err := allPages(ctx, c.app, "", func(cursor string) (api.List[api.Turn], error) {
		return c.client.Turns(ctx, c.session, cursor)
	})
	if codeOf(err) == api.CodeMethodNotAllowed { // This harness has no queue.
		return nil
	}
	for _, queued := range turns {
		if queued.State == api.TurnQueued && queued.ID != runningID {
			c.queue = append(c.queue, &turn{Turn: queued, request: api.TurnRequest{Text: queued.Prompt}})
		}
	}
	return err
}
