package cloud_test

import (
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud"
	"github.com/oharness/oharness-operator/cloud/wire"
	"github.com/oharness/oharness-operator/test/fakecomposio"
)

var _ = Describe("The catalog", func() {
	toolNames := func(n int) (names []string) {
		for i := range n {
			names = append(names, fmt.Sprint("T_", i))
		}
		return names
	}
	add := func(configs ...fakecomposio.AuthConfig) {
		service.Change(func(s *fakecomposio.State) { s.AuthConfigs = append(s.AuthConfigs, configs...) })
	}

	It("follows every page, and leaves out what it would have to guess", func() {
		add(fakecomposio.AuthConfig{ID: "ac_2", Toolkit: "slack", Tools: toolNames(1)},
			fakecomposio.AuthConfig{ID: "ac_3", Toolkit: "open"},
			fakecomposio.AuthConfig{ID: "ac_4", Toolkit: "off", Tools: toolNames(1), Disabled: true},
			fakecomposio.AuthConfig{ID: "a/b", Toolkit: "odd", Tools: toolNames(1)},
			fakecomposio.AuthConfig{ID: "ac_5", Toolkit: "bad", Tools: []string{"../X"}},
			fakecomposio.AuthConfig{ID: "ac_6", Toolkit: "big", Tools: toolNames(41)},
			fakecomposio.AuthConfig{ID: "ac_7", Toolkit: "full", Tools: toolNames(40)})
		Expect(post(ann, wire.PathCatalog, "{}")).
			To(answered(`{"apps": [{"slug": "full"}, {"slug": "github"}, {"slug": "gmail"}]}`))
		Expect(string(logs.Contents())).To(ContainSubstring("it has 41 tools"))
		var catalog wire.Catalog
		Expect(json.Unmarshal([]byte(post(ann, wire.PathCatalog, app("gmail")).Body), &catalog)).To(Succeed())
		Expect(catalog.Tools).To(And(HaveLen(3), HaveEach(HaveField("Version", fakecomposio.Version))))
	})

	It("refuses more than 20 apps, keeps no failed attempt, and keeps the first success", func() {
		for i := range 18 {
			add(fakecomposio.AuthConfig{ID: fmt.Sprint("ac_", i), Toolkit: fmt.Sprint("app", i), Tools: toolNames(1)})
		}
		Expect(post(ann, wire.PathCatalog, "{}")).To(refused(502, wire.CodeProviderError))
		Expect(string(logs.Contents())).To(ContainSubstring("21 apps"))
		service.Change(func(s *fakecomposio.State) { s.AuthConfigs = s.AuthConfigs[:1] })
		Expect(post(ann, wire.PathCatalog, "{}")).To(answered(`{"apps": [{"slug": "gmail"}]}`))
		upstream.Close()
		Expect(post(ann, wire.PathCatalog, "{}")).To(succeeded)
	})

	It("is narrowed or listed by connectors.json, which can pin a version", func() {
		useConnectorsFile("\ufeff{\r\n\t\"disabled\": [\"slack\", \"github\"]\r\n}\r\n")
		Expect(post(ann, wire.PathCatalog, "{}")).To(answered(`{"apps": [{"slug": "gmail"}]}`))
		useConnectorsFile(`{"toolkits": [{"slug": "slack", "authConfigId": "ac_slack",
			"tools": ["SLACK_OTHER"], "version": "20250505_01"}]}`)
		restartGateway()
		Expect(post(ann, wire.PathCatalog, app("slack")).Body).
			To(And(ContainSubstring("SLACK_OTHER"), ContainSubstring("20250505_01")))
		Expect(post(ann, wire.PathCatalog, app("gmail"))).To(refused(404, wire.CodeUnknownApp))
		useConnectorsFile(`{"enabled": ["x"]}`)
		Expect(cloud.New(options)).Error().To(MatchError(ContainSubstring("enabled is unknown")))
	})

	It("keeps an app whose other auth configs are disabled or restrict nothing", func() {
		add(
			fakecomposio.AuthConfig{ID: "ac_old", Toolkit: "slack", Tools: toolNames(1), Disabled: true},
			fakecomposio.AuthConfig{ID: "ac_open", Toolkit: "slack"},
		)
		Expect(post(ann, wire.PathCatalog, app("slack")).Body).
			To(And(ContainSubstring("SLACK_SEND_MESSAGE"), Not(ContainSubstring("T_0"))))
	})

	It("offers exactly 20 apps", func() {
		for i := range 17 {
			add(fakecomposio.AuthConfig{ID: fmt.Sprint("ac_", i), Toolkit: fmt.Sprint("app", i), Tools: toolNames(1)})
		}
		Expect(strings.Count(post(ann, wire.PathCatalog, "{}").Body, `"slug"`)).To(Equal(20))
	})
})
