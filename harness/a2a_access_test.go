package harness_test

import (
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
)

const a2aCardPath = "/.well-known/agent-card.json"

var _ = Describe("A2A in a team's harness", func() {
	var t *team
	BeforeEach(func(ctx SpecContext) {
		t = newTeam()
		t.options.Settings.Description = "Helps the team"
		t.options.Settings.Instructions = "Mind the confidential rules."
		t.start(ctx)
	})
	waitingTask := func(ctx SpecContext) *a2a.Task {
		return t.as("owner").sendA2A(ctx, a2aMessage(`call send {"text": "private"}`, a2a.TaskInfo{}))
	}
	byID := func(task *a2a.Task) any { return a2a.GetTaskRequest{ID: task.ID} }
	answering := func(action string) func(*a2a.Task) any {
		return func(task *a2a.Task) any { return a2aMessage(action+" "+a2aQuestions(task)[0], task.TaskInfo()) }
	}
	inContext := func(task *a2a.Task) any {
		request := a2aMessage("hello", a2a.TaskInfo{ContextID: task.ContextID})
		request.Config = &a2a.SendMessageConfig{ReturnImmediately: true}
		return request
	}
	listing := func(task *a2a.Task) any { return a2a.ListTasksRequest{ContextID: task.ContextID} }

	DescribeTable("gives each caller their due while the owner's task waits",
		func(ctx SpecContext, method string, params func(*a2a.Task) any, other, owner, approver, admin int) {
			task := waitingTask(ctx)
			for name, status := range map[string]int{"nobody": 401, "unlisted": 403} {
				reply := t.as(name).
					do(ctx, http.MethodPost, "/a2a", a2aRequest(method, params(task)), "A2A-Version", "1.0")
				Expect(decode[a2aReply](reply, status)).To(beA2AError(-31000-status), name)
			}
			reply := t.as("other").callA2A(ctx, method, params(task))
			Expect(reply).To(beA2AError(other))
			Expect(string(reply.Result)).NotTo(ContainSubstring(task.ContextID))
			Expect(t.as("owner").getA2A(ctx, task.ID)).To(Equal(task))

			for name, code := range map[string]int{"owner": owner, "approver": approver, "admin": admin} {
				Expect(t.as(name).callA2A(ctx, method, params(waitingTask(ctx)))).To(beA2AError(code), name)
			}
		},
		Entry("get", "GetTask", byID, a2aNoSuchTask, 0, 0, 0),
		Entry("subscribe", "SubscribeToTask", byID, a2aNoSuchTask, 0, 0, 0),
		Entry("cancel", "CancelTask", byID, a2aNoSuchTask, 0, a2aForbidden, 0),
		Entry("list", "ListTasks", func(*a2a.Task) any { return a2a.ListTasksRequest{} }, 0, 0, 0, 0),
		Entry("list the context", "ListTasks", listing, 0, 0, 0, 0),
		Entry("send", "SendMessage", inContext, a2aInvalidParams, 0, a2aForbidden, a2aForbidden),
		Entry("stream", "SendStreamingMessage", inContext, a2aInvalidParams, 0, a2aForbidden, a2aForbidden),
		Entry("allow", "SendMessage", answering("allow"), a2aNoSuchTask, a2aForbidden, 0, 0),
		Entry("allow in a stream", "SendStreamingMessage", answering("allow"), a2aNoSuchTask, a2aForbidden, 0, 0),
		Entry("deny", "SendMessage", answering("deny"), a2aNoSuchTask, 0, 0, 0),
	)

	It("holds a client of 0.3 to the same rights", func(ctx SpecContext) {
		body := a2aRequest("tasks/get", byID(waitingTask(ctx)))
		Expect(decode[a2aReply](t.as("nobody").do(ctx, http.MethodPost, "/a2a", body), 401)).
			To(beA2AError(a2aNotSignedIn))
		Expect(
			decode[a2aReply](t.as("other").do(ctx, http.MethodPost, "/a2a", body), 200),
		).To(beA2AError(a2aNoSuchTask))
		Expect(t.as("owner").do(ctx, http.MethodPost, "/a2a", body).body).To(ContainSubstring(`"input-required"`))
	})

	It("shows anyone a card with the public address, and no instructions or tools", func(ctx SpecContext) {
		for _, name := range []string{"nobody", "unlisted", "other", "owner", "approver", "admin"} {
			for _, version := range []string{"", "1.0"} {
				reply := t.as(name).get(ctx, a2aCardPath, "A2A-Version", version)
				Expect(reply.body).NotTo(Or(ContainSubstring("confidential"), ContainSubstring("send")))
				card := decode[struct {
					Description, URL    string
					SupportedInterfaces []a2a.AgentInterface
					SecuritySchemes     map[string]any
				}](reply, http.StatusOK)
				Expect(card.Description).To(Equal("Helps the team"))
				Expect(card.SupportedInterfaces).To(HaveEach(HaveField("URL", publicURL+"/a2a")))
				Expect(card.SecuritySchemes).To(HaveKey("bearer"))
				hasURL := card.URL != ""
				Expect(hasURL).To(Equal(version == ""), "only a card for 0.3 has a url")
			}
		}
	})

	It("lets the owner wait for an approver, and audits who allowed the call", func(ctx SpecContext) {
		task := waitingTask(ctx)
		Expect(task.Status.Message.Parts[0].Text()).To(ContainSubstring("waits for an approver"))
		stream := t.as("owner").streamA2A(ctx, "SubscribeToTask", byID(task))

		allowed := t.as("approver").sendA2A(ctx, a2aMessage("allow "+a2aQuestions(task)[0], task.TaskInfo()))

		Expect(allowed.Artifacts).To(BeEmpty())
		Expect(stream.end()).To(Equal(a2a.TaskStateCompleted))
		Expect(stream.text).To(Equal("send:private"))
		Expect(t.as("approver").callA2A(ctx, "GetTask", byID(task))).To(beA2AError(a2aNoSuchTask))
		Eventually(t.trail).Should(ContainElement(And(
			HaveField("Type", plugin.AuditPermission), HaveField("Owner", "key:owner"),
			HaveField("Caller", "key:approver"), HaveField("Principal", "key:approver"),
		)))
	})

	It("keeps apart two callers who send the same message", func(ctx SpecContext) {
		request := a2aMessage("hello", a2a.TaskInfo{})
		Expect(
			t.as("other").sendA2A(ctx, request).ContextID,
		).NotTo(Equal(t.as("owner").sendA2A(ctx, request).ContextID))
	})
})
