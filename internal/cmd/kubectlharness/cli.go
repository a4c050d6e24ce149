// Package kubectlharness is kubectl harness.
package kubectlharness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/klog/v2"
)

// Exit codes. Those beyond exitError are the outcomes of "run".
const (
	exitFailed      = 1
	exitError       = 2
	exitCancelled   = 3
	exitInterrupted = 4
)

// app holds the flags and streams that the verbs share.
type app struct {
	kubeFlags      *genericclioptions.ConfigFlags
	url, tokenFile string
	maxWait        time.Duration
	// out and notes are safe for a terminal. Results go to the first, and all else to the second.
	out, notes io.Writer
	exitCode   int
}

// Main runs the command, and returns its exit code.
func Main(args []string) int {
	klog.SetLogger(logr.Discard()) // A port-forward logs each connection that a rollout breaks.
	a := &app{
		kubeFlags: genericclioptions.NewConfigFlags(true),
		out:       escapingWriter{os.Stdout},
		notes:     escapingWriter{os.Stderr},
	}
	root := &cobra.Command{
		Use: "kubectl-harness", Short: "Talk to an agent, approve its calls, and connect its apps",
		Annotations:  map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl harness"},
		SilenceUsage: true, SilenceErrors: true,
	}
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
	}
	for _, verb := range verbs {
		verb.ValidArgsFunction = a.completeName
		root.AddCommand(verb)
	}
	root.SetArgs(args[1:])
	if filepath.Base(args[0]) == "kubectl_complete-harness" { // kubectl asks a program of this name for completions.
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, args[1:]...))
	}
	if err := root.ExecuteContext(context.Background()); err != nil {
		a.note("error: %v", err)
		return exitError
	}
	return a.exitCode
}

func (a *app) note(format string, args ...any) { _, _ = fmt.Fprintf(a.notes, format+"\n", args...) }

func (a *app) print(format string, args ...any) { _, _ = fmt.Fprintf(a.out, format, args...) }

// namedVerb makes a verb that takes NAME, which --url makes optional.
func (a *app) namedVerb(use, short string, run func(ctx context.Context, name string) error) *cobra.Command {
	runE := func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && a.url == "" {
			return errors.New("name a Harness, or give --url")
		}
		return run(cmd.Context(), strings.Join(args, ""))
	}
	return &cobra.Command{Use: use, Short: short, Args: cobra.MaximumNArgs(1), RunE: runE}
}

func (a *app) completeName(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if k, err := a.kube(); err == nil && len(args) == 0 {
		names = k.harnessNames(cmd.Context())
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
