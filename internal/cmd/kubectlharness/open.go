package kubectlharness

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/oharness/oharness-operator/internal/duplex"
)

func (a *app) openCommand() *cobra.Command {
	var port int
	var printOnly bool
	cmd := a.commandWithName("open NAME", "Open the web chat, signed in", func(ctx context.Context, name string) error {
		c, err := a.connect(ctx, name)
		if err != nil {
			return err
		}
		ticket, err := c.Ticket(ctx)
		if err != nil {
			return err
		}
		// A fragment is sent to no server, and the ticket is spent as soon as the page has loaded.
		announce := func(site string) {
			link := strings.TrimRight(site, "/") + "/#ticket=" + ticket.Code
			a.note("This link signs one browser tab in, within two minutes:")
			a.print("%s\n", link)
			if !printOnly {
				openBrowser(link)
			}
		}
		if a.url != "" {
			announce(a.url)
			if !printOnly {
				time.Sleep(time.Second) // The browser has to be started before this process ends.
			}
			return nil
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err != nil {
			return err
		}
		announce("http://" + listener.Addr().String())
		a.note("Ctrl-C closes the connection.")
		return (&http.Server{Handler: a.relay(c.HTTP.Transport), ReadHeaderTimeout: time.Minute}).Serve(listener)
	})
	cmd.Flags().IntVar(&port, "port", 0, "local port (default: any that is free)")
	cmd.Flags().BoolVar(&printOnly, "no-browser", false, "print the link, and start no browser")
	return cmd
}

// relay keeps one local address through rollouts. It adds no token, so other users of the machine gain nothing by it.
func (a *app) relay(tunnel http.RoundTripper) http.Handler {
	proxy := &httputil.ReverseProxy{
		Transport: tunnel,
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "localhost" },
		ErrorLog:  log.New(io.Discard, "", 0),
		ModifyResponse: func(*http.Response) error {
			a.noteConnected()
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				a.noteWaiting(err)
			}
			http.Error(w, "The harness cannot be reached. It may be rolling out.", http.StatusBadGateway)
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		duplex.Allow(w, r)
		proxy.ServeHTTP(w, r)
	})
}
