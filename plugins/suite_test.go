package plugins_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/plugins"
)

// marker stands for a secret. It must show up nowhere.
const marker = "s3cr3t-m4rk3r-value"

func TestPlugins(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	RunSpecs(t, "Built-in plugins and the command")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// dirWith makes a directory of names and contents.
func dirWith(files ...string) string {
	dir := GinkgoT().TempDir()
	for i := 0; i < len(files); i += 2 {
		write(filepath.Join(dir, files[i]), files[i+1])
	}
	return dir
}

func write(path, content string) {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
}

func read(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

func serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	DeferCleanup(server.Close)
	return server.URL
}

func entry(id, settings string) config.PluginEntry {
	if settings == "" {
		return config.PluginEntry{ID: id}
	}
	return config.PluginEntry{ID: id, Config: json.RawMessage(settings)}
}

// agent is a harness with the built-ins, and one session of it.
type agent struct {
	*harness.Harness
	session string
}

// optionsWith has the demo model and allows every call.
func optionsWith(entries ...config.PluginEntry) harness.Options {
	return harness.Options{
		DataDir: GinkgoT().TempDir(), Logger: slog.New(slog.NewTextHandler(GinkgoWriter, nil)),
		Settings: &config.Settings{Model: "demo/scripted", Permissions: config.Permissions{Mode: config.ModeAuto}},
		Entries:  append(entries, entry("demo-model", "")),
	}
}

func start(ctx context.Context, options harness.Options, adjust ...plugins.Option) agent {
	GinkgoHelper()
	h := must(plugins.New(ctx, options, adjust...))
	DeferCleanup(h.Close)
	return agent{h, must(h.CreateSession(ctx, api.SessionSettings{})).ID}
}

func (a agent) turn(ctx context.Context, text string) api.Turn {
	GinkgoHelper()
	return must(a.Run(ctx, a.session, api.TurnRequest{Text: text}))
}

func (a agent) say(ctx context.Context, text string) string {
	GinkgoHelper()
	turn := a.turn(ctx, text)
	Expect(turn.Error).NotTo(HaveOccurred())
	return turn.Text
}

func (a agent) toolsOf(id string) (names []string) {
	for _, tool := range a.Context().Tools {
		if tool.Plugin == id {
			names = append(names, tool.Name)
		}
	}
	return names
}
