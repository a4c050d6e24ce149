// Package docs_test holds the manual to the code.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const root = "../.."

func TestDocs(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Docs")
}

func read(path string) string {
	GinkgoHelper()
	data, err := os.ReadFile(filepath.Join(root, path))
	Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func matches(pattern, text string) (found []string) {
	GinkgoHelper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	Expect(found).NotTo(BeEmpty())
	return found
}

var _ = Describe("The manual", func() {
	It("has a row for every reason", func() {
		rows := read("docs/tasks/troubleshooting.md")
		declared := read("api/v1/conditions.go") + read("api/v1/harnessrun_conditions.go")
		for _, reason := range matches(`Reason\w+ += "(\w+)"`, declared) {
			Expect(rows).To(MatchRegexp(`(?m)^\| [^|]*` + "`" + reason + "`"))
		}
	})

	It("shows the examples as they are", func() {
		pages := read("docs/tasks/writing-plugins.md") + read("docs/reference/module-protocol.md")
		for _, example := range []string{
			"hello/hello.go", "hello-module/main.go", "custom-build/main.go", "embed/main.go", "words.py",
		} {
			Expect(pages).To(ContainSubstring(read("examples/" + example)))
		}
	})

	It("names each sample of a job, and no other", func() {
		files, _ := filepath.Glob(root + "/config/samples/jobs/*")
		named := matches(`(config/samples/jobs/[\w.-]+)`, read("docs/tasks/jobs.md"))
		for _, file := range files {
			Expect(named).To(ContainElement("config/samples/jobs/" + filepath.Base(file)))
		}
		for _, file := range named {
			Expect(read(file)).NotTo(BeEmpty())
		}
	})

	It("has every page that the README links to, and no other", func() {
		pages, _ := filepath.Glob(root + "/docs/*/*")
		links := matches(`\]\((docs/[\w./-]+)\)`, read("README.md"))
		for _, page := range pages {
			Expect(links).To(ContainElement(page[len(root)+1:]))
		}
		for _, link := range links {
			Expect(read(link)).NotTo(BeEmpty())
		}
	})
})
