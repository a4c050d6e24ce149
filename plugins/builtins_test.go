package plugins_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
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
	"github.com/oharness/oharness-operator/plugins/internal/tracesotlp"
	"github.com/oharness/oharness-operator/plugins/memory"
	"github.com/oharness/oharness-operator/plugins/modelanthropic"
	"github.com/oharness/oharness-operator/plugins/modelopenai"
	. "github.com/oharness/oharness-operator/test/testbed"
)

var _ = DescribeTable("Each built-in keeps the contract", func(p plugin.Plugin, settings string) {
	plugintest.Check(GinkgoT(), p, settings)
},
	Entry(nil, auditjsonl.Plugin(), ""), Entry(nil, memory.Plugin(), ""), Entry(nil, files.Plugin(), ""),
	Entry(nil, demo.Model(), ""), Entry(nil, demo.Tool(), ""), Entry(nil, demo.Audit(), ""),
	Entry(nil, demo.Connector(), ""),
	Entry(nil, modelopenai.Plugin(), `{"apiKey": "`+Marker+`"}`),
	Entry(nil, modelanthropic.Plugin(), `{"apiKey": "`+Marker+`"}`),
	Entry(nil, tracesotlp.Plugin(), `{"endpoint": "http://127.0.0.1:1", "headers": {"X-Key": "`+Marker+`"}}`),
	Entry(nil, connectorcloud.Plugin(), `{"siteUrl": "http://127.0.0.1:1", "token": "`+Marker+`"}`),
)

// failureRecorder is a test that records its failures and goes on.
type failureRecorder struct {
	plugintest.T
	text string
}

func (c *failureRecorder) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

var _ = Describe("plugintest.Check", func() {
	type settings struct {
		Key string `json:"key"`
	}
	check := func(setup func(*plugin.Registrar, settings) error) string {
		t := &failureRecorder{T: GinkgoT()}
		plugintest.Check(t, plugin.Define("faulty", "1", setup), `{"key": "`+Marker+`"}`)
		return t.text
	}

	It("finds a failed setup, a logged secret, a goroutine left behind, and state that harnesses share", func() {
		Expect(check(func(*plugin.Registrar, settings) error { return errors.New("no") })).
			To(ContainSubstring("SetupFailed"))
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
	activeIDs := func(a Agent) (active []string) {
		for _, p := range a.RuntimePluginStatus() {
			if p.State == report.StateActive {
				active = append(active, p.ID)
			}
		}
		return active
	}

	It("are memory and connector-cloud, set up first unless they are listed", func(ctx context.Context) {
		Expect(activeIDs(StartAgent(ctx, OptionsWith()))).To(Equal([]string{"memory", "connector-cloud", "demo-model"}))
		Expect(activeIDs(StartAgent(ctx, OptionsWith(PluginEntry("demo-tool", ""), PluginEntry("memory", ""))))).
			To(Equal([]string{"connector-cloud", "demo-tool", "memory", "demo-model"}))
	})

	It("leave an unlisted connector-cloud out when ephemeral, disabled or opted out of", func(ctx context.Context) {
		ephemeral := OptionsWith()
		ephemeral.Ephemeral = true
		for _, a := range []Agent{
			StartAgent(ctx, ephemeral), StartAgent(ctx, OptionsWith(), plugins.WithoutCloudConnectors()),
			StartAgent(ctx, OptionsWith(config.PluginEntry{ID: "connector-cloud", Enabled: new(false)})),
		} {
			Expect(activeIDs(a)).To(Equal([]string{"memory", "demo-model"}))
		}
		listed := OptionsWith(PluginEntry("connector-cloud", ""))
		listed.Ephemeral = true
		Expect(activeIDs(StartAgent(ctx, listed))).To(ContainElement("connector-cloud"))
	})
})

var _ = DescribeTable("A built-in rejects a bad config, and logs the field without its value",
	func(id, settings, field string) {
		logs := gbytes.NewBuffer()
		options := OptionsWith(PluginEntry(id, strings.ReplaceAll(settings, "MARKER", Marker)))
		options.Logger = slog.New(slog.NewTextHandler(logs, nil))
		_, err := plugins.New(context.Background(), options)
		failed, ok := errors.AsType[*harness.StartError](err)
		Expect(ok).To(BeTrue())
		Expect(failed.Report.Plugins).
			To(ContainElement(And(HaveField("ID", id), HaveField("Reason", report.ReasonConfigInvalid))))
		Expect(string(logs.Contents())).To(And(ContainSubstring("field="+field), Not(ContainSubstring(Marker))))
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
