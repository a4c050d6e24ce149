package testbed

import (
	"encoding/json"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/report"
)

// DemoHome returns a home with the demo model, tool and connector. Each further entry of plugins.json is a JSON object.
func DemoHome(entries ...string) string {
	list := `{"id": "demo-model"}, {"id": "demo-tool"}, {"id": "demo-connector"}`
	for _, entry := range entries {
		list += ", " + entry
	}
	return DirWith("config.json", `{"model": "demo/scripted"}`, "plugins.json", `{"runtimePlugins": [`+list+`]}`)
}

// ModuleEntry lists the module at a path, with a config that is JSON or empty.
func ModuleEntry(id, path, settings string) config.PluginEntry {
	entry := PluginEntry(id, settings)
	entry.Module = path
	return entry
}

// ParseReport decodes what the command gives as its status or termination message.
func ParseReport(text string) report.Report {
	ginkgo.GinkgoHelper()
	var parsed report.Report
	gomega.Expect(json.Unmarshal([]byte(text), &parsed)).To(gomega.Succeed())
	return parsed
}
