package harness_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/report"
)

// greeterModule answers initialize and configure, and leaves a file beside itself to show that it ran.
const greeterModule = `#!/bin/sh
: > "$0.ran"
read -r request
echo '{"jsonrpc": "2.0", "id": 1, "result": {"protocolVersion": 1, "id": "greeter", "version": "3", "apiVersion": 1}}'
read -r request || exit 0
echo '{"jsonrpc": "2.0", "id": 2, "result": {}}'
read -r request
`

var _ = Describe("The module of an entry", func() {
	var r *rig
	BeforeEach(func() { r = newRig() })
	install := func(dir, name string) string {
		GinkgoHelper()
		writeFile(dir, name, greeterModule)
		path := filepath.Join(dir, name)
		Expect(os.Chmod(path, 0o700)).To(Succeed())
		return path
	}
	check := func(entry config.PluginEntry) report.Plugin {
		GinkgoHelper()
		entry.Required = new(false)
		checked, err := harness.Check(r.withEntries(entry).options)
		Expect(err).NotTo(HaveOccurred())
		Expect(checked.Plugins).To(HaveLen(1))
		return checked.Plugins[0]
	}
	greeterAt := func(module string) config.PluginEntry { return config.PluginEntry{ID: "greeter", Module: module} }
	beFound := And(inState("greeter", report.StateStopped), HaveField("Version", "3"))
	beMissing := failedIn("greeter", report.PhaseResolve, report.ReasonNotFound)

	It("is an absolute path", func() {
		path := install(GinkgoT().TempDir(), "greet")
		Expect(check(greeterAt(path))).To(beFound)
		Expect(path + ".ran").To(BeAnExistingFile())
	})

	It("is a name in the home's plugins", func() {
		install(r.options.HomeDir, "plugins/greet")
		Expect(check(greeterAt("greet"))).To(beFound)
	})

	DescribeTable("is no relative path", func(module string) {
		path := install(filepath.Join(r.options.HomeDir, "plugins"), module)
		Expect(check(greeterAt(module))).To(beMissing)
		Expect(path + ".ran").NotTo(BeAnExistingFile())
	}, Entry(nil, "../greet"), Entry(nil, "folder/greet"), Entry(nil, "./greet"))

	DescribeTable("is not looked for in the project, the working directory or PATH", func(withHome bool) {
		if !withHome {
			r.options.HomeDir = ""
		}
		for _, name := range []string{"greet", "plugins/greet", ".oharness/plugins/greet"} {
			install(r.options.ProjectDir, name)
		}
		GinkgoT().Chdir(r.options.ProjectDir)
		GinkgoT().Setenv("PATH", r.options.ProjectDir)
		Expect(check(greeterAt("greet"))).To(beMissing)
	}, Entry("with a home", true), Entry("without one", false))

	It("is never downloaded", func() {
		var requests atomic.Int64
		site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
		defer site.Close()
		Expect(check(greeterAt(site.URL + "/greet"))).To(beMissing)
		Expect(requests.Load()).To(BeZero())
	})

	It("must be the plugin that the entry names", func() {
		path := install(GinkgoT().TempDir(), "greet")
		Expect(check(config.PluginEntry{ID: "other", Module: path})).
			To(failedIn("other", report.PhaseResolve, report.ReasonNotFound))
	})

	It("is not run when the entry is disabled", func() {
		entry := greeterAt(install(GinkgoT().TempDir(), "greet"))
		entry.Enabled = new(false)
		Expect(check(entry)).To(inState("greeter", report.StateDisabled))
		Expect(entry.Module + ".ran").NotTo(BeAnExistingFile())
	})
})
