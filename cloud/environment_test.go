package cloud_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/cloud"
	"github.com/oharness/oharness-operator/cloud/wire"
)

var _ = Describe("connectors.json", func() {
	const withoutSlack = `{"apps": [{"slug": "github"}, {"slug": "gmail"}]}`

	BeforeEach(func() {
		GinkgoT().Setenv("COMPOSIO_API_KEY", key)
		GinkgoT().Setenv("COMPOSIO_BASE_URL", upstream.URL)
		GinkgoT().Setenv("OHARNESS_CONNECTORS_FILE", "")
	})

	Context("in the working directory", func() {
		BeforeEach(func() {
			useConnectorsFile(`{"disabled": ["slack"]}`)
			GinkgoT().Chdir(filepath.Dir(options.ConnectorsFile))
		})

		It("is read by default", func() {
			Expect(options.ReadEnvironment()).To(Succeed())
			Expect(post(ann, wire.PathCatalog, "{}")).To(answered(withoutSlack))
			Expect(post(ann, wire.PathLink, app("slack"))).To(refused(404, wire.CodeUnknownApp))
		})

		It("gives way to the file that the environment names", func() {
			useConnectorsFile(`{"disabled": ["github", "gmail"]}`)
			GinkgoT().Setenv("OHARNESS_CONNECTORS_FILE", options.ConnectorsFile)
			Expect(options.ReadEnvironment()).To(Succeed())
			Expect(post(ann, wire.PathCatalog, "{}")).To(answered(`{"apps": [{"slug": "slack"}]}`))
		})
	})

	It("must have an absolute path in the environment, and exist there", func() {
		GinkgoT().Setenv("OHARNESS_CONNECTORS_FILE", "connectors.json")
		Expect(options.ReadEnvironment()).To(MatchError(ContainSubstring("must be an absolute path")))
		GinkgoT().Setenv("OHARNESS_CONNECTORS_FILE", filepath.Join(GinkgoT().TempDir(), "missing.json"))
		Expect(options.ReadEnvironment()).To(Succeed())
		Expect(cloud.New(options)).Error().To(MatchError(os.ErrNotExist))
	})

	It("narrows its own list too, and offers nothing with an empty one", func() {
		useConnectorsFile(`{"disabled": ["slack"], "toolkits": [
			{"slug": "gmail", "authConfigId": "ac_gmail", "tools": ["GMAIL_SEND_EMAIL"]},
			{"slug": "slack", "authConfigId": "ac_slack", "tools": ["SLACK_SEND_MESSAGE"]}]}`)
		Expect(post(ann, wire.PathCatalog, "{}")).To(answered(`{"apps": [{"slug": "gmail"}]}`))
		useConnectorsFile(`{"toolkits": []}`)
		restartGateway()
		Expect(post(ann, wire.PathCatalog, "{}")).To(answered(`{"apps": []}`))
	})

	const listedApp = `{"slug": "a", "authConfigId": "ac_a", "tools": ["A_B"]}`
	DescribeTable("stops the start", func(content, problem string) {
		useConnectorsFile(content)
		Expect(cloud.New(options)).Error().To(MatchError(ContainSubstring(problem)))
	},
		Entry("with an app twice", `{"toolkits": [`+listedApp+`, `+listedApp+`]}`, `has "a" twice`),
		Entry("with an app that allows no tool", `{"toolkits": [{"slug": "a", "authConfigId": "ac_a"}]}`, "0 tools"),
		Entry("in a later format", `{"version": 2}`, "format version 2"),
	)

	It("is ignored by Git", func() {
		ignored := strings.Fields(string(must(os.ReadFile("../.gitignore"))))
		Expect(ignored).To(ContainElement("connectors.json"))
	})
})
