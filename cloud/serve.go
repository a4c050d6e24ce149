package cloud

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/oharness/oharness-operator/cloud/composio"
)

// ReadEnvironment sets the options that come from environment variables.
func (o *Options) ReadEnvironment() (err error) {
	o.ComposioKey, o.ComposioURL = os.Getenv(composio.KeyEnv), os.Getenv(composio.BaseURLEnv)
	const usual = "connectors.json"
	if o.ConnectorsFile = os.Getenv("OHARNESS_CONNECTORS_FILE"); o.ConnectorsFile != "" && !filepath.IsAbs(o.ConnectorsFile) {
		return errors.New("OHARNESS_CONNECTORS_FILE must be an absolute path")
	} else if _, err := os.Lstat(usual); err == nil {
		o.ConnectorsFile = cmp.Or(o.ConnectorsFile, usual)
	}
	if o.FreeApps, err = strconv.Atoi(cmp.Or(os.Getenv("OHARNESS_FREE_CONNECTOR_APPS"), "2")); err != nil || o.FreeApps < 0 {
		return errors.New("OHARNESS_FREE_CONNECTOR_APPS must be a number from zero up")
	}
	free, err := strconv.ParseBool(cmp.Or(os.Getenv("OHARNESS_CONNECTORS_FREE"), "0"))
	if err != nil {
		return errors.New("OHARNESS_CONNECTORS_FREE must be 1 or 0")
	} else if free {
		o.FreeApps = -1
	}
	return nil
}

// Serve runs a gateway until ctx ends, and then lets the executions that are under way finish. An empty statusListen
// serves no status.
func Serve(ctx context.Context, options Options, listen, statusListen string) (err error) {
	g, err := New(options)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	servers, ctx := errgroup.WithContext(ctx)
	defer func() {
		stop()
		err = errors.Join(err, servers.Wait(), g.Close())
	}()
	start := func(address string, handler http.Handler) (string, error) {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err != nil {
			return "", err
		}
		server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 3 * time.Minute, MaxHeaderBytes: 64 << 10}
		servers.Go(func() error {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
		servers.Go(func() error {
			<-ctx.Done()
			grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), composio.ExecuteTimeout+20*time.Second)
			defer cancel()
			return server.Shutdown(grace)
		})
		return listener.Addr().String(), nil
	}
	if listen, err = start(listen, g.Handler()); err == nil && statusListen != "" {
		statusListen, err = start(statusListen, g.StatusHandler())
	}
	if err == nil {
		g.log.InfoContext(ctx, "serving", "api", listen, "status", statusListen)
		<-ctx.Done()
	}
	return err
}
