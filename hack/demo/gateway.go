package main

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/oharness/oharness-operator/cloud"
	"github.com/oharness/oharness-operator/test/cluster"
	"github.com/oharness/oharness-operator/test/fakecomposio"
)

// startGateway runs the real gateway, which trusts the demo cluster's ServiceAccount tokens, before a fake Composio.
func (d demo) startGateway(ctx context.Context) (url string, stop func(), err error) {
	token, err := d.Token(ctx, cluster.SystemNamespace, "oharness-operator")
	if err != nil {
		return "", nil, err
	}
	tokenFile, caFile := filepath.Join(d.dir, "jwks-token"), filepath.Join(d.dir, "ca.crt")
	logs, err := os.Create(filepath.Join(d.dir, "gateway.log"))
	if err != nil {
		return "", nil, err
	}
	err = errors.Join(os.WriteFile(tokenFile, []byte(token), 0o600), os.WriteFile(caFile, d.Config.CAData, 0o600))
	if err != nil {
		return "", nil, err
	}
	key := rand.Text()
	composio := httptest.NewServer(fakecomposio.New(key))
	server := httptest.NewUnstartedServer(nil)
	url = "http://" + server.Listener.Addr().String()
	gateway, err := cloud.New(cloud.Options{
		Issuer: "cluster", Audience: url, AllowSubjects: []string{"system:serviceaccount:default:*"},
		JWKSURL: strings.TrimRight(d.Config.Host, "/") + "/openid/v1/jwks", JWKSCAFile: caFile,
		JWKSTokenFile: tokenFile,
		ComposioKey:   key, ComposioURL: composio.URL, FreeApps: -1, RequestsPerMinute: 600,
		DataDir: filepath.Join(d.dir, "gateway"), Logger: slog.New(slog.NewJSONHandler(logs, nil)),
	})
	if err != nil {
		return "", nil, err
	}
	server.Config.Handler = gateway.Handler()
	server.Start()
	return url, func() {
		server.Close()
		composio.Close()
		_ = gateway.Close() // Its directory is about to be removed.
	}, nil
}
