package plugins_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/harness/report"
	"github.com/oharness/oharness-operator/plugins"
	"github.com/oharness/oharness-operator/plugins/auditjsonl"
	"github.com/oharness/oharness-operator/plugins/connectorcloud"
	"github.com/oharness/oharness-operator/plugins/demo"
	"github.com/oharness/oharness-operator/plugins/files"
	"github.com/oharness/oharness-operator/plugins/memory"
	"github.com/oharness/oharness-operator/plugins/modelanthropic"
	"github.com/oharness/oharness-operator/plugins/modelopenai"
)

var _ = DescribeTable("Each built-in keeps the contract", func(p plugin.Plugin, settings string) {
	plugintest.Check(GinkgoT(), p, settings)
},
	Entry(nil, auditjsonl.Plugin(), ""), Entry(nil, memory.Plugin(), ""), Entry(nil, files.Plugin(), ""),
	Entry(nil, demo.Model(), ""), Entry(nil, demo.Tool(), ""), Entry(nil, demo.Audit(), ""), Entry(nil, demo.Connector(), ""),
	Entry(nil, modelopenai.Plugin(), `{"apiKey": "`+marker+`"}`), Entry(nil, modelanthropic.Plugin(), `{"apiKey": "`+marker+`"}`),
	Entry(nil, connectorcloud.Plugin(), `{"siteUrl": "http://127.0.0.1:1", "token": "`+marker+`"}`),
)

