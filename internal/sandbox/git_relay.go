package sandbox

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/oharness/oharness-operator/internal/duplex"
)

const (
	// gitPath upgrades a connection to gitProtocol. That is HTTP/2, with the sandbox as the client.
	gitPath     = "/v1/git"
	gitProtocol = "oharness-git"
	// gitWait is how long git waits for a harness to connect.
	gitWait = 15 * time.Second
	// Each end pings a silent connection, so that it notices a pod that has vanished.
	gitPingAfter   = 3 * time.Second
	gitPingTimeout = 10 * time.Second
)

// gitRelay takes git's requests on loopback, and passes them to a harness over a connection that the harness opened.
// It decides nothing. It listens once a command needs it.
type gitRelay struct {
	log  *slog.Logger
	wait time.Duration

	mu       sync.Mutex
	loopback *http.Server
	address  string
	// harnesses has the newest last. A harness that has vanished may still be among them.
	harnesses []*http.ClientConn
	// arrived is closed and replaced when a harness connects.
	arrived chan struct{}
	serving sync.WaitGroup
}

func (s *Server) routeGit() {
	s.git = &gitRelay{log: s.Log, wait: gitWait, arrived: make(chan struct{})}
	s.routes.HandleFunc("GET "+gitPath, s.git.accept)
}

// environment returns env with the settings that send git to the relay for origins such as "https://github.com".
func (g *gitRelay) environment(env, origins []string) ([]string, error) {
	if len(origins) == 0 {
		return env, nil
	}
	base, err := g.listen()
	if err != nil {
		return nil, fmt.Errorf("listen for git: %w", err)
	}
	count := 0 // The image's own settings stay.
	for _, variable := range env {
		if value, ok := strings.CutPrefix(variable, "GIT_CONFIG_COUNT="); ok {
			count, _ = strconv.Atoi(value)
		}
	}
	set := func(key, value string) {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key))
		env = append(env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
		count++
	}
	set("http."+base+".proxy", "")
	for _, origin := range origins {
		set("url."+base+strings.Replace(origin, "://", "/", 1)+"/.insteadOf", origin+"/")
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count), "GIT_TERMINAL_PROMPT=0"), nil
}

func (g *gitRelay) listen() (baseURL string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.loopback == nil {
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		g.address = listener.Addr().String()
		g.loopback = &http.Server{Handler: http.HandlerFunc(g.forward), ReadHeaderTimeout: time.Minute}
		g.serving.Go(func() { _ = g.loopback.Serve(listener) })
	}
	return "http://" + g.address + "/", nil
}

func (g *gitRelay) close() {
	g.mu.Lock()
	if g.loopback != nil {
		_ = g.loopback.Close()
	}
	for _, harness := range g.harnesses {
		_ = harness.Close()
	}
	g.mu.Unlock()
	g.serving.Wait()
}

// accept takes the connection of a harness.
func (g *gitRelay) accept(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") != gitProtocol {
		refuse(w, http.StatusUpgradeRequired, "this route needs an upgrade to "+gitProtocol)
		return
	}
	conn, _, err := switchProtocol(w, gitProtocol) // Nothing was read ahead: the harness waits for the reply.
	if err != nil {
		return
	}
	harness, err := gitClientOn(r.Context(), conn)
	if err != nil {
		g.log.Warn("cannot take the harness's connection for git", "error", err.Error())
		_ = conn.Close()
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.harnesses = append(slices.DeleteFunc(g.harnesses, isBroken), harness)
	close(g.arrived)
	g.arrived = make(chan struct{})
}

func gitClientOn(ctx context.Context, conn net.Conn) (*http.ClientConn, error) {
	transport := &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		Protocols:   onlyHTTP2(),
		HTTP2:       &http.HTTP2Config{SendPingTimeout: gitPingAfter, PingTimeout: gitPingTimeout},
	}
	return transport.NewClientConn(ctx, "http", "harness:80")
}

func onlyHTTP2() *http.Protocols {
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true)
	return protocols
}

func isBroken(conn *http.ClientConn) bool { return conn.Err() != nil }

// awaitHarness returns nil if none connects in time.
func (g *gitRelay) awaitHarness(ctx context.Context) *http.ClientConn {
	ctx, cancel := context.WithTimeout(ctx, g.wait)
	defer cancel()
	for {
		g.mu.Lock()
		g.harnesses = slices.DeleteFunc(g.harnesses, isBroken)
		harnesses, arrived := slices.Clone(g.harnesses), g.arrived
		g.mu.Unlock()
		if len(harnesses) > 0 {
			return harnesses[len(harnesses)-1]
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return nil
		}
	}
}

// forward answers git. Git shows the body of a refusal if it is plain text.
func (g *gitRelay) forward(w http.ResponseWriter, r *http.Request) {
	harness := g.awaitHarness(r.Context())
	if harness == nil {
		http.Error(w, "Git goes through the harness, which is not connected. Try again shortly.",
			http.StatusServiceUnavailable)
		return
	}
	duplex.Allow(w, r)
	proxy := httputil.ReverseProxy{
		Transport: harness,
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL.Scheme = "http"
			request.Out.URL.Host = "harness"
		},
		ErrorLog: slog.NewLogLogger(g.log.Handler(), slog.LevelDebug),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			http.Error(w, "Git goes through the harness, whose connection was lost. Try again.", http.StatusBadGateway)
		},
	}
	proxy.ServeHTTP(w, r)
}
