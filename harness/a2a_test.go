package harness_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/plugin"
)

var _ = Describe("An A2A task", func() {
	var t *team
	var owner member
	var held heldTool
	var none a2a.TaskInfo
	BeforeEach(func() {
		t = newTeam()
		t.access.Approvers = nil
		held = newHeldTool("hold", plugin.ReadOnly)
		t.withTools(held.Tool)
		owner = t.as("owner")
	})

	It("is started once by a message that is sent twice", func(ctx SpecContext) {
		t.start(ctx)
		request := a2aMessage("hello", none)
		request.Message.Parts = append(request.Message.Parts, a2a.NewDataPart(map[string]string{"a": "<b>"}))
		task := owner.sendA2A(ctx, request)
		Expect(task).To(beCompletedTask(Equal("you said hello\n\n" + `{"a":"<b>"}`)))
		Expect(task.Metadata).To(HaveKeyWithValue("usage", HaveKeyWithValue("outputTokens", 5.0)))
		Expect(owner.sendA2A(ctx, request)).To(Equal(task))
		Expect(owner.streamA2A(ctx, "SendStreamingMessage", request).end()).To(Equal(a2a.TaskStateCompleted))
		Expect(t.requests.all()).To(HaveLen(1))
	})

	It("goes on when its caller goes away", func(ctx SpecContext) {
		t.start(ctx)
		connected, hangUp := context.WithCancel(ctx)
		defer hangUp()
		stream := owner.streamA2A(connected, "SendStreamingMessage", a2aMessage("call hold {}", none))
		Eventually(held.entered).Should(Receive())
		hangUp()
		again := owner.streamA2A(ctx, "SubscribeToTask", a2a.SubscribeToTaskRequest{ID: stream.TaskID})
		close(held.letGo)
		Expect(again.end()).To(Equal(a2a.TaskStateCompleted))
		Expect(again.text).To(Equal("let go"))
	})

	It("ends its stream when it is cancelled in the queue", func(ctx SpecContext) {
		t.start(ctx)
		first := owner.streamA2A(ctx, "SendStreamingMessage", a2aMessage("call hold {}", none))
		behind := a2a.TaskInfo{ContextID: first.ContextID}
		second := owner.streamA2A(ctx, "SendStreamingMessage", a2aMessage("second", behind))
		third := owner.streamA2A(ctx, "SendStreamingMessage", a2aMessage("third", behind))
		Expect(owner.callA2A(ctx, "CancelTask", a2a.CancelTaskRequest{ID: second.TaskID}).Error).To(BeZero())
		second.end()
		Expect(second.states).To(HaveExactElements(a2a.TaskStateSubmitted, a2a.TaskStateCanceled))
		close(held.letGo)
		Expect(third.end()).To(Equal(a2a.TaskStateCompleted))
		Expect(third.received).To(Equal(len("you said third")))
	})

	It(
		"streams each piece once, also to a late subscriber, and replaces a reply that is retried",
		func(ctx SpecContext) {
			goOn := make(chan struct{})
			var attempts atomic.Int32
			t.stream = func(ctx context.Context, _ plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
				say := func(text string) {
					emit(plugin.Delta{Text: text, Reasoning: "hidden"})
					select {
					case <-goOn:
					case <-ctx.Done():
					}
				}
				if attempts.Add(1) == 1 {
					say("wrong")
					return plugin.Reply{}, &plugin.ModelError{
						Kind:       plugin.ModelUnavailable,
						RetryAfter: time.Millisecond,
					}
				}
				say("one ")
				say("two ")
				return plugin.Reply{Text: "one two three"}, nil
			}
			t.start(ctx)
			stream := owner.streamA2A(ctx, "SendStreamingMessage", a2aMessage("count", none))
			for _, text := range []string{"wrong", "one "} {
				stream.readUntil(text)
				goOn <- struct{}{}
			}
			stream.readUntil("one two ")
			late := owner.streamA2A(ctx, "SubscribeToTask", a2a.SubscribeToTaskRequest{ID: stream.TaskID})
			late.readUntil("one two ")
			close(goOn)
			for _, s := range []*a2aStream{stream, late} {
				Expect(s.end()).To(Equal(a2a.TaskStateCompleted))
				Expect(s.text).To(Equal("one two three"))
			}
			Expect(stream.received).To(Equal(len("wrong" + "one two three")))
		},
		SpecTimeout(time.Minute),
	)

	It("fails with the model's error", func(ctx SpecContext) {
		t.stream = func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error) {
			return plugin.Reply{}, &plugin.ModelError{Kind: plugin.ModelRejected, Message: "no such model"}
		}
		t.start(ctx)
		task := owner.sendA2A(ctx, a2aMessage("hello", none))
		Expect(task.Status.State).To(Equal(a2a.TaskStateFailed))
		Expect(task.Status.Message.Parts[0].Text()).To(ContainSubstring("no such model"))
		Expect(task.Metadata).To(HaveKeyWithValue("errorCode", string(plugin.ModelRejected)))
	})

	It("takes only an answer that names an open question of its own", func(ctx SpecContext) {
		t.start(ctx)
		foreign := a2aQuestions(owner.sendA2A(ctx, a2aMessage("call send {}", none)))[0]
		task := owner.sendA2A(ctx, a2aMessage(`call send {"text": "a"}`+"\n"+`call send {"text": "b"}`, none))
		first := a2aQuestions(task)[0]
		answer := func(text string) *a2a.SendMessageRequest { return a2aMessage(text, task.TaskInfo()) }
		for _, text := range []string{"yes", "allow", "allow " + foreign, "perhaps " + first} {
			Expect(owner.callA2A(ctx, "SendMessage", answer(text))).To(beA2AError(a2aInvalidParams), text)
		}
		Expect(t.sent.Load()).To(BeZero())

		second := a2aQuestions(owner.sendA2A(ctx, answer("allow "+first)))[0]
		Expect(owner.callA2A(ctx, "SendMessage", answer("allow "+first))).To(beA2AError(a2aInvalidParams))
		Expect(owner.sendA2A(ctx, answer("deny "+second+" not today"))).
			To(beCompletedTask(And(HavePrefix("send:a|"), ContainSubstring("not today"))))
		Expect(t.sent.Load()).To(BeEquivalentTo(1))
	})

	It("gives the link for an account, and goes on once that is connected", func(ctx SpecContext) {
		connected := make(chan struct{})
		t.withTools(plugin.Tool{
			Name: "mail", Description: "Mail", InputSchema: held.InputSchema, ReadOnly: true,
			Execute: func(ctx context.Context, call plugin.Call) (plugin.Result, error) {
				return plugin.Result{Text: "mailed"}, call.Connect(ctx, plugin.Connection{
					Service: "Mail",
					Link:    func(context.Context) (string, error) { return "https://mail.example.com/consent", nil },
					Wait: func(ctx context.Context) error {
						select {
						case <-connected:
						case <-ctx.Done():
						}
						return ctx.Err()
					},
				})
			},
		})
		t.start(ctx)
		task := owner.sendA2A(ctx, a2aMessage("call mail {}", none))
		linked := owner.sendA2A(ctx, a2aMessage("connect "+a2aQuestions(task)[0], task.TaskInfo()))
		Expect(linked.Status.Message.Parts[0].Text()).To(HaveSuffix("https://mail.example.com/consent"))
		stream := owner.streamA2A(ctx, "SubscribeToTask", a2a.SubscribeToTaskRequest{ID: task.ID})
		close(connected)
		Expect(stream.end()).To(Equal(a2a.TaskStateCompleted))
		Expect(stream.text).To(Equal("mailed"))
	})

	It("is listed newest first, in pages, by context and by state", func(ctx SpecContext) {
		t.start(ctx)
		list := func(request a2a.ListTasksRequest) a2a.ListTasksResponse {
			return a2aResult[a2a.ListTasksResponse](owner.callA2A(ctx, "ListTasks", request))
		}
		first := owner.sendA2A(ctx, a2aMessage("one", a2a.TaskInfo{ContextID: "chosen"}))
		waiting := owner.sendA2A(ctx, a2aMessage("call send {}", none))
		last := owner.sendA2A(ctx, a2aMessage("three", a2a.TaskInfo{ContextID: "chosen"}))

		page := list(a2a.ListTasksRequest{PageSize: 2})
		Expect(page.TotalSize).To(Equal(3))
		Expect(
			page.Tasks,
		).To(HaveExactElements(And(HaveField("ID", last.ID), HaveField("Artifacts", BeNil())), waiting))
		page = list(a2a.ListTasksRequest{PageSize: 2, PageToken: page.NextPageToken, IncludeArtifacts: true})
		Expect(page).To(Equal(a2a.ListTasksResponse{Tasks: []*a2a.Task{first}, TotalSize: 3, PageSize: 2}))
		Expect(list(a2a.ListTasksRequest{ContextID: "chosen", IncludeArtifacts: true}).Tasks).
			To(HaveExactElements(last, first))
		Expect(list(a2a.ListTasksRequest{Status: a2a.TaskStateInputRequired}).Tasks).To(HaveExactElements(waiting))
		Expect(list(a2a.ListTasksRequest{Status: a2a.TaskStateRejected}).Tasks).To(BeEmpty())

		Expect(owner.do(ctx, http.MethodDelete, "/v1/sessions/chosen", "").status).To(Equal(http.StatusNoContent))
		Expect(list(a2a.ListTasksRequest{}).TotalSize).To(Equal(1))
	})

	It("is refused with A2A's own errors, which leave no session behind", func(ctx SpecContext) {
		t.start(ctx)
		ended := owner.sendA2A(ctx, a2aMessage("hello", none))
		withPart := func(part *a2a.Part) *a2a.SendMessageRequest {
			request := a2aMessage("", none)
			request.Message.Parts[0] = part
			return request
		}
		for i, refused := range []struct {
			method string
			params any
			code   int
		}{
			{"GetTask", a2a.GetTaskRequest{ID: "absent"}, a2aNoSuchTask},
			{"GetTask", a2a.GetTaskRequest{ID: ended.ID + "x"}, a2aNoSuchTask},
			{"CancelTask", a2a.CancelTaskRequest{ID: ended.ID}, a2aNotCancelable},
			{"SubscribeToTask", a2a.SubscribeToTaskRequest{ID: ended.ID}, a2aUnsupported},
			{"SendMessage", a2aMessage("more", ended.TaskInfo()), a2aUnsupported},
			{"SendMessage", a2aMessage("more", a2a.TaskInfo{TaskID: ended.ID, ContextID: "x"}), a2aInvalidParams},
			{"SendMessage", a2aMessage("hello", a2a.TaskInfo{ContextID: "a b"}), a2aInvalidParams},
			{"SendMessage", a2aMessage("hello", a2a.TaskInfo{ContextID: "hrun-1"}), a2aForbidden},
			{"SendMessage", a2aMessage(" ", none), a2aInvalidParams},
			{"SendMessage", a2a.SendMessageRequest{}, a2aInvalidParams},
			{"SendMessage", withPart(nil), a2aInvalidParams},
			{"SendStreamingMessage", withPart(a2a.NewFileURLPart("https://example.com/a.png", "")), a2aBadContentType},
			{"ListTasks", a2a.ListTasksRequest{PageSize: 101}, a2aInvalidParams},
			{"ListTasks", a2a.ListTasksRequest{PageToken: "x"}, a2aInvalidParams},
			{"ListTasks", a2a.ListTasksRequest{StatusTimestampAfter: new(time.Now())}, a2aUnsupported},
			{"CreateTaskPushNotificationConfig", a2a.PushConfig{}, a2aNoPush},
			{"GetExtendedAgentCard", struct{}{}, a2aUnsupported},
		} {
			Expect(owner.callA2A(ctx, refused.method, refused.params)).To(beA2AError(refused.code), "row %d", i)
		}
		hello := a2aRequest("SendMessage", a2aMessage("hello", none))
		Expect(decode[a2aReply](owner.do(ctx, http.MethodPost, "/a2a", hello, "A2A-Version", "2.0"), http.StatusOK)).
			To(beA2AError(a2aBadVersion))
		tooLarge := owner.do(ctx, http.MethodPost, "/a2a", hello+strings.Repeat(" ", 1<<20), "A2A-Version", "1.0")
		Expect(
			decode[a2aReply](tooLarge, http.StatusRequestEntityTooLarge).Error.Message,
		).To(ContainSubstring("at most"))
		Expect(owner.sessions(ctx, "")).To(HaveLen(1))
	})
})

func TestAQuietA2AStreamIsKeptAlive(t *testing.T) {
	onFakeClock(t, func(ctx context.Context, g Gomega, r *rig, _ func()) {
		r.stream = func(context.Context, plugin.ModelRequest, emitFunc) (plugin.Reply, error) {
			time.Sleep(100 * time.Second)
			return plugin.Reply{Text: "late"}, nil
		}
		body := strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage",
			"params": {"message": {"messageId": "1", "role": "ROLE_USER", "parts": [{"text": "hi"}]}}}`)
		request := httptest.NewRequestWithContext(ctx, http.MethodPost, "http://localhost/a2a?A2A-Version=1.0", body)
		reply := httptest.NewRecorder()
		r.start(ctx).Handler(harness.HandlerOptions{}).ServeHTTP(reply, request)
		g.Expect(strings.Count(reply.Body.String(), ": keep-alive")).To(Equal(6))
		g.Expect(reply.Body.String()).To(ContainSubstring("TASK_STATE_COMPLETED"))
	})
}
