package harness_test

import (
	"context"
	"net/http"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The web chat's files", func() {
	var s apiServer

	BeforeEach(func(ctx context.Context) { s = serve(newRig().start(ctx)) })
	get := func(ctx context.Context, path string) response { return s.get(ctx, path, "Authorization", "") }
	address := regexp.MustCompile(`(?:href|src)="([^"]*)"`)

	DescribeTable("are named by version and relative to the page, and may be kept",
		func(ctx context.Context, path, toRoot string) {
			page := get(ctx, path)
			Expect(page.header.Get("Cache-Control")).To(Equal("no-cache"))
			links := address.FindAllStringSubmatch(page.body, -1)
			Expect(links).NotTo(BeEmpty())
			for _, link := range links {
				Expect(link[1]).To(MatchRegexp(`^%sstatic/[0-9a-f]{16}/`, regexp.QuoteMeta(toRoot)))
				file := get(ctx, "/"+link[1][len(toRoot):])
				Expect(file.status).To(Equal(http.StatusOK), link[1])
				Expect(file.header.Get("Cache-Control")).To(Equal("max-age=31536000, immutable"), link[1])
			}
		},
		Entry("at the root", "/", "./"),
		Entry("on a plugin's page", "/pages/memory", "./../"),
	)

	It("are served to a page of another release, but not to be kept", func(ctx context.Context) {
		file := get(ctx, "/static/other/main.js")
		Expect(file.status).To(Equal(http.StatusOK))
		Expect(file.header.Get("Content-Type")).To(ContainSubstring("javascript"))
		Expect(file.header.Get("Cache-Control")).To(Equal("no-store"))
		Expect(get(ctx, "/static/other/missing.js").status).To(Equal(http.StatusNotFound))
	})
})
