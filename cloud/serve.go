package cloud

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/oharness/oharness-operator/cloud/composio"
)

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
		server := &http.Server{
			Handler:           handler,
			ReadHeaderTimeout: 10 * time.Second,
			ReadTimeout:       3 * time.Minute,
			MaxHeaderBytes:    64 << 10,
		}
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
	apiAddress, err := start(listen, g.Handler())
	if err != nil {
		return err
	}
	var statusAddress string
	if statusListen != "" {
		statusAddress, err = start(statusListen, g.StatusHandler())
		if err != nil {
			return err
		}
	}
	g.log.InfoContext(ctx, "serving", "api", apiAddress, "status", statusAddress)
	<-ctx.Done()
	return nil
}
