package docs_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

// anchorsOf returns the anchors that GitHub gives to headings.
func anchorsOf(headings []string) (anchors []string) {
	seen := map[string]int{}
	for _, heading := range headings {
		name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
		anchor := name
		if seen[name] > 0 {
			anchor = fmt.Sprintf("%s-%d", name, seen[name])
		}
		seen[name]++
		anchors = append(anchors, anchor)
	}
	return anchors
}

// follow returns an error if a link on the page at path leads nowhere. It passes over links to other sites.
func follow(path, link string) error {
	address, err := url.Parse(link)
	if err != nil || address.IsAbs() {
		return err
	}
	target := path
	if address.Path != "" {
		target = filepath.Join(filepath.Dir(path), address.Path)
	}
	if !filepath.IsLocal(target) {
		return fmt.Errorf("%s is outside the repository", target)
	}
	_, err = os.Stat(filepath.Join(root, target))
	if err != nil || address.Fragment == "" {
		return err
	}
	if !slices.Contains(anchorsOf(parsePage(read(target)).headings), address.Fragment) {
		return fmt.Errorf("%s has no such heading", target)
	}
	return nil
}

var _ = Describe("A link", func() {
	It("leads to a file and a heading that exist, on every page", func() {
		var broken []string
		for _, path := range pagePaths() {
			for _, link := range parsePage(read(path)).links {
				if err := follow(path, link); err != nil {
					broken = append(broken, fmt.Sprintf("%s: %s: %v", path, link, err))
				}
			}
		}
		Expect(broken).To(BeEmpty())
	})

	It("is found in text, tables and images, and not in code", func() {
		parsed := parsePage("[a](a.md) `[b](b.md)`\n\n| x |\n|---|\n| ![c](c.png) |\n\n```sh\n[d](d.md)\n```\n")
		Expect(parsed.links).To(Equal([]string{"a.md", "c.png"}))
	})

	It("names a heading as GitHub does", func() {
		parsed := parsePage("# The pod's `identity`\n## Again\n## Again\n```sh\n# A comment\n```\n")
		Expect(anchorsOf(parsed.headings)).To(Equal([]string{"the-pods-identity", "again", "again-1"}))
	})

	DescribeTable("is broken", func(link, cause string) {
		Expect(follow("README.md", link)).To(MatchError(ContainSubstring(cause)))
	},
		Entry("without its file", "docs/absent.md", "no such file"),
		Entry("without its heading", "docs/architecture.md#absent", "no such heading"),
		Entry("without its heading on the same page", "#absent", "no such heading"),
		Entry("when it leaves the repository", "..", "outside"),
	)
})
