package clients_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"

	"github.com/a2aproject/a2a-go/v2/a2a"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/oharness/oharness-operator/test/testbed"
)

// a2aClient is the official one for JavaScript, run by testdata/a2a.mjs.
type a2aClient struct{ version, token string }

// a2aOutput is what one call has printed, with the events of a stream applied to their task.
type a2aOutput struct {
	tasks []*a2a.Task
	// last is the newest task, and text its reply.
	last          *a2a.Task
	text, failure string
}

func (c a2aClient) start(method string, params any) *gexec.Session {
	GinkgoHelper()
	encoded := string(must(json.Marshal(params)))
	command := exec.CommandContext(bg, "node", "testdata/a2a.mjs", server.API, c.token, c.version, method, encoded)
	running := must(gexec.Start(command, GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { running.Kill().Wait() })
	return running
}

func (c a2aClient) call(method string, params any) a2aOutput {
	GinkgoHelper()
	return a2aOutputOf(c.start(method, params))
}

func a2aOutputOf(running *gexec.Session) (output a2aOutput) {
	GinkgoHelper()
	Eventually(running).Should(gexec.Exit())
	for line := range bytes.Lines(running.Out.Contents()) {
		var printed struct {
			Error          string
			Task           *a2a.Task
			StatusUpdate   *a2a.TaskStatusUpdateEvent
			ArtifactUpdate *a2a.TaskArtifactUpdateEvent
		}
		Expect(json.Unmarshal(line, &printed)).To(Succeed())
		switch {
		case printed.Task != nil:
			output.tasks = append(output.tasks, printed.Task)
			output.last = printed.Task
			for _, artifact := range printed.Task.Artifacts {
				output.text = artifact.Parts[0].Text()
			}
		case printed.StatusUpdate != nil:
			output.last.Status = printed.StatusUpdate.Status
			output.last.Metadata = printed.StatusUpdate.Metadata
		case printed.ArtifactUpdate == nil:
			output.failure = printed.Error
		case printed.ArtifactUpdate.Append:
			output.text += printed.ArtifactUpdate.Artifact.Parts[0].Text()
		default:
			output.text = printed.ArtifactUpdate.Artifact.Parts[0].Text()
		}
	}
	return output
}

func (o a2aOutput) expectState(state a2a.TaskState) *a2a.Task {
	GinkgoHelper()
	Expect(o.failure).To(BeEmpty())
	Expect(o.last.Status.State).To(Equal(state))
	return o.last
}

func (o a2aOutput) expectReply(text string) *a2a.Task {
	GinkgoHelper()
	task := o.expectState(a2a.TaskStateCompleted)
	Expect(o.text).To(Equal(text))
	Expect(task.Metadata).To(HaveKeyWithValue("usage", HaveKeyWithValue("outputTokens", BeNumerically(">", 0))))
	return task
}

func a2aMessage(part *a2a.Part, within a2a.TaskInfo) a2a.SendMessageRequest {
	return a2a.SendMessageRequest{Message: &a2a.Message{
		ID: rand.Text(), Role: a2a.MessageRoleUser, Parts: a2a.ContentParts{part},
		TaskID: within.TaskID, ContextID: within.ContextID,
	}}
}

func a2aPrompt(text string) a2a.SendMessageRequest {
	return a2aMessage(a2a.NewTextPart(text), a2a.TaskInfo{})
}

var _ = Describe("The official A2A client", func() {
	current := a2aClient{version: "1.0", token: token}
	BeforeEach(func() {
		if os.Getenv("A2A_SDK_DIR") == "" {
			testbed.SkipForLackOf("the A2A client in $A2A_SDK_DIR, which make test installs")
		}
		startHarness()
	})

	It("reads the card, sends, streams, gets and lists", func() {
		card := current.start("card", nil)
		Eventually(card).Should(gexec.Exit(0))
		Expect(string(card.Out.Contents())).To(And(
			ContainSubstring(server.API+"/a2a"), ContainSubstring("httpAuthSecurityScheme"),
			HaveSuffix(`"version":"1.0"}`+"\n"), Not(ContainSubstring("briefly")), Not(ContainSubstring("demo_")),
		))

		first := current.call("send", a2aPrompt("Hello")).expectReply("You said: Hello")
		next := a2aMessage(a2a.NewTextPart("And again"), a2a.TaskInfo{ContextID: first.ContextID})
		second := current.call("stream", next).expectReply("You said: And again")
		Expect(turnsOfOnlySession()).To(HaveLen(2))

		current.call("get", a2a.GetTaskRequest{ID: second.ID}).expectReply("You said: And again")
		Expect(current.call("list", a2a.ListTasksRequest{}).tasks).
			To(HaveExactElements(HaveField("ID", second.ID), HaveField("ID", first.ID)))
	})

	It("knows the errors", func() {
		Expect(current.call("get", a2a.GetTaskRequest{ID: "absent"}).failure).To(ContainSubstring("TaskNotFound"))
		stranger := a2aClient{version: "1.0", token: "wrong"}
		Expect(stranger.call("send", a2aPrompt("Hello")).failure).To(ContainSubstring("token"))
		Expect(must(agent.Sessions(bg, "")).Items).To(BeEmpty())
	})

	It("subscribes again after it has gone away, and cancels", func() {
		model := useStallingModel()
		streaming := current.start("stream", a2aPrompt("one STALL two"))
		Eventually(streaming).Should(gbytes.Say("one .*\n"))
		task := a2aOutputOf(streaming.Kill()).expectState(a2a.TaskStateWorking)

		unwanted := a2aPrompt("STALL")
		unwanted.Config = &a2a.SendMessageConfig{ReturnImmediately: true}
		started := current.call("send", unwanted).expectState(a2a.TaskStateWorking)
		current.call("cancel", a2a.CancelTaskRequest{ID: started.ID}).expectState(a2a.TaskStateCanceled)

		again := current.start("subscribe", a2a.SubscribeToTaskRequest{ID: task.ID})
		Eventually(again).Should(gbytes.Say("one "))
		model.release()
		a2aOutputOf(again).expectReply("You said: one STALL two")
	})

	DescribeTable("allows a call that has waited across a SIGKILL", func(version, asks, answers string) {
		client := a2aClient{version: version, token: token}
		task := client.call(asks, a2aPrompt(post)).expectState(a2a.TaskStateInputRequired)
		crash(func() {})
		status := client.call("get", a2a.GetTaskRequest{ID: task.ID}).expectState(a2a.TaskStateInputRequired).Status
		Expect(status).To(Equal(task.Status))
		question := onlyQuestion().ID
		Expect(status.Message.Parts[0].Text()).To(ContainSubstring("allow " + question))

		allow := a2a.NewDataPart(map[string]string{"action": "allow", "question": question})
		client.call(answers, a2aMessage(allow, task.TaskInfo())).expectReply("Posted message 1 to ops.")
	},
		Entry("in 1.0", "1.0", "stream", "send"),
		Entry("in 0.3", "0.3", "send", "stream"),
	)
})