// complaints is a test that keeps its failures.
type complaints struct {
	plugintest.T
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

var _ = Describe("plugintest.Check", func() {
	type settings struct {
		Key string `json:"key"`
	}
	check := func(setup func(*plugin.Registrar, settings) error) string {
		t := &complaints{T: GinkgoT()}
		plugintest.Check(t, plugin.Define("faulty", "1", setup), `{"key": "`+marker+`"}`)
		return t.text
	}

	It("finds a failed setup, a logged secret, a goroutine left behind, and state that harnesses share", func() {
		Expect(check(func(*plugin.Registrar, settings) error { return errors.New("no") })).To(ContainSubstring("SetupFailed"))
		Expect(check(func(r *plugin.Registrar, s settings) error {
			r.Logger().Debug("starting", "key", s.Key)
			return nil
		})).To(ContainSubstring("logs a value"))

		release := make(chan struct{})
		defer close(release)
		Expect(check(func(*plugin.Registrar, settings) error {
			go func() { <-release }()
			return nil
		})).To(ContainSubstring("goroutines"))

		var closed error
		Expect(check(func(r *plugin.Registrar, _ settings) error {
			return errors.Join(
				r.PromptSource(func(context.Context, plugin.PromptRequest) (string, error) { return "", closed }),
				r.OnDispose(func(context.Context) error { closed = os.ErrClosed; return nil }))
		})).To(ContainSubstring("after another harness closed"))
	})
})

var _ = Describe("The defaults", func() {
	ids := func(a agent) (active []string) {
		for _, p := range a.RuntimePluginStatus() {
			if p.State == report.StateActive {
				active = append(active, p.ID)
			}
		}
		return active
	}

	It("are memory and connector-cloud, set up first unless they are listed", func(ctx context.Context) {
		Expect(ids(start(ctx, optionsWith()))).To(Equal([]string{"memory", "connector-cloud", "demo-model"}))
		Expect(ids(start(ctx, optionsWith(entry("demo-tool", ""), entry("memory", ""))))).To(Equal([]string{"connector-cloud", "demo-tool", "memory", "demo-model"}))
	})

	It("leave connector-cloud out when ephemeral, disabled or opted out of, unless it is listed", func(ctx context.Context) {
		ephemeral := optionsWith()
		ephemeral.Ephemeral = true
		for _, a := range []agent{
			start(ctx, ephemeral), start(ctx, optionsWith(), plugins.WithoutCloudConnectors()),
			start(ctx, optionsWith(config.PluginEntry{ID: "connector-cloud", Enabled: new(false)})),
		} {
			Expect(ids(a)).To(Equal([]string{"memory", "demo-model"}))
		}
		listed := optionsWith(entry("connector-cloud", ""))
		listed.Ephemeral = true
		Expect(ids(start(ctx, listed))).To(ContainElement("connector-cloud"))
	})
})

var _ = Describe("The demo plugins", func() {
	It("run a turn with a tool call and its audit events, and ask before the connector posts", func(ctx context.Context) {
		logs := gbytes.NewBuffer()
		options := optionsWith(entry("demo-tool", ""), entry("demo-audit", ""), entry("demo-connector", ""))
		options.Logger, options.Settings.Permissions.Mode = slog.New(slog.NewTextHandler(logs, nil)), config.ModeDefault
		a := start(ctx, options)
		Expect(a.say(ctx, "Hi there")).To(Equal("The demo tool returned: Hi there"))
		Eventually(logs).Should(gbytes.Say(`plugin=demo-audit type=tool_execution tool=demo_echo`))
		Expect(a.say(ctx, `/call demo_connector_post {"channel": "ops", "text": "hi"}`)).To(ContainSubstring("needs a person's approval"))
	})
})

var _ = Describe("audit-jsonl", func() {
	run := func(ctx context.Context, path string) []string {
		a := start(ctx, optionsWith(entry("demo-tool", ""), entry("audit-jsonl", fmt.Sprintf(`{"path": %q}`, path))))
		a.say(ctx, "hello")
		Expect(a.Close(ctx)).To(Succeed())
		return strings.Split(strings.TrimSuffix(read(path), "\n"), "\n")
	}

	It("creates its folders and a private file, flushes before closing, and appends", func(ctx context.Context) {
		path := filepath.Join(GinkgoT().TempDir(), "a", "b", "events.jsonl")
		Expect(run(ctx, path)).To(HaveExactElements(ContainSubstring(`"type":"permission"`), ContainSubstring(`"type":"tool_execution"`)))
		Expect(must(os.Stat(path)).Mode().Perm()).To(BeEquivalentTo(0o600))
		Expect(run(ctx, path)).To(HaveLen(4))
	})

	It("keeps the mode of an existing file, and starts a new line after a torn one", func(ctx context.Context) {
		path := filepath.Join(dirWith("events.jsonl", `{"half`), "events.jsonl")
		Expect(os.Chmod(path, 0o640)).To(Succeed())
		lines := run(ctx, path)
		Expect(lines).To(HaveLen(3))
		Expect(json.Valid([]byte(lines[1]))).To(BeTrue())
		Expect(must(os.Stat(path)).Mode().Perm()).To(BeEquivalentTo(0o640))
	})

	It("writes into the data directory by default", func(ctx context.Context) {
		options := optionsWith(entry("demo-tool", ""), entry("audit-jsonl", ""))
		start(ctx, options).say(ctx, "hello")
		Eventually(func() string { return read(options.DataDir, "audit", "events.jsonl") }).Should(ContainSubstring("tool_execution"))
	})
})

var _ = DescribeTable("A built-in rejects a bad config, and logs the field without its value", func(id, settings, field string) {
	logs := gbytes.NewBuffer()
	options := optionsWith(entry(id, strings.ReplaceAll(settings, "MARKER", marker)))
	options.Logger = slog.New(slog.NewTextHandler(logs, nil))
	_, err := plugins.New(context.Background(), options)
	failed, ok := errors.AsType[*harness.StartError](err)
	Expect(ok).To(BeTrue())
	Expect(failed.Report.Plugins).To(ContainElement(And(HaveField("ID", id), HaveField("Reason", report.ReasonConfigInvalid))))
	Expect(string(logs.Contents())).To(And(ContainSubstring("field="+field), Not(ContainSubstring(marker))))
},
	Entry(nil, "audit-jsonl", `{"path": "MARKER"}`, "path"),
	Entry(nil, "model-openai", `{"api_key": "MARKER"}`, "api_key"),
	Entry(nil, "model-openai", `{"api": "MARKER"}`, "api"),
	Entry(nil, "model-openai", `{"baseURL": "MARKER"}`, "baseURL"),
	Entry(nil, "model-anthropic", `{"apiKey": "two MARKER"}`, "apiKey"),
	Entry(nil, "model-anthropic", `{"models": [{"id": "MARKER"}, {"id": "MARKER"}]}`, "models"),
	Entry(nil, "connector-cloud", `{"siteUrl": "http://user:MARKER@cloud"}`, "siteUrl"),
	Entry(nil, "connector-cloud", `{"apiKey": "MARKER"}`, "apiKey"),
)
