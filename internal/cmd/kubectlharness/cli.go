// Package kubectlharness is kubectl harness.
package kubectlharness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/klog/v2"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/internal/version"
)

// Exit codes. Those beyond exitCommandError are the outcomes of "run" and "wait".
const (
	exitTurnFailed      = 1
	exitCommandError    = 2
	exitTurnCancelled   = 3
	exitTurnInterrupted = 4
)

// app holds the flags and streams that the verbs share.
type app struct {
	kubeFlags      *genericclioptions.ConfigFlags
	url, tokenFile string
	maxWait        time.Duration
	// stdout and stderr are safe for a terminal. Results go to the first, and all else to the second.
	stdout, stderr io.Writer
	exitCode       int
	// awaitsURL has a verb wait for a harness that is not at --url yet. Other verbs take that for a wrong address.
	awaitsURL bool
	// midReply says that stdout ends within a line of a reply, and waiting that the harness has been noted as away.
	midReply, waiting atomic.Bool
}

// Main runs the command, and returns its exit code.
func Main(args []string) int {
	klog.SetLogger(logr.Discard()) // A port-forward logs each connection that a rollout breaks.
	a := &app{
		kubeFlags: genericclioptions.NewConfigFlags(true),
		stdout:    escapingWriter{os.Stdout},
		stderr:    escapingWriter{os.Stderr},
	}
	root := &cobra.Command{
		Use: "kubectl-harness", Short: "Talk to an agent, approve its calls, and connect its apps",
		Annotations:  map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl harness"},
		SilenceUsage: true, SilenceErrors: true,
	}
	version.AddFlag(root)
	flags := root.PersistentFlags()
	a.kubeFlags.AddFlags(flags)
	flags.StringVar(&a.url, "url", "",
		"address of a harness to talk to directly; NAME is then needed only to read its token")
	flags.StringVar(&a.tokenFile, "token-file", "",
		"file with the harness's token (default: $OHARNESS_TOKEN, else its Secret)")
	flags.DurationVar(&a.maxWait, "wait", 5*time.Minute,
		"how long to wait for a harness that is starting or rolling out")
	verbs := []*cobra.Command{
		a.statusCommand(), a.chatCommand(), a.runCommand(), a.openCommand(), a.sessionsCommand(), a.restartCommand(),
		a.waitCommand(), a.approvalsCommand(), a.approveCommand(), a.denyCommand(), a.exportCommand(),
		a.usageCommand(),
	}
	for _, verb := range verbs {
		verb.ValidArgsFunction = a.completeFrom(&v1.HarnessList{})
		root.AddCommand(verb)
	}
	root.AddCommand(a.triggerCommand(), a.logsCommand())
	root.SetArgs(args[1:])
	if filepath.Base(args[0]) == "kubectl_complete-harness" { // kubectl asks a program of this name for completions.
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, args[1:]...))
	}
	if err := root.ExecuteContext(context.Background()); err != nil {
		a.note("error: %v", err)
		return exitCommandError
	}
	return a.exitCode
}

func (a *app) note(format string, args ...any) {
	wasMidReply := a.midReply.Swap(false)
	if wasMidReply {
		format = "\n" + format
	}
	_, _ = fmt.Fprintf(a.stderr, format+"\n", args...)
}

// printJSON prints one line. What a.stdout escapes is still valid JSON.
func (a *app) printJSON(value any) error { return json.NewEncoder(a.stdout).Encode(value) }

func checkJSONOutput(output string) error {
	if output != "" && output != "json" {
		return errors.New(`-o takes "json" alone`)
	}
	return nil
}

func (a *app) print(format string, args ...any) { _, _ = fmt.Fprintf(a.stdout, format, args...) }

// commandWithName makes a verb that takes NAME, which --url makes optional.
func (a *app) commandWithName(use, short string, run func(ctx context.Context, name string) error) *cobra.Command {
	return a.commandWithIDs(use, short, 0, func(ctx context.Context, name string, _ []string) error {
		return run(ctx, name)
	})
}

// commandWithIDs makes a commandWithName that takes so many ids after NAME.
func (a *app) commandWithIDs(
	use, short string,
	count int,
	run func(ctx context.Context, name string, ids []string) error,
) *cobra.Command {
	runE := func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > count:
			return run(cmd.Context(), args[0], args[1:])
		case len(args) == count && a.url != "":
			return run(cmd.Context(), "", args)
		case count == 0:
			return errors.New("name a Harness, or give --url")
		default:
			return fmt.Errorf("usage: kubectl harness %s", use)
		}
	}
	return &cobra.Command{Use: use, Short: short, Args: cobra.MaximumNArgs(count + 1), RunE: runE}
}
