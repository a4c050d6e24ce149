package harness_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/test/fakeissuer"
)

const publicURL = "https://chat.example.com"

// team is a harness with "access". Its keys are named for their part: owner, other, approver, admin and unlisted.
type team struct {
	*rig
	server apiServer
	issuer *fakeissuer.Issuer
	access *config.Access
	token  atomic.Pointer[string]
	// sent counts the runs of the tool "send", which needs approval.
	sent *atomic.Int64
}

func newTeam() *team {
	t := &team{rig: newRig().withAudit(), issuer: fakeissuer.Start()}
	DeferCleanup(t.issuer.Close)
	t.token.Store(new(token))
	secrets := GinkgoT().TempDir()
	writeFile(secrets, "client", fakeissuer.ClientSecret+"\n")
	t.access = &config.Access{
		URL: publicURL, KeysDir: GinkgoT().TempDir(),
		OIDC: &config.OIDC{
			Issuer: t.issuer.URL, ClientID: fakeissuer.Audience, ClientSecretFile: filepath.Join(secrets, "client"),
		},
		Users:     []string{"key:o*", "group:staff"},
		Approvers: []string{"key:approver", "group:sre"},
		Admins:    []string{"key:admin", "user:*@ops.example.com"},
	}
	for _, name := range []string{"owner", "other", "approver", "admin", "unlisted"} {
		writeFile(t.access.KeysDir, name, keyOf(name))
	}
	t.options.Settings.Access = t.access
	var send plugin.Tool
	send, t.sent = countedTool("send")
	t.withTools(send)
	return t
}

func keyOf(name string) string { return "key-of-" + name }

func (t *team) start(ctx context.Context) *team {
	t.rig.start(ctx)
	t.server = serveWith(t.rig, harness.HandlerOptions{Token: func() string { return *t.token.Load() }})
	return t
}

func (t *team) restart(ctx context.Context) {
	GinkgoHelper()
	Expect(t.Close(ctx)).To(Succeed())
	t.start(ctx)
}

// jwt returns a token of a verified member of staff, with those claims changed.
func (t *team) jwt(changed fakeissuer.Claims) string {
	return t.issuer.Token("1", staffClaims(changed))
}

func staffClaims(changed fakeissuer.Claims) fakeissuer.Claims {
	claims := fakeissuer.Claims{"email": "dev@example.com", "email_verified": true, "groups": []string{"staff"}}
	maps.Copy(claims, changed)
	return claims
}

func (t *team) trail() []plugin.AuditEvent { return t.audited.all() }

// member makes requests with one bearer.
type member struct {
	team   *team
	bearer string
}

func (t *team) as(name string) member { return member{t, keyOf(name)} }

func (t *team) bearing(bearer string) member { return member{t, bearer} }

func (m member) do(ctx context.Context, method, path, body string, headers ...string) response {
	GinkgoHelper()
	all := append([]string{"Authorization", "Bearer " + m.bearer, "Accept", "application/json"}, headers...)
	return m.team.server.do(ctx, method, path, body, all...)
}

func (m member) get(ctx context.Context, path string, headers ...string) response {
	GinkgoHelper()
	return m.do(ctx, http.MethodGet, path, "", headers...)
}

func (m member) me(ctx context.Context) api.Caller {
	GinkgoHelper()
	return decode[api.Caller](m.get(ctx, "/v1/me"), http.StatusOK)
}

// newSession returns the path of a new session.
func (m member) newSession(ctx context.Context) string {
	GinkgoHelper()
	created := m.do(ctx, http.MethodPost, "/v1/sessions", "{}")
	return "/v1/sessions/" + decode[api.Session](created, http.StatusCreated).ID
}

func (m member) sessions(ctx context.Context, query string) []api.Session {
	GinkgoHelper()
	return decode[api.List[api.Session]](m.get(ctx, "/v1/sessions"+query), http.StatusOK).Items
}

func turnBody(text string) string { return fmt.Sprintf(`{"text": %q, "interactive": true}`, text) }

func (m member) submit(ctx context.Context, session, id, text string) response {
	GinkgoHelper()
	return m.do(ctx, http.MethodPut, session+"/turns/"+id, turnBody(text))
}

func (m member) wait(ctx context.Context, session, id string) api.Turn {
	GinkgoHelper()
	return decode[api.Turn](m.get(ctx, session+"/turns/"+id+"?wait=30s"), http.StatusOK)
}

func (m member) questions(ctx context.Context) []api.Interaction {
	GinkgoHelper()
	return decode[api.List[api.Interaction]](m.get(ctx, "/v1/interactions"), http.StatusOK).Items
}

// ask starts the turn "asking" in a new session, and returns the session's path and the question that it waits on.
func (m member) ask(ctx context.Context, tool string) (session string, question api.Interaction) {
	GinkgoHelper()
	session = m.newSession(ctx)
	Expect(m.submit(ctx, session, "asking", "call "+tool+` {"text": "private"}`).status).To(Equal(http.StatusAccepted))
	Expect(m.wait(ctx, session, "asking").State).To(Equal(api.TurnWaiting))
	Expect(m.questions(ctx)).To(ContainElement(HaveField("SessionID", filepath.Base(session)), &question))
	return session, question
}

func (m member) answer(ctx context.Context, question api.Interaction, action api.Action) response {
	GinkgoHelper()
	return m.do(ctx, http.MethodPost, "/v1/interactions/"+question.ID, fmt.Sprintf(`{"action": %q}`, action))
}

// follow opens a session's event stream, and sends all that it had once it has ended.
func (m member) follow(ctx context.Context, session string) <-chan string {
	GinkgoHelper()
	stream := m.team.server.open(ctx, http.MethodGet, session+"/events", "", "Authorization", "Bearer "+m.bearer)
	DeferCleanup(stream.Body.Close)
	Expect(stream.StatusCode).To(Equal(http.StatusOK))
	received := make(chan string, 1)
	go func() {
		all, _ := io.ReadAll(stream.Body)
		received <- string(all)
	}()
	return received
}

func beUnauthorized() OmegaMatcher { return beRefused(http.StatusUnauthorized, api.CodeUnauthorized) }

func beForbidden() OmegaMatcher { return beRefused(http.StatusForbidden, api.CodeForbidden) }

func beNotFound() OmegaMatcher { return beRefused(http.StatusNotFound, api.CodeNotFound) }
