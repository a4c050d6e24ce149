//go:build compat

package compat_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/client"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/test/compat/release"
	"github.com/oharness/oharness-operator/test/fakeissuer"
)

const adminToken = "token-of-the-admin"

func describeAccess(r release.Release) {
	It("the data that it wrote is the admin's under access, and a rollback admits no user", Label("data", "rollback"),
		func(ctx context.Context) {
			issuer := fakeissuer.Start()
			DeferCleanup(issuer.Close)
			s := restore(r.Fixtures())
			s.restoreGateway()
			s.startGateway(ctx, today)
			withoutAccess := s.template
			withAccess := homeWithAccess(withoutAccess, issuer)

			s.template = withAccess
			s.startWithToken(ctx, today)
			s.expectTranscripts(ctx)
			s.expectNotes(ctx)
			key := s.signIn(ctx, issuer)
			asUser := func() *client.Client { return &client.Client{URL: s.harness.API, Token: key} }
			Expect(asUser().Sessions(ctx, "")).To(HaveField("Items", BeEmpty()))
			own := must(asUser().CreateSession(ctx, api.SessionSettings{}))
			stop(s.harness)

			s.template = withoutAccess
			s.startWithToken(ctx, programsOf(ctx, r))
			Expect(asUser().Sessions(ctx, "")).Error().To(HaveField("Code", api.CodeUnauthorized))
			Expect(s.agent.Session(ctx, own.ID)).To(HaveField("ID", own.ID))
			madeByRelease := must(s.agent.CreateSession(ctx, api.SessionSettings{}))
			stop(s.harness)

			s.template = withAccess
			s.startWithToken(ctx, today)
			Expect(asUser().Sessions(ctx, "")).To(HaveField("Items", ConsistOf(HaveField("ID", own.ID))))
			Expect(s.agent.Session(ctx, madeByRelease.ID)).To(HaveField("Owner", "token"))
		}, SpecTimeout(15*time.Minute))
}

func secretFile(secret string) string {
	path := filepath.Join(GinkgoT().TempDir(), "secret")
	Expect(os.WriteFile(path, []byte(secret), 0o600)).To(Succeed())
	return path
}

// homeWithAccess returns a copy of a home that admits all people of the issuer.
func homeWithAccess(template string, issuer *fakeissuer.Issuer) string {
	home := GinkgoT().TempDir()
	copyDir(home, template)
	path := filepath.Join(home, config.SettingsFile)
	settings := recode[config.Settings](json.RawMessage(must(os.ReadFile(path))))
	settings.Access = &config.Access{
		URL: "https://chat.example.com", Users: []string{"user:*"},
		OIDC: &config.OIDC{
			Issuer: issuer.URL, ClientID: fakeissuer.Audience, UsernameClaim: "sub",
			ClientSecretFile: secretFile(fakeissuer.ClientSecret),
		},
	}
	Expect(os.WriteFile(path, must(json.Marshal(settings)), 0o600)).To(Succeed())
	return home
}

func (s *site) startWithToken(ctx context.Context, version programs) {
	s.startHarness(ctx, version, "--token-file="+secretFile(adminToken))
	s.agent.Token = adminToken
}

// signIn does what the page of the web chat does, and returns the browser's key.
func (s *site) signIn(ctx context.Context, issuer *fakeissuer.Issuer) string {
	post := func(path string, fields map[string]string) (reply map[string]string) {
		body := bytes.NewReader(must(json.Marshal(fields)))
		request := must(http.NewRequestWithContext(ctx, http.MethodPost, s.harness.API+path, body))
		response, err := http.DefaultClient.Do(request)
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		Expect(response).To(HaveHTTPStatus(http.StatusOK))
		Expect(json.NewDecoder(response.Body).Decode(&reply)).To(Succeed())
		return reply
	}
	begun := post("/web/sign-in", map[string]string{})
	asked := must(url.Parse(begun["url"])).Query()
	code := issuer.Consent(asked, fakeissuer.Person{Subject: "1"})
	back := map[string]string{"code": code, "state": asked.Get("state"), "verifier": begun["verifier"]}
	return post("/web/callback", back)["key"]
}
