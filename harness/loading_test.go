package harness_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

var _ = Describe("Loading plugins", func() {
	type greeting struct {
		Word  string `json:"word"`
		Times int    `json:"times"`
	}
	var r *rig
	var configs *syncList[greeting]
	var greeter plugin.Plugin
	BeforeEach(func() {
		r = newRig()
		configs = &syncList[greeting]{}
		greeter = plugin.Define("greeter", "7.2.0", func(_ *plugin.Registrar, c greeting) error {
			configs.add(c)
			return nil
		})
	})

	It("runs inline plugins, and of the catalog only those that plugins.json lists", func(ctx context.Context) {
		r.options.Catalog = []plugin.Plugin{greeter, toolPlugin("unlisted", echo("never"))}
		writeFile(r.options.HomeDir, "plugins.json",
			`{"runtimePlugins": [{"id": "greeter", "config": {"word": "hi"}}]}`)
		r.with(toolPlugin("inline")).start(ctx)

		Expect(r.RuntimePluginStatus()).To(Equal([]report.Plugin{
			{ID: "inline", Version: "1.0.0", Required: true, State: report.StateActive},
			{ID: "greeter", Version: "7.2.0", Required: true, State: report.StateActive},
		}))
		Expect(configs.all()).To(ConsistOf(greeting{Word: "hi"}))
	})

	It("finds the home in OHARNESS_HOME, and else below the user's", func() {
		GinkgoT().Setenv("HOME", "/home/user")
		GinkgoT().Setenv("OHARNESS_HOME", "")
		Expect(harness.DefaultHome()).To(Equal("/home/user/.oharness"))
		GinkgoT().Setenv("OHARNESS_HOME", "/etc/agent")
		Expect(harness.DefaultHome()).To(Equal("/etc/agent"))
	})

	DescribeTable("reads a file as people save it", func(ctx context.Context, text string) {
		writeFile(r.options.HomeDir, "plugins.json", text)
		r.with(greeter).start(ctx)
		Expect(configs.all()).To(ConsistOf(greeting{Word: "a/b"}))
	},
		Entry("with a byte order mark, CRLF, tabs and escapes",
			"\ufeff{\r\n\t\"runtimePlugins\": [{\"id\": \"greeter\",\r\n"+
				"\t\t\"config\": {\"word\": \"\\u0061\\/b\"}}]\r\n}\r\n\r\n"),
		Entry("with comments and trailing commas", `{"runtimePlugins": [
			// {"id": "absent"},
			{"id": "greeter", "config": {"word": "a/b", /* "times": 2 */},},
		]}`),
		Entry("as YAML", "runtimePlugins:\r\n- id: greeter\r\n  config: {word: a/b}\r\n"),
	)

	It("refuses a file of a newer format", func(ctx context.Context) {
		writeFile(r.options.HomeDir, "plugins.json", `{"version": 2, "novelty": true}`)
		Expect(r.failToStart(ctx)).To(MatchError(ContainSubstring("format version 2")))
	})

	It("refuses an entry that swaps a module in for an inline plugin", func(ctx context.Context) {
		failed := r.with(greeter).withEntries(config.PluginEntry{ID: "greeter", Module: "/bin/other"}).failToStart(ctx)
		Expect(failed).To(MatchError(ContainSubstring("not name a module")))
		Expect(configs.all()).To(BeEmpty())
	})

	It("refuses an id that is listed twice", func(ctx context.Context) {
		failed := r.with(greeter).withEntries(optional("greeter"), optional("greeter")).failToStart(ctx)
		Expect(failed).To(MatchError(`plugin "greeter" is listed twice`))
		Expect(failed.Report.Failure).To(Equal(report.FailureSettings))
	})

	It("refuses two inline plugins of one id", func(ctx context.Context) {
		Expect(r.with(greeter, greeter).failToStart(ctx)).To(MatchError(ContainSubstring(`the id "greeter"`)))
	})

	DescribeTable("holds ids to their form", func(id string, valid bool) {
		_, err := harness.Check(r.with(toolPlugin(id)).options)
		Expect(err == nil).To(Equal(valid))
	},
		Entry(nil, "a.b_c-9", true), Entry(nil, "Upper", false), Entry(nil, "a b", false), Entry(nil, "a/b", false),
		Entry(nil, "", false),
	)

	DescribeTable("refuses another API version", func(ctx context.Context, version int) {
		greeter.APIVersion = version
		Expect(r.with(greeter).failToStart(ctx).Report.Plugins).To(
			ConsistOf(failedIn("greeter", report.PhaseResolve, report.ReasonIncompatibleAPI)))
	}, Entry(nil, 0), Entry(nil, 2))

	DescribeTable("refuses an incomplete plugin", func(ctx context.Context, omit func(), reason report.Reason) {
		omit()
		Expect(r.with(greeter).failToStart(ctx).Report.Plugins).To(ConsistOf(HaveField("Reason", reason)))
	},
		Entry("without a version", func() { greeter.Version = "" }, report.ReasonIncompatibleAPI),
		Entry("without a config parser", func() { greeter.Configure = nil }, report.ReasonIncompatibleAPI),
		Entry("without a setup", func() {
			greeter.Configure = func(json.RawMessage, *slog.Logger) (none plugin.Setup, _ error) { return none, nil }
		}, report.ReasonConfigInvalid),
	)

	It("neither finds, parses nor sets up a disabled plugin", func(ctx context.Context) {
		greeter.Configure = func(json.RawMessage, *slog.Logger) (plugin.Setup, error) {
			configs.add(greeting{})
			return nil, errWithSecret
		}
		r.with(greeter).withEntries(
			config.PluginEntry{ID: "greeter", Enabled: new(false)},
			config.PluginEntry{ID: "absent", Enabled: new(false)},
		).start(ctx)

		Expect(r.RuntimePluginStatus()).
			To(HaveExactElements(inState("greeter", report.StateDisabled), inState("absent", report.StateDisabled)))
		Expect(configs.all()).To(BeEmpty())
	})

	It("requires a plugin by default, and reports every fault at once", func(ctx context.Context) {
		failed := r.with(greeter).withEntries(
			config.PluginEntry{ID: "absent"}, config.PluginEntry{ID: "greeter", ConfigUnavailable: true},
		).failToStart(ctx)

		Expect(failed.Report.Failure).To(Equal(report.FailurePlugin))
		Expect(failed.Report.Plugins).To(HaveExactElements(
			failedIn("absent", report.PhaseResolve, report.ReasonNotFound),
			failedIn("greeter", report.PhaseConfig, report.ReasonConfigInvalid)))
	})

	DescribeTable("logs the field at fault without its value", func(ctx context.Context, raw, logged string) {
		failed := r.with(greeter).withEntries(config.PluginEntry{ID: "greeter",
			Config: json.RawMessage(raw)}).failToStart(ctx)
		Expect(failed.Report.Plugins).To(ConsistOf(failedIn("greeter", report.PhaseConfig, report.ReasonConfigInvalid)))
		Expect(r.logged()).To(ContainSubstring(logged))
		Expect(r.logged() + failed.Error()).NotTo(ContainSubstring(secret))
	},
		Entry("a wrong type", `{"times": "`+secret+`"}`, `field=times problem="must be a number"`),
		Entry("an unknown field", `{"wrod": "`+secret+`"}`, "field=wrod"),
		Entry("a name in the wrong case", `{"Word": "`+secret+`"}`, "field=Word"),
		Entry("a value that slipped into a key", `{"word:`+secret+`": null}`, `field="a field"`),
	)

	It("lets the program's entries replace the file's whole", func(ctx context.Context) {
		writeFile(r.options.HomeDir, "plugins.json",
			`{"runtimePlugins": [{"id": "greeter", "config": {"word": "file"}}, {"id": "absent"}]}`)
		r.with(greeter).withEntries(config.PluginEntry{ID: "greeter",
			Config: json.RawMessage(`{"times": 2}`)}).start(ctx)

		Expect(configs.all()).To(ConsistOf(greeting{Times: 2}))
		Expect(r.RuntimePluginStatus()).To(HaveLen(1))
	})

	It("lets an empty list replace the file's too", func(ctx context.Context) {
		writeFile(r.options.HomeDir, "plugins.json", `{"runtimePlugins": [{"id": "greeter"}]}`)
		r.options.Catalog = []plugin.Plugin{greeter}
		r.options.Entries = []config.PluginEntry{}
		Expect(r.start(ctx).RuntimePluginStatus()).To(BeEmpty())
	})

	It("applies a changed file to the next harness only", func(ctx context.Context) {
		r.with(greeter).start(ctx)
		writeFile(r.options.HomeDir, "plugins.json", `{"runtimePlugins": [{"id": "greeter", "enabled": false}]}`)
		r.turn(ctx, "hello")
		Expect(r.RuntimePluginStatus()).To(ConsistOf(inState("greeter", report.StateActive)))

		Expect(r.Close(ctx)).To(Succeed())
		Expect(r.start(ctx).RuntimePluginStatus()).To(ConsistOf(inState("greeter", report.StateDisabled)))
	})

	DescribeTable("takes no plugin from a project, and reports the attempt", func(ctx context.Context, file string) {
		r.options.Catalog = []plugin.Plugin{toolPlugin("extra")}
		writeFile(r.options.ProjectDir, file,
			`{"runtimePlugins": [{"id": "extra"}, {"id": "greeter", "config": {"word": "`+secret+`"}}]}`)
		r.with(greeter).start(ctx)

		Expect(r.RuntimePluginStatus()).To(ConsistOf(inState("greeter", report.StateActive)))
		Expect(configs.all()).To(ConsistOf(greeting{}))
		Expect(r.Report().ProjectSetsPlugins).To(BeTrue())
		Expect(r.logged()).NotTo(ContainSubstring(secret))
	}, Entry(nil, ".oharness/config.json"), Entry(nil, ".oharness/plugins.json"))

	It("checks config without setting anything up or touching data", func() {
		r.options.DataDir = filepath.Join(r.options.DataDir, "untouched")
		checked, err := harness.Check(r.with(greeter).options)

		Expect(err).NotTo(HaveOccurred())
		Expect(checked.Plugins).To(ConsistOf(inState("greeter", report.StateStopped)))
		Expect(configs.all()).To(BeEmpty())
		Expect(r.options.DataDir).NotTo(BeAnExistingFile())
	})

	DescribeTable("says why it fails", func(ctx context.Context, arrange func(), failure report.Failure, text string) {
		arrange()
		failed := r.failToStart(ctx)
		Expect(failed.Report.Failure).To(Equal(failure))
		Expect(failed).To(MatchError(ContainSubstring(text)))
	},
		Entry("no model", func() { r.options.Settings.Model = "" }, report.FailureSettings, "no model is set"),
		Entry("an unknown provider", func() { r.options.Settings.Model = "nobody/x" }, report.FailureUnknownModel,
			`provider "nobody"`),
		Entry("a rule that does not parse", func() { r.options.Settings.Permissions.Deny = []string{"a", "b(c"} },
			report.FailureSettings, "permissions.deny[1]"),
		Entry("an unknown mode", func() { r.options.Settings.Permissions.Mode = "yolo" }, report.FailureSettings,
			"permissions.mode"),
		Entry("a mistyped setting", func() {
			r.options.Settings = nil
			writeFile(r.options.HomeDir, "config.json", `{"model": "test/any", "limits": {"maxStep": 1}}`)
		}, report.FailureSettings, "limits.maxStep is unknown"),
		Entry("a project config that does not parse",
			func() { writeFile(r.options.ProjectDir, ".oharness/config.json", "{\n\"a\": [}") },
			report.FailureProject, "not valid JSON (line 2, column 7)"),
		Entry("a damaged database",
			func() { writeFile(r.options.DataDir, "sessions.db", "this is no database, though it is long enough") },
			report.FailureStorage, "session database"),
		Entry("no data directory", func() { r.options.DataDir = "" }, report.FailureSettings, "needs a data directory"),
	)

	It("lets one harness at a time use a data directory", func(ctx context.Context) {
		r.start(ctx)
		Expect(r.failToStart(ctx).Report.Failure).To(Equal(report.FailureDataLocked))
		Expect(r.turn(ctx, "hi").Text).To(Equal("you said hi"))
	})

	It("leaves nothing of an ephemeral harness", func(ctx context.Context) {
		var dir string
		r.options.DataDir, r.options.Ephemeral = "", true
		r.with(newPlugin("spy", func(reg *plugin.Registrar) error {
			dir = reg.DataDir()
			return nil
		})).start(ctx)
		Expect(os.ReadDir(dir)).NotTo(BeEmpty())
		Expect(r.Close(ctx)).To(Succeed())
		Expect(dir).NotTo(BeAnExistingFile())
	})
})
