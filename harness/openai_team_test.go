package harness_test

import (
	"context"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
)

var _ = Describe("Chat Completions in a team's harness", func() {
	var t *team
	BeforeEach(func() { t = newTeam() })

	DescribeTable("answers each caller by their rights", func(
		ctx context.Context, method, path, session string, other, owner, approver, admin int,
	) {
		t.start(ctx)
		first := t.as("owner").do(ctx, http.MethodPost, completions, chatBody("private"), chatSessionHeader, "owned")
		Expect(first.status).To(Equal(http.StatusOK))
		for name, status := range map[string]int{
			"nobody": 401, "unlisted": 403, "other": other, "owner": owner, "approver": approver, "admin": admin,
		} {
			answered := t.as(name).do(ctx, method, path, chatBody("hello"), chatSessionHeader, session)
			Expect(answered.status).To(Equal(status), name)
			if status != http.StatusOK {
				Expect(answered).To(beChatError(status, "Message", Not(BeEmpty())), name)
			}
		}
	},
		Entry("for the models", "GET", "/openai/v1/models", "", 200, 200, 200, 200),
		Entry("for the model", "GET", "/openai/v1/models/oharness", "", 200, 200, 200, 200),
		Entry("for a completion", "POST", completions, "", 200, 200, 200, 200),
		Entry("in the owner's session", "POST", completions, "owned", 404, 200, 404, 403),
		Entry("in the session of a run", "POST", completions, "hrun-1", 403, 403, 403, 403),
		Entry("for any other route", "GET", "/openai/v1/files", "", 404, 404, 404, 404),
	)

	It("gives the session to its caller, whom audit names", func(ctx context.Context) {
		t.withPermissions(config.Permissions{Allow: []string{"send"}})

		answered := t.start(ctx).as("owner").do(ctx, http.MethodPost, completions, chatBody("call send"))

		session := "/v1/sessions/" + answered.header.Get(chatSessionHeader)
		Expect(t.as("owner").get(ctx, session).status).To(Equal(http.StatusOK))
		Expect(t.as("other").get(ctx, session)).To(beNotFound())
		Eventually(t.trail).Should(ContainElement(And(HaveField("Tool", "send"), HaveField("Principal", "key:owner"))))
	})

	Describe("a retry", func() {
		send := func(ctx context.Context, name, prompt, attempt string, headers ...string) response {
			headers = append(headers, chatRetryHeader, attempt)
			return t.as(name).do(ctx, http.MethodPost, completions, chatBody(prompt), headers...)
		}
		BeforeEach(func() { t.withPermissions(config.Permissions{Allow: []string{"send"}}) })

		DescribeTable("is refused once the request has acted", func(ctx context.Context, prompt, session string) {
			t.start(ctx)
			first := send(ctx, "owner", prompt, "0", chatSessionHeader, session)
			t.restart(ctx)

			again := send(ctx, "owner", prompt, "1", chatSessionHeader, session)

			actedIn := first.header.Get(chatSessionHeader)
			Expect(again).To(beChatError(http.StatusConflict, "Message", ContainSubstring(actedIn)))
			Expect(again.header.Get("X-Should-Retry")).To(Equal("false"))
			Expect(t.sent.Load()).To(BeEquivalentTo(1))
		},
			Entry("in a temporary session", "call send", ""),
			Entry("in a named one", "call send", "named"),
			Entry("through a subagent", `call task {"prompt": "call send"}`, ""),
		)

		It("is refused after another request has acted in its session, and without that", func(ctx context.Context) {
			t.start(ctx)
			send(ctx, "owner", "call send", "0", chatSessionHeader, "named")
			send(ctx, "owner", `call send {"text": "more"}`, "0", chatSessionHeader, "named")
			Expect(send(ctx, "owner", "call send", "1", chatSessionHeader, "named").status).
				To(Equal(http.StatusConflict))

			Expect(t.DeleteSession(ctx, "named")).To(Succeed())
			Expect(send(ctx, "owner", "call send", "1", chatSessionHeader, "named").status).
				To(Equal(http.StatusConflict))
			Expect(t.sent.Load()).To(BeEquivalentTo(2))
		})

		It("is told from a new request, another's, and one that only read", func(ctx context.Context) {
			t.withTools(echo("look", plugin.ReadOnly))
			t.start(ctx)
			send(ctx, "owner", "call send", "0")
			send(ctx, "owner", "call look", "0")

			Expect(chatContent(send(ctx, "owner", "call send", "0"))).To(Equal("send:"))
			Expect(chatContent(send(ctx, "other", "call send", "1"))).To(Equal("send:"))
			Expect(chatContent(send(ctx, "owner", "call look", "1"))).To(Equal("look:"))
		})

		It("is put off while the first attempt runs", func(ctx context.Context) {
			held := newHeldTool("look", plugin.ReadOnly)
			t.withTools(held.Tool)
			t.start(ctx)
			first := make(chan response, 1)
			go func() {
				defer GinkgoRecover()
				first <- send(ctx, "owner", "call look", "0")
			}()
			Eventually(held.entered).Should(Receive())

			Expect(send(ctx, "owner", "call look", "1")).To(beChatError(http.StatusConflict, "Code", "session_busy"))

			close(held.letGo)
			Eventually(first).Should(Receive(WithTransform(chatContent, Equal("let go"))))
		})
	})
})
