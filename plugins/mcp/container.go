package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/oharness/oharness-operator/internal/sandbox"
)

const (
	// containerWait is how long the first attempt waits for a container, which may start after the harness.
	containerWait     = 30 * time.Second
	containerInterval = 50 * time.Millisecond
	// installTimeout is how long a command in a container may take to answer at first. It may be fetching its package,
	// and would have to begin again if it were ended.
	installTimeout = 10 * time.Minute
)

// container is a tool container, in which a command server starts an entry's command.
type container struct {
	name, address string
	// expectedBy is when the wait for it to come up ends.
	expectedBy time.Time
}

// start runs a program. Only the container knows which programs exist, so the portable spelling is tried second.
func (c *container) start(ctx context.Context, program sandbox.Program, log func(string)) (*sandbox.Stream, error) {
	client := sandbox.NewClient(c.address, "")
	defer client.Close()
	for {
		stream, err := client.StartProgram(ctx, program, log)
		switch {
		case err == nil:
			return stream, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, sandbox.ErrUnreachable) && time.Now().Before(c.expectedBy):
			time.Sleep(containerInterval)
			continue
		case errors.Is(err, sandbox.ErrUnreachable):
			return nil, fmt.Errorf("container %s is not running", c.name)
		}
		portable := portableCommandLine(program.Args, func(string) bool { return false })
		if !errors.Is(err, sandbox.ErrNoProgram) || slices.Equal(portable, program.Args) {
			return nil, fmt.Errorf("%w in container %s", err, c.name)
		}
		program.Args = portable
	}
}
