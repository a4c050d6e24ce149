package revision_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/revision"
	"github.com/oharness/oharness-operator/harness/config"
)

var _ = Describe("Access in a revision", func() {
	render := func(access *v1.Access) map[string][]byte {
		rendered := revision.Render(revision.Inputs{
			Harness: &v1.Harness{Spec: v1.HarnessSpec{Model: "a/b", Access: access}},
			Secrets: map[string]*corev1.Secret{
				"sso":  {Data: map[string][]byte{"secret": []byte("\ufeffclient-value\r\n")}},
				"keys": {Data: map[string][]byte{"ci": []byte("key-value")}},
			},
		})
		return rendered.Content.Secret(&v1.Harness{}, 1).Data
	}

	It("is the spec's with paths for its references, the client's secret, and no key", func() {
		data := render(&v1.Access{
			URL: "https://a.example.com", KeysSecretRef: &v1.LocalReference{Name: "keys"},
			OIDC: &v1.OIDC{
				Issuer: "https://sso.example.com", ClientID: "a", UsernameClaim: "sub", GroupsClaim: "roles",
				ClientSecretRef: &v1.SecretKeyReference{LocalReference: v1.LocalReference{Name: "sso"}, Key: "secret"},
			},
			Users:     []v1.CallerPattern{"key:ci"},
			Approvers: []v1.CallerPattern{"group:sre"},
			Admins:    []v1.CallerPattern{"user:ann"},
		})
		Expect(data[config.SettingsFile]).To(MatchJSON(`{"version": 1, "model": "a/b", "access": {
			"url": "https://a.example.com", "keysDir": "/var/run/oharness/keys",
			"oidc": {"issuer": "https://sso.example.com", "clientID": "a", "usernameClaim": "sub",
				"groupsClaim": "roles", "clientSecretFile": "/etc/oharness/oidc-client-secret"},
			"users": ["key:ci"], "approvers": ["group:sre"], "admins": ["user:ann"]}}`))
		Expect(data).To(HaveKeyWithValue("oidc-client-secret", []byte("client-value")))
		Expect(data).To(HaveEach(Not(ContainSubstring("key-value"))))
	})

	It("has no paths for a public client without keys", func() {
		data := render(&v1.Access{OIDC: &v1.OIDC{Issuer: "https://sso.example.com", ClientID: "a"}})
		Expect(data[config.SettingsFile]).To(MatchJSON(`{"version": 1, "model": "a/b",
			"access": {"oidc": {"issuer": "https://sso.example.com", "clientID": "a"}}}`))
	})

	It("leaves no trace when it is not set", func() {
		Expect(render(nil)).To(HaveEach(Not(MatchRegexp("access|keys|oidc"))))
	})
})
