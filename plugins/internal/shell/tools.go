package shell

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/internal/sandbox"
	"github.com/oharness/oharness-operator/internal/shellline"
	"github.com/oharness/oharness-operator/plugins/internal/calltool"
)

// These are in seconds.
const (
	defaultTimeout       = 120
	maxTimeout           = 3600
	maxBackgroundTimeout = 7 * 24 * 3600
	maxWait              = 600
)

// idBytes is the size of a command's id.
const idBytes = 8

type tools struct {
	client     *sandbox.Client
	gitOrigins []string
}

func (t tools) register(r *plugin.Registrar) error {
	return errors.Join(
		r.Tool(calltool.Func("shell", "Run a command line with bash, or with sh if the sandbox has no bash. "+
			"Returns standard output and error together; of long output, the start and the end. "+
			"The timeout is 120 seconds by default, and none in the background.", t.run, splitLines)),
		r.Tool(calltool.Func("shell_output", "Read the output and the state of a command that runs in the background.",
			t.output, plugin.ReadOnly)),
		r.Tool(calltool.Func("shell_kill", "End a command of this session, with all that it has started.",
			t.kill, plugin.SessionLocal)),
	)
}

func splitLines(tool *plugin.Tool) { tool.SubjectParts = shellline.Commands }

type runInput struct {
	Command    string `json:"command" jsonschema:"The command line"`
	Timeout    int    `json:"timeout,omitempty" jsonschema:"Seconds until it is killed, at most 3600"`
	Background bool   `json:"background,omitempty" jsonschema:"Return at once, with an id for shell_output"`
}

func (in runInput) Subject() string { return in.Command }

func (t tools) run(ctx context.Context, call plugin.Call, in runInput) (string, error) {
	timeout, limit := cmp.Or(in.Timeout, defaultTimeout), maxTimeout
	if in.Background {
		timeout, limit = in.Timeout, maxBackgroundTimeout
	}
	switch {
	case strings.TrimSpace(in.Command) == "":
		return "", errors.New("the command is empty")
	case timeout < 0 || timeout > limit:
		return "", fmt.Errorf("the timeout must be from 1 to %d seconds", limit)
	}
	id := commandID(call)
	status, err := t.client.Run(ctx, sandbox.Command{
		Session: call.SessionKey, ID: id, Line: in.Command,
		Timeout: time.Duration(timeout) * time.Second, Background: in.Background, GitOrigins: t.gitOrigins,
	}, call.Output)
	switch {
	case errors.Is(err, sandbox.ErrOutcomeUnknown):
		return "", outcomeUnknown(err, status)
	case err != nil:
		return "", err
	case in.Background:
		return fmt.Sprintf("Started in the background with the id %s.", id), nil
	case status.State == sandbox.Interrupted:
		return "", outcomeUnknown(errStopped, status)
	case status.State != sandbox.Exited:
		return "", errors.New(describe(id, status))
	}
	return describeQuietly(id, status), nil
}

// commandID takes in the turn, because a model may use a call's id again in a later one.
func commandID(call plugin.Call) string {
	sum := sha256.Sum256([]byte(call.TurnID + "\x00" + call.ID))
	return hex.EncodeToString(sum[:idBytes])
}

func checkID(id string) error {
	if decoded, err := hex.DecodeString(id); err != nil || len(decoded) != idBytes {
		return errors.New("that is not an id which shell has returned")
	}
	return nil
}

type outputInput struct {
	ID   string `json:"id" jsonschema:"The id that shell returned"`
	From int64  `json:"from,omitempty" jsonschema:"Skip this many bytes of output, to read only what is new"`
	Wait int    `json:"wait,omitempty" jsonschema:"Seconds to wait for the command to end, at most 600"`
}

func (t tools) output(ctx context.Context, call plugin.Call, in outputInput) (string, error) {
	if err := checkID(in.ID); err != nil {
		return "", err
	}
	if in.From < 0 || in.Wait < 0 || in.Wait > maxWait {
		return "", fmt.Errorf("from must not be negative, and wait must be from 0 to %d seconds", maxWait)
	}
	status, err := t.client.Status(ctx, call.SessionKey, in.ID, in.From, time.Duration(in.Wait)*time.Second)
	if err != nil {
		return "", err
	}
	return describe(in.ID, status), nil
}

type killInput struct {
	ID string `json:"id" jsonschema:"The id that shell returned"`
}

func (t tools) kill(ctx context.Context, call plugin.Call, in killInput) (string, error) {
	if err := checkID(in.ID); err != nil {
		return "", err
	}
	status, err := t.client.Kill(ctx, call.SessionKey, in.ID)
	if err != nil {
		return "", err
	}
	return describe(in.ID, status), nil
}
