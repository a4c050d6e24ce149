// Package cloud is the gateway between harnesses and Composio. It holds the project's key so that no agent has to,
// takes the user from a verified token, and runs allowed tools only. An allowed subject may act for people, who are
// users of their own below it. Connectors need no database, so any number of replicas can serve them.
package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/time/rate"

	"github.com/oharness/oharness-operator/cloud/composio"
	"github.com/oharness/oharness-operator/cloud/wire"
)

// maxTrackedUsers bounds the memory of the rate limits. The user who has been quiet longest is forgotten.
const maxTrackedUsers = 50_000

// Options configures a gateway.
type Options struct {
	// Issuer is that of the tokens, or "cluster" for the cluster that the gateway runs in. Audience is theirs.
	Issuer, Audience string
	// JWKSURL defaults to the cluster's, or else to the issuer's /.well-known/jwks.json. JWKSCAFile and JWKSTokenFile
	// are needed to fetch it; for the cluster's they default to the pod's.
	JWKSURL, JWKSCAFile, JWKSTokenFile string
	// AllowSubjects are globs, of which a token's subject must match one. ServiceAccounts are refused without them,
	// since any pod can ask for a token of any audience. Only a subject that they match may act for a person.
	AllowSubjects []string
	// Realm is put before each user id, to keep clusters apart in one Composio project.
	Realm string

	ComposioKey, ComposioURL string
	// ConnectorsFile narrows or lists the apps. Empty reads none.
	ConnectorsFile string
	// FreeApps is how many apps a user without a paid plan may use. A negative number is no limit.
	FreeApps int
	// RequestsPerMinute is what one user may send to one process, on average. All of them may come at once.
	RequestsPerMinute int
	// DataDir turns memory sync on. One gateway uses it at a time.
	DataDir string
	Logger  *slog.Logger
}

// Gateway serves the routes of package wire.
type Gateway struct {
	options  Options
	log      *slog.Logger
	verifier *verifier
	service  *composio.Client
	catalog  *catalog
	memories *memories
	limits   *lru.Cache[string, *rate.Limiter]
	requests *prometheus.CounterVec
}

// New checks the options and reads the files. It does not use the network.
func New(options Options) (_ *Gateway, err error) {
	if strings.TrimSpace(options.ComposioKey) == "" {
		return nil, fmt.Errorf("%s is not set", composio.KeyEnv)
	}
	if options.RequestsPerMinute < 1 || strings.ContainsAny(options.Realm, ",: ") {
		return nil, errors.New("the rate limit must be above zero, and a realm has no comma, colon or space")
	}
	g := &Gateway{
		options: options,
		log:     cmp.Or(options.Logger, slog.Default()),
		service: composio.New(options.ComposioKey, options.ComposioURL),
		requests: prometheus.NewCounterVec(
			prometheus.CounterOpts{Name: "oharness_cloud_requests_total", Help: "Requests that were answered."},
			[]string{"route", "code"},
		),
	}
	g.verifier, err = newVerifier(options)
	if err != nil {
		return nil, err
	}
	g.catalog, err = newCatalog(g.service, options.ConnectorsFile, g.log)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", options.ConnectorsFile, err)
	}
	g.limits, err = lru.New[string, *rate.Limiter](maxTrackedUsers)
	if err != nil {
		return nil, err
	}
	if options.DataDir != "" {
		g.memories, err = openMemories(options.DataDir)
		if err != nil {
			return nil, err
		}
	}
	return g, nil
}

// Close releases the data directory and the connections.
func (g *Gateway) Close() error {
	g.service.Close()
	g.verifier.tokens.Client.CloseIdleConnections()
	if g.memories == nil {
		return nil
	}
	return g.memories.lock.Unlock()
}

// Handler returns the API.
func (g *Gateway) Handler() http.Handler {
	mux := http.NewServeMux()
	handle(g, mux, wire.PathCatalog, g.listCatalog)
	handle(g, mux, wire.PathStatus, g.status)
	handle(g, mux, wire.PathLink, g.linkOrRemove)
	handle(g, mux, wire.PathExecute, g.execute)
	if g.memories != nil {
		handle(g, mux, wire.PathMemoryGet, g.memories.get)
		handle(g, mux, wire.PathMemoryPut, g.memories.put)
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeError(w, &wire.Error{
			Code:    wire.CodeNotFound,
			Message: "the gateway has no such route: all take POST, and memory sync needs its --data-dir",
		})
	})
	return mux
}

// StatusHandler returns /healthz, /readyz and /metrics, which hold nothing secret. Readiness does not depend on
// Composio: a gateway that is up can say that Composio is down.
func (g *Gateway) StatusHandler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(g.requests, collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	for _, probe := range []string{"GET /healthz", "GET /readyz"} {
		mux.HandleFunc(probe, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	}
	return mux
}
