package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/test/binary"
	"github.com/oharness/oharness-operator/test/fakecloud"
	"github.com/oharness/oharness-operator/test/fakeissuer"
)

const (
	everySetting = `{
		"model": "bedrock/claude", "fallbackModels": ["openai/instant"], "permissions": {"mode": "auto"},
		"budgets": [{"period": "day", "tokens": 1000000000}],
		"access": {"url": "http://localhost", "oidc": {"issuer": %q, "clientID": %q}, "keysDir": %q, "users": ["*"]}}`
	everyPlugin = `{"runtimePlugins": [
		{"id": "audit-jsonl"}, {"id": "files"},
		{"id": "model-openai", "config": {"baseURL": "%[1]s/chat"}},
		{"id": "model-anthropic", "config": {"providers": {
			"bedrock": {"platform": "bedrock", "region": %[2]q, "baseURL": %[1]q}}}},
		{"id": "traces-otlp", "config": {"endpoint": "%[1]s/sink/traces"}},
		{"id": "notify-webhook", "config": {"url": "%[1]s/sink/notices"}},
		{"id": "mcp", "config": {"mcpServers": {"tools": {"url": "%[1]s/mcp"}}}},
		{"id": "shell", "config": {"url": %[3]q, "tokenFile": %[4]q}}]}`
)

// everything is a harness with all features on, and the servers that they need.
type everything struct {
	harness
	sandbox *binary.Server
	issuer  *fakeissuer.Issuer
	outside *httptest.Server
}

func startEverything(ctx context.Context, home string) everything {
	e := everything{issuer: fakeissuer.Start(), outside: httptest.NewServer(outsideWorld())}
	token := filepath.Join(home, "token")
	write(token, []byte(fakecloud.PodToken))
	e.sandbox = must(binary.Serve(ctx, []string{"PATH=" + os.Getenv("PATH")}, builtHarness,
		"sandbox", "--listen=127.0.0.1:0", "--dir="+filepath.Join(home, "sandbox"), "--token-file="+token))
	keys := filepath.Join(home, "keys")
	write(filepath.Join(keys, "bench"), []byte("key-of-bench"))
	write(filepath.Join(home, config.SettingsFile),
		fmt.Appendf(nil, everySetting, e.issuer.URL, fakeissuer.Audience, keys))
	write(filepath.Join(home, config.PluginsFile),
		fmt.Appendf(nil, everyPlugin, e.outside.URL, fakecloud.Region, e.sandbox.API, token))
	env := []string{
		"OHARNESS_HOME=" + home, "AWS_ENDPOINT_URL_STS=" + e.outside.URL + "/sts",
		"AWS_WEB_IDENTITY_TOKEN_FILE=" + token, "AWS_ROLE_ARN=" + fakecloud.AWSRole,
	}
	e.harness = harness{must(binary.Serve(ctx, env, builtHarness,
		"serve", "--listen=127.0.0.1:0", "--status-listen=127.0.0.1:0"))}
	if status := fetch(ctx, http.MethodGet, e.Status+"/status", ""); strings.Contains(status, `"state":"failed"`) {
		log.Panicf("a plugin has failed: %s", status)
	}
	return e
}

func outsideWorld() http.Handler {
	tools := mcp.NewServer(&mcp.Implementation{Name: "tools"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "ping"},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "pong"}}}, nil, nil
		})
	mux := http.NewServeMux()
	mux.Handle("/", fakecloud.New())
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil))
	mux.HandleFunc("/chat/", instantModel)
	mux.HandleFunc("/sink/", func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	return mux
}

// useAll calls each kind of tool, and comes in by each protocol, with a key and as a person.
func (e everything) useAll(ctx context.Context) {
	calls := []string{
		`/call shell {"command": "true"}`, `/call tools__ping {}`,
		`/call files_write {"path": "workspace/note", "content": "text"}`,
		`/call memory {"action": "save", "name": "note", "description": "A note", "text": "text"}`,
	}
	person := e.issuer.Token("person", fakeissuer.Claims{"email": "person@example.com", "email_verified": true})
	for _, token := range []string{"key-of-bench", person} {
		front := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(must(url.Parse(e.API)))
			r.Out.Header.Set("Authorization", "Bearer "+token)
		}})
		defer front.Close()
		caller := harness{&binary.Server{API: front.URL}}
		urls := caller.sessions(ctx, 2)
		events := postTurn(ctx, urls[0], fmt.Sprintf(`{"text": %q}`, strings.Join(calls, "\n")))
		if strings.Contains(events, `"isError":true`) {
			log.Panicf("a call has failed: %s", events)
		}
		converse(ctx, urls, 25)
		streamCompletion(ctx, urls[0], "")
		streamTask(ctx, caller, "", io.Discard)
		expect(callAsk(ctx, urls[1]), "You said")
		fetch(ctx, http.MethodGet, front.URL+"/v1/sessions?order=recent&q=weather", "")
		fetch(ctx, http.MethodPost, front.URL+"/web/markdown", `{"items": ["*text*"]}`)
	}
	fetch(ctx, http.MethodGet, e.Status+"/metrics", "")
}

func (e everything) stop() {
	e.Kill()
	e.sandbox.Kill()
	e.issuer.Close()
	e.outside.Close()
}
