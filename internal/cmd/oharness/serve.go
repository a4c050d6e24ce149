package oharness

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"modernc.org/sqlite"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/internal/version"
	"github.com/oharness/oharness-operator/internal/webhost"
)

type serveFlags struct {
	listen, statusListen string
	dataDir, tokenFile   string
	hosts                []string
	drainTimeout         time.Duration
}

func (p *process) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the agent's API until SIGTERM, then hand its turns over to the next start",
		Long: `Serve the agent's API until SIGTERM, then hand its turns over to the next start.

At SIGTERM, a durable turn (PUT) finishes the model call or tool that it is in, and starts no other. It goes on when
the same data directory is served again, as do those that are queued or wait for an approval. New durable turns and
answers are still stored meanwhile. A turn that was started with POST runs to its end, and new ones are refused.
The process exits as soon as nothing runs, or after --drain-timeout.`,
		Args: cobra.NoArgs,
		Run:  func(cmd *cobra.Command, _ []string) { p.failure = p.serve(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8080",
		"address of the API; any but a loopback one needs --token-file")
	flags.StringVar(&f.statusListen, "status-listen", "127.0.0.1:8081",
		"address of /healthz, /readyz, /status and /metrics")
	flags.StringVar(&f.dataDir, "data-dir", "",
		"directory for sessions and plugin data (default: data in the home directory)")
	flags.StringVar(&f.tokenFile, "token-file", "", "file with the API's bearer token; a change applies at once")
	flags.StringSliceVar(&f.hosts, "web-host", nil,
		"public name or URL under which browsers reach the web chat; needs --token-file")
	flags.DurationVar(&f.drainTimeout, "drain-timeout", 2*time.Minute,
		"how long the running steps of durable turns, and other running turns, may take to finish at shutdown")
	return cmd
}

func (p *process) serve(ctx context.Context, f serveFlags) error {
	p.log.Info("starting", "version", version.String())
	p.warnOfIgnoredHosts(f)
	status := newStatus(p.revision)
	ports, err := openPorts(ctx, f, p.log)
	if err != nil {
		return errors.Join(err, p.writeTerminationMessage(reportOf(err)))
	}
	defer ports.close(ctx)
	ports.serve(ports.status, status.handler())

	h, err := p.start(ctx, f)
	if err != nil && ctx.Err() != nil {
		p.log.Info("stopped while starting")
		return nil
	}
	if err != nil {
		return errors.Join(err, p.writeTerminationMessage(reportOf(err)))
	}
	ports.serve(ports.api, h.Handler(harness.HandlerOptions{Token: ports.token, Hosts: f.hosts}))
	status.setHarness(h)
	p.log.Info("serving",
		"api", ports.api.Addr().String(), "status", ports.status.Addr().String(), "revision", p.revision)
	stopTending := tendMemory(ctx)
	defer stopTending()

	select {
	case <-ctx.Done():
	case err = <-ports.failed:
	case <-h.Failed():
		last := h.Report()
		last.Failure = report.FailurePlugin
		err = errors.Join(errors.New("a required plugin has exited"), p.writeTerminationMessage(last))
	}
	// Both ports stay open through the drain: the pod must stay ready for answers to approvals to reach it.
	p.log.Info("draining", "timeout", f.drainTimeout.String())
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.drainTimeout)
	defer cancel()
	if err := h.Drain(drain); err != nil {
		p.log.Warn("interrupting the turns that outlasted the drain")
	}
	return errors.Join(err, h.Close(ctx))
}

// warnOfIgnoredHosts only warns, because such a harness still serves localhost.
func (p *process) warnOfIgnoredHosts(f serveFlags) {
	if len(f.hosts) > 0 && f.tokenFile == "" {
		p.log.Warn("--web-host is ignored without --token-file; only localhost is served")
	}
	for _, host := range f.hosts {
		if webhost.Name(host) == "" {
			p.log.Warn("a value of --web-host is ignored; give one name in ASCII, such as chat.example.com", "value",
				host)
		}
	}
}

func (p *process) start(ctx context.Context, f serveFlags) (*harness.Harness, error) {
	options, err := p.options()
	if err != nil {
		return nil, err
	}
	// A commit is as durable without a sync of its file's timestamps. The setting holds for a whole process, so the
	// store leaves it to the program. Where there is no fdatasync, fsync stays.
	_, _ = sqlite.Fdatasync(true)
	options.CheckModels = true
	options.DataDir = f.dataDir
	if options.DataDir == "" && !options.Ephemeral {
		options.DataDir = filepath.Join(options.HomeDir, "data")
	}
	return harness.New(ctx, options)
}
