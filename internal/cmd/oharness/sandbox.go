package oharness

import (
	"github.com/spf13/cobra"

	"github.com/oharness/oharness-operator/internal/sandbox"
	"github.com/oharness/oharness-operator/internal/version"
)

func (p *process) sandboxCommand() *cobra.Command {
	var listen string
	options := sandbox.Options{Log: p.log}
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Run commands for a harness, until SIGTERM",
		Long: `Run commands for a harness, until SIGTERM.

Commands have the user and the environment of this process, so start it where there is nothing to steal, such as in a
container of its own. At SIGTERM it kills them.`,
		Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			p.log.Info("starting", "version", version.String())
			p.failure = p.withPlainMessage(sandbox.Serve(cmd.Context(), listen, options))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&listen, "listen", "127.0.0.1:8090", "host:port, which needs --token-file, or unix:PATH")
	flags.StringVar(&options.Dir, "dir", "", "directory for the sessions' folders and the commands' home")
	flags.StringVar(&options.TokenFile, "token-file", "", "file with the bearer token; a change applies at once")
	_ = cmd.MarkFlagRequired("dir") // It fails only for a flag that does not exist.
	return cmd
}
