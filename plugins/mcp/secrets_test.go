package mcp

import (
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Masking", func() {
	redactorFor := func(name, value string) func(string) string {
		return newRedactor((&endpoint{env: map[string]string{name: value}}).secrets())
	}

	DescribeTable("leaves a setting", func(name, value string) {
		Expect(redactorFor(name, value)("a:" + value + ":b")).To(Equal("a:" + value + ":b"))
	},
		Entry(nil, "AWS_REGION", "eu-north-1"),
		Entry(nil, "NODE_ENV", "production"),
		Entry(nil, "TIMEOUT_MS", "30000000"),
		Entry(nil, "MAX_TOKENS", "10000000"),
		Entry(nil, "AUTH_MODE", "interactive"),
		Entry(nil, "REQUIRE_AUTH", "true"),
		Entry(nil, "GIT_AUTHOR", "Ada Lovelace"),
		Entry(nil, "JIRA_PROJECT_KEY", "PLATFORM"),
		Entry(nil, "MODEL", "claude-3-5-sonnet-20241022"),
		Entry(nil, "BUCKET", "MyCompanyDataLakeArchive"),
		Entry(nil, "AZURE_TENANT_ID", "3f2b8c1e-9a4d-4e7b-8c21-5d6f7a8b9c0d"),
		Entry(nil, "GOOGLE_APPLICATION_CREDENTIALS", "/etc/google/account.json"),
		Entry(nil, "BASE_URL", "https://tickets.example.com/api/v2?team=platform"),
		Entry(nil, "PACKAGE", "@modelcontextprotocol/server-filesystem"),
		Entry(nil, "ROOT", "/data/3f2b8c1e-9a4d-4e7b-8c21-5d6f7a8b9c0d"),
		Entry(nil, "Content-Type", "application/json"),
	)

	DescribeTable("hides a secret", func(name, value, secret string) {
		Expect(redactorFor(name, value)("got " + secret + ".")).To(Equal("got [redacted]."))
	},
		Entry(nil, "PGPASSWORD", "hunter2", "hunter2"),
		Entry(nil, "apiKey", "plain words", "plain words"),
		Entry(nil, "DB_PASS", `a"b<c>&d`, `a\"b<c>&d`),
		Entry(nil, "X-Api-Key", "12345678", "12345678"),
		Entry(nil, "AWS_ACCESS_KEY_ID", "AKIAIOSFODNN7EXAMPLE", "AKIAIOSFODNN7EXAMPLE"),
		Entry(nil, "Authorization", "Bearer opensesame", "opensesame"),
		Entry(nil, "Authorization", "Basic YWRhOm9wZW5zZXNhbWU=", "opensesame"),
		Entry(nil, "Cookie", "theme=dark; session=opensesame", "opensesame"),
		Entry(nil, "ACME", "q8Zr2LmX7vB1nK4pT9wd", "q8Zr2LmX7vB1nK4pT9wd"),
		Entry(nil, "ACME", "3f2b8c1e-9a4d-4e7b-8c21-5d6f7a8b9c0d", "3f2b8c1e-9a4d-4e7b-8c21-5d6f7a8b9c0d"),
		Entry(nil, "ACME", "xkcdqwrtzpavlmnbhg", "xkcdqwrtzpavlmnbhg"),
		Entry(nil, "DATABASE_URL", "postgres://app:open%40sesame@db/app", "open@sesame"),
		Entry(nil, "DSN", "app:opensesame@tcp(db)/app", "opensesame"),
		Entry(nil, "CONNECTION", "Server=db;User=app;Password=opensesame;", "opensesame"),
		Entry(nil, "HEADERS", `{"Authorization": "Bearer opensesame"}`, "opensesame"),
		Entry(nil, "HOOK", "https://example.com/hooks/q8Zr2LmX7vB1nK4pT9wd", "q8Zr2LmX7vB1nK4pT9wd"),
		Entry(nil, "BASE_URL", "https://example.com:8443/?team=a&api_key=opensesame", "opensesame"),
	)

	It("finds secrets in headers, arguments and the address", func() {
		address, err := url.Parse("https://ada:first-one@example.com/platform?token=second-one")
		Expect(err).NotTo(HaveOccurred())
		redact := newRedactor((&endpoint{
			address: address, headers: map[string]string{"X-Auth": "third-one"},
			commandLine: []string{"server", "--api-key", "fourth-one", "--token=fifth-one", "platform"},
		}).secrets())
		Expect(redact("first-one second-one third-one fourth-one fifth-one platform")).
			To(Equal("[redacted] [redacted] [redacted] [redacted] [redacted] platform"))
	})
})
