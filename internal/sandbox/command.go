package sandbox

import (
	"context"
	"sync"
	"time"
)

// stopCause is why a command is killed.
type stopCause State

func (c stopCause) Error() string { return string(c) }

// command is the record of a command, and while it runs the owner of its processes.
type command struct {
	Command
	began time.Time
	stop  context.CancelCauseFunc
	// ended is closed when the shell has ended, and gone when all that it started has too.
	ended, gone chan struct{}

	mu        sync.Mutex
	tree      tree
	result    Status
	output    output
	followers int
	abandon   *time.Timer
}

// Write takes the command's output.
func (c *command) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.output.write(data)
	return len(data), nil
}

func (c *command) setResult(result Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.result = result
	c.watchFollowers(0)
}

func (c *command) status(from int64) Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := c.result
	status.Output, status.Next = c.output.since(from, status.State == Running)
	return status
}

// follow counts a client until it leaves. Without any for that long, a command in the foreground is killed.
func (c *command) follow(patience time.Duration) (leave func()) {
	add := func(n int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.followers += n
		c.watchFollowers(patience)
	}
	add(1)
	return func() { add(-1) }
}

// watchFollowers is called with mu held.
func (c *command) watchFollowers(patience time.Duration) {
	if c.abandon != nil {
		c.abandon.Stop()
	}
	if c.followers == 0 && !c.Background && c.result.State == Running {
		c.abandon = time.AfterFunc(patience, func() { c.stop(stopCause(Abandoned)) })
	}
}

func newCommand(spec Command, state State) (context.Context, *command) {
	ctx, stop := context.WithCancelCause(context.Background())
	spec.Line = ""
	return ctx, &command{
		Command: spec, began: time.Now(), stop: stop, result: Status{State: state},
		ended: make(chan struct{}), gone: make(chan struct{}),
	}
}

func (c *command) key() commandKey { return commandKey{c.Session, c.ID} }
