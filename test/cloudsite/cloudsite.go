// Package cloudsite runs the real gateway on loopback, between a fake issuer and a fake Composio.
package cloudsite

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/oharness/oharness-operator/cloud"
	"github.com/oharness/oharness-operator/test/fakecomposio"
	"github.com/oharness/oharness-operator/test/fakeissuer"
)

// Key is the Composio project's.
const Key = "c0mp0s10-k3y"

// Site is a running gateway.
type Site struct {
	*fakecomposio.Server
	URL, ComposioURL string
	Issuer           *fakeissuer.Issuer
	// Requests counts those to the gateway, which drops them while it is Down.
	Requests atomic.Int32
	Down     atomic.Bool
	Close    func() error
}

// Start starts a gateway with a free plan of two apps. Without allowSubjects, no login may act for a person.
func Start(dataDir string, log *slog.Logger, allowSubjects ...string) (*Site, error) {
	s := &Site{Server: fakecomposio.New(Key), Issuer: fakeissuer.Start()}
	composio := httptest.NewServer(s.Server)
	gateway, err := cloud.New(cloud.Options{
		Issuer: s.Issuer.URL, Audience: fakeissuer.Audience, ComposioKey: Key, ComposioURL: composio.URL,
		FreeApps: 2, RequestsPerMinute: 6000, DataDir: dataDir, Logger: log, AllowSubjects: allowSubjects,
	})
	if err != nil {
		return nil, err
	}
	handler := gateway.Handler()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Requests.Add(1)
		if s.Down.Load() {
			panic(http.ErrAbortHandler)
		}
		handler.ServeHTTP(w, r)
	}))
	s.URL = front.URL
	s.ComposioURL = composio.URL
	s.Close = func() error {
		front.Close()
		composio.Close()
		s.Issuer.Close()
		return gateway.Close()
	}
	return s, nil
}
