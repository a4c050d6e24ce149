// Command oharness-cloud is the gateway between harnesses and Composio.
package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/oharness/oharness-operator/cloud"
	"github.com/oharness/oharness-operator/internal/version"
)

func main() {
	options := cloud.Options{Logger: slog.New(slog.NewJSONHandler(os.Stderr, nil))}
	var listen, statusListen string
	cmd := &cobra.Command{
		Use:   "oharness-cloud",
		Short: "Serve connectors and memory sync to harnesses",
		Long: "Serve connectors and memory sync to harnesses. The environment has COMPOSIO_API_KEY and, " +
			"optionally, COMPOSIO_BASE_URL,\n" +
			"OHARNESS_CONNECTORS_FILE, OHARNESS_FREE_CONNECTOR_APPS and OHARNESS_CONNECTORS_FREE.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.SilenceUsage = true
			options.Logger.Info("starting", "version", version.String())
			if err := options.ReadEnvironment(); err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return cloud.Serve(ctx, options, listen, statusListen)
		},
	}
	version.AddFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&listen, "listen", "127.0.0.1:8090", "address of the API")
	flags.StringVar(&statusListen, "status-listen", "", "address of /healthz, /readyz and /metrics (default: none)")
	flags.StringVar(&options.Issuer, "issuer", "",
		`issuer of the tokens, or "cluster" for the cluster that the gateway runs in`)
	flags.StringVar(&options.Audience, "audience", "",
		`audience of the tokens: "authenticated" for Supabase, the gateway's origin for pods`)
	flags.StringVar(&options.JWKSURL, "jwks-url", "",
		"the issuer's keys (default: the cluster's, or the issuer's /.well-known/jwks.json)")
	flags.StringVar(&options.JWKSCAFile, "jwks-ca-file", "",
		"CA of --jwks-url (default: the pod's for the cluster's keys, else the system's)")
	flags.StringVar(&options.JWKSTokenFile, "jwks-token-file", "",
		"bearer token for --jwks-url (default: the pod's for the cluster's keys)")
	flags.StringArrayVar(&options.AllowSubjects, "allow-subject", nil,
		"glob of the subjects to serve, such as system:serviceaccount:agents:*; may be repeated")
	flags.StringVar(&options.Realm, "realm", "", "prefix of user ids, to keep clusters apart in one Composio project")
	flags.IntVar(&options.RequestsPerMinute, "requests-per-minute", 120, "what one user may send to this process")
	flags.StringVar(&options.DataDir, "data-dir", "", "directory for memory sync, which is off without one")
	if err := cmd.Execute(); err != nil {
		os.Exit(1)
	}
}
