package controllers_test

import (
	"log/slog"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/config"
)

func admitAccess(access v1.Access) error {
	h := newHarness("agent", "")
	h.Spec.Access = &access
	return w.Create(bg, h, client.DryRunAll)
}

// checkAccess has a harness parse the settings, which contacts nobody.
func checkAccess(access v1.Access) error {
	home := GinkgoT().TempDir()
	settings := `{"version": 1, "model": "a/b", "access": ` + asJSON(access) + "}"
	Expect(os.WriteFile(filepath.Join(home, config.SettingsFile), []byte(settings), 0o600)).To(Succeed())
	_, err := harness.Check(harness.Options{HomeDir: home, Logger: slog.New(slog.DiscardHandler)})
	return err
}

var _ = Describe("Admission of access", func() {
	DescribeTable("agrees with the harness", func(field string, with func(string) v1.Access, good, bad []string) {
		for _, value := range good {
			Expect(admitAccess(with(value))).To(Succeed(), value)
			Expect(checkAccess(with(value))).To(Succeed(), value)
		}
		for _, value := range bad {
			Expect(admitAccess(with(value))).To(MatchError(ContainSubstring(field)), value)
			Expect(checkAccess(with(value))).To(MatchError(ContainSubstring(field)), value)
		}
	},
		Entry("on url", "access.url",
			func(url string) v1.Access { return v1.Access{URL: url} },
			[]string{
				"", "https://a.example.com", "https://A.example.com/", "http://localhost:8080", "http://[::1]:80",
				"https://a/chat", "https://a/agents/v1.2/",
			},
			[]string{
				"a.example.com", "ftp://a", "https://", "https://a/../b", "https://a//", "https://me@a", "https://a?",
				"https://a#", "https://a b", "https://a:x", "https://a//b", "https://a/%62",
			}),
		Entry("on the issuer", "access.oidc.issuer",
			func(issuer string) v1.Access { return v1.Access{OIDC: &v1.OIDC{Issuer: issuer, ClientID: "a"}} },
			[]string{
				"https://sso.example.com", "https://sso.example.com:8443/realms/a%20b/", "http://dex:5556/dex",
				"http://dex.sso.svc", "http://dex.sso.svc.cluster.local:80/", "http://127.0.0.1:1", "http://10.1.2.3",
				"http://172.16.0.1", "http://172.31.0.1", "http://192.168.0.1", "http://[::1]", "http://[fd00::1]:80",
			},
			[]string{
				"", "sso.example.com", "https://a?b", "https://a/#", "https://me:pw@a", "https://a/%zz",
				"http://sso.example.com", "http://sso.example.com/a.svc", "http://a.svc.example.com",
				"http://10.0.0.1.example.com", "http://172.32.0.1", "http://192.0.2.1", "http://[2001:db8::1]",
				"http://[fd::1]",
			}),
		Entry("on clientID", "access.oidc.clientID",
			func(id string) v1.Access { return v1.Access{OIDC: &v1.OIDC{Issuer: "https://a", ClientID: id}} },
			[]string{"a"}, []string{""}),
		Entry("on users", "access.users",
			func(entry string) v1.Access { return v1.Access{Users: []v1.CallerPattern{v1.CallerPattern(entry)}} },
			[]string{"*", "key:*", "user:*@example.com", "group:Site Reliability", "group:/a/b", "user:é"},
			[]string{"", "ann", "token", "*:ann", "User:ann", "user:", "user: ann", "key:a ", "group:a\nb"}),
		Entry("on approvers", "access.approvers",
			func(entry string) v1.Access { return v1.Access{Approvers: []v1.CallerPattern{v1.CallerPattern(entry)}} },
			[]string{"group:sre"}, []string{"sre"}),
		Entry("on admins", "access.admins",
			func(entry string) v1.Access { return v1.Access{Admins: []v1.CallerPattern{v1.CallerPattern(entry)}} },
			[]string{"group:ops"}, []string{"ops"}),
	)

	It("keeps the client's secret from becoming a key", func() {
		Expect(admitAccess(parse[v1.Access](`{keysSecretRef: {name: sso},
			oidc: {issuer: "https://a", clientID: a, clientSecretRef: {name: sso, key: secret}}}`))).
			To(MatchError(ContainSubstring("needs another Secret")))
	})
})
