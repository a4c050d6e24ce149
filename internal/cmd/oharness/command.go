// Package oharness is the command line of oharness.
package oharness

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/internal/version"
)

// Exit codes.
const (
	exitFailed = 1
	exitUsage  = 2
)

// process holds what the verbs share.
type process struct {
	addPlugins func(harness.Options) harness.Options
	log        *slog.Logger
	// failure is the error of a verb that ran, as opposed to one in the command line.
	failure error

	projectDir     string
	ephemeral      bool
	revision       int64
	terminationLog string
}

// Run runs the command until it is done or ctx ends, and returns its exit code.
func Run(ctx context.Context, args []string, addPlugins func(harness.Options) harness.Options) int {
	p := &process{addPlugins: addPlugins, log: slog.New(slog.NewJSONHandler(os.Stderr, nil))}
	root := &cobra.Command{
		Use:   "oharness",
		Short: "Run an AI agent",
		Long: "Run an AI agent. " +
			"Its config.json and plugins.json are read from $OHARNESS_HOME, by default ~/.oharness.",
	}
	root.CompletionOptions.DisableDefaultCmd = true
	version.AddFlag(root)
	flags := root.PersistentFlags()
	flags.StringVar(&p.projectDir, "project-dir", "",
		"directory with the project's AGENTS.md, skills, bundles and rules")
	flags.BoolVar(&p.ephemeral, "ephemeral", false,
		"leave connector-cloud off by default, and without --data-dir keep nothing")
	flags.Int64Var(&p.revision, "revision", 0, "number by which reports name this configuration")
	flags.StringVar(&p.terminationLog, "termination-log", "",
		"file to write the report to after a check or a failed start")
	root.AddCommand(p.serveCommand(), p.checkCommand(), p.sandboxCommand())
	root.AddCommand(p.copySelfCommand(), p.copySkillsCommand())
	root.SetArgs(args)
	if err := root.ExecuteContext(ctx); err != nil {
		return exitUsage
	}
	if p.failure == nil {
		return 0
	}
	p.log.Error("oharness failed", "error", p.failure.Error())
	return exitFailed
}

func (p *process) options() (harness.Options, error) {
	home, err := harness.DefaultHome()
	options := harness.Options{HomeDir: home, ProjectDir: p.projectDir, Ephemeral: p.ephemeral, Logger: p.log}
	return p.addPlugins(options), err
}

// reportOf returns the report of a start or check that failed. Any error but the harness's own is due to a flag.
func reportOf(err error) report.Report {
	if failed, ok := errors.AsType[*harness.StartError](err); ok {
		return failed.Report
	}
	return report.Report{Version: report.Version, Failure: report.FailureSettings, Plugins: []report.Plugin{}}
}

// writeTerminationMessage writes the report where the kubelet takes the termination message from.
func (p *process) writeTerminationMessage(r report.Report) error {
	if p.terminationLog == "" {
		return nil
	}
	r.Revision = p.revision
	return os.WriteFile(p.terminationLog, r.TerminationMessage(), 0o600)
}

// withPlainMessage makes an error the termination message, and returns it.
func (p *process) withPlainMessage(failure error) error {
	if failure == nil || p.terminationLog == "" {
		return failure
	}
	return errors.Join(failure, os.WriteFile(p.terminationLog, []byte(failure.Error()), 0o600))
}
