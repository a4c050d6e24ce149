package runs_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/controllers/internal/runs"
	"github.com/oharness/oharness-operator/harness/api"
)

func TestRuns(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Runs")
}

func asks(request runs.Request) OmegaMatcher {
	return And(HaveField("Action", runs.Ask), HaveField("Request", request))
}

func writes(phase v1.RunPhase, reason string) OmegaMatcher {
	return And(
		HaveField("Action", runs.WriteStatus), HaveField("Status.Phase", phase), HaveField("Status.Reason", reason),
	)
}

var _ = Describe("The next step of a run", func() {
	var f runs.Facts
	next := func() runs.Step { return runs.Next(f) }
	hear := func(request runs.Request, reply runs.Reply) { f.Heard = f.Heard.After(request, reply, f.Run, f.Now) }
	pass := func(length time.Duration) { f.Now = f.Now.Add(length) }
	restart := func() { f.Heard = runs.Heard{Since: f.Now} }
	unanswered := runs.Reply{Err: &runs.ConnectionError{Why: "no reply"}}
	running := runs.Reply{Turn: &api.Turn{State: api.TurnRunning}}

	BeforeEach(func() {
		now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		run := &v1.HarnessRun{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ops", UID: "uid", CreationTimestamp: metav1.NewTime(now)},
		}
		run.Spec.HarnessRef.Name = "sre"
		agent := runs.Agent{Endpoint: runs.Endpoint{Address: "pod"}}
		f = runs.Facts{Run: run, Agent: agent, Heard: runs.Heard{Since: now}, Now: now}
		Expect(next()).To(asks(runs.OpenSession))
		hear(runs.OpenSession, runs.Reply{SessionCreated: "first"})
		Expect(next().Action).To(Equal(runs.Mark))
		runs.SetMark(run, "first")
		f.Heard = f.Heard.Marked(now)
		Expect(next()).To(asks(runs.Submit))
	})

	It("says Running only once that has lasted", func() {
		hear(runs.Submit, running)
		Expect(next()).To(And(asks(runs.Follow), HaveField("Until", f.Now.Add(time.Second))))
		pass(time.Second)
		Expect(next()).To(writes(v1.RunRunning, v1.ReasonAccepted))
		f.Run.Status = next().Status
		restart()
		pass(time.Minute)
		Expect(next()).To(asks(runs.Follow))
	})

	DescribeTable("after a Submit without a reply", func(session string, wanted OmegaMatcher) {
		hear(runs.Submit, unanswered)
		Expect(next().Action).To(Equal(runs.Wait))
		f.Now = next().Until
		Expect(next()).To(asks(runs.Follow))
		hear(runs.Follow, runs.Reply{SessionCreated: session})
		Expect(next()).To(wanted)
	},
		Entry("is another if that very session lacks the turn", "first", asks(runs.Submit)),
		Entry("is to fail if the session is gone", "", writes(v1.RunFailed, v1.ReasonTurnLost)),
		Entry("is to fail if the session was made again", "second", writes(v1.RunFailed, v1.ReasonTurnLost)),
	)

	It("is to fail if a turn that was seen is gone from its session, as after a restore", func() {
		f.Run.Status.StartTime = new(metav1.NewTime(f.Now))
		restart()
		hear(runs.Follow, runs.Reply{SessionCreated: "first"})
		Expect(next()).To(writes(v1.RunFailed, v1.ReasonTurnLost))
	})

	It("goes to a new session with a turn that the old one refused", func() {
		hear(runs.Submit, runs.Reply{Err: api.CodeShuttingDown.Errorf("bye")})
		hear(runs.Submit, runs.Reply{Err: api.CodeNotFound.Errorf("no session")})
		pass(500 * time.Millisecond)
		Expect(next()).To(asks(runs.OpenSession))
		hear(runs.OpenSession, runs.Reply{SessionCreated: "second"})
		Expect(next().Action).To(Equal(runs.Mark))
	})

	It("takes a copy of a run for a new one", func() {
		f.Run.UID = "other"
		restart()
		Expect(next()).To(asks(runs.OpenSession))
	})

	It("lets no cancel overtake the turn, and keeps a result that came first", func() {
		f.Heard.Sending = true
		f.Run.Spec.Cancel = true
		Expect(next().Action).To(Equal(runs.Wait))
		hear(runs.Submit, unanswered)
		Expect(next()).To(asks(runs.Cancel))
		hear(runs.Cancel, runs.Reply{Turn: &api.Turn{State: api.TurnCompleted}})
		Expect(next()).To(writes(v1.RunSucceeded, v1.ReasonCompleted))
	})

	It("times out after a day without the agent, and goes on trying to cancel the turn", func() {
		hear(runs.Submit, running)
		pass(24 * time.Hour)
		Expect(next()).To(asks(runs.Cancel))
		hear(runs.Cancel, unanswered)
		Expect(next()).To(writes(v1.RunFailed, v1.ReasonTimedOut))
		f.Run.Status = next().Status
		pass(time.Second)
		Expect(next()).To(asks(runs.Cancel))
		hear(runs.Cancel, runs.Reply{Turn: &api.Turn{State: api.TurnCancelled}})
		Expect(next().Action).To(Equal(runs.Release))
	})

	It("holds a deletion up for half a minute at most, but tries once however late it is", func() {
		hear(runs.Submit, running)
		f.Run.DeletionTimestamp = new(metav1.NewTime(f.Now))
		hear(runs.Cancel, unanswered)
		pass(29 * time.Second)
		Expect(next()).To(And(asks(runs.Cancel), HaveField("Until", f.Now.Add(time.Second))))
		pass(time.Second)
		Expect(next().Action).To(Equal(runs.Abandon))
		restart()
		Expect(next()).To(asks(runs.Cancel))
		f.Agent = runs.Agent{Obstacle: runs.Cause{Reason: v1.ReasonHarnessNotReady}}
		Expect(next().Action).To(Equal(runs.Abandon))
	})

	It("keeps an agent's words on one short line, and out of a command", func() {
		ask := func(question runs.Question) string {
			hear(runs.Follow, runs.Reply{Turn: &api.Turn{State: api.TurnWaiting}, Question: &question})
			return next().Status.Message
		}
		Expect(ask(runs.Question{ID: "q_1", Tool: "a\n\x1b"})).
			To(Equal(`tool "a\n\x1b" waits for approval. Run: kubectl harness approve sre q_1 -n ops`))
		Expect(ask(runs.Question{ID: "1; reboot"})).To(HaveSuffix("See: kubectl harness approvals sre -n ops"))
		failure := api.CodeReplyRefused.Errorf("a\n\u202e%s", strings.Repeat("é", 5000))
		hear(runs.Follow, runs.Reply{Turn: &api.Turn{State: api.TurnFailed, Error: failure}})
		Expect(next().Status.Message).To(And(HavePrefix(`reply_refused: a\u000a\u202eé`), HaveSuffix("é…")))
		Expect(len(next().Status.Message)).To(BeNumerically("<", 1024))
	})

	It("cuts a text only beyond 16 KiB, and between characters", func() {
		textOf := func(text string) string {
			hear(runs.Follow, runs.Reply{Turn: &api.Turn{State: api.TurnCompleted, Text: text}})
			return next().Status.Text
		}
		full := strings.Repeat("é", 8<<10)
		Expect(textOf(full)).To(Equal(full))
		cut := textOf("a" + full)
		Expect(cut).To(And(ContainSubstring("Cut at 16 KiB"), Satisfy(utf8.ValidString)))
		Expect(len(cut)).To(BeNumerically("<=", 16<<10))
	})

	DescribeTable("is to fail with no output", func(output, reason string) {
		f.Run.Spec.OutputSchema = &runtime.RawExtension{}
		hear(runs.Submit, runs.Reply{Turn: &api.Turn{State: api.TurnCompleted, Output: api.JSON(output)}})
		Expect(next()).To(And(writes(v1.RunFailed, reason), HaveField("Status.Output", BeNil())))
	},
		Entry("if there is none", "", v1.ReasonOutputInvalid),
		Entry("if it is too long", `"`+strings.Repeat("a", 128<<10)+`"`, v1.ReasonOutputTooLarge),
		Entry("if it is too deep", strings.Repeat("[", 65)+strings.Repeat("]", 65), v1.ReasonOutputTooLarge),
		Entry("if a number is out of range", `{"a": 1e999}`, v1.ReasonOutputTooLarge),
	)
})

var _ = Describe("An agent", func() {
	It("is given its token only in its own pod, while that has its address", func() {
		harness := &v1.Harness{ObjectMeta: metav1.ObjectMeta{UID: "uid"}}
		owned := metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{UID: "uid", Controller: new(true)}}}
		token := &corev1.Secret{ObjectMeta: owned, Data: map[string][]byte{v1.TokenKey: []byte("secret\n")}}
		pod := &corev1.Pod{ObjectMeta: owned, Status: corev1.PodStatus{Phase: corev1.PodRunning, PodIP: "fd00::1"}}
		endpoint := func() runs.Endpoint { return runs.AgentOf("sre", harness, pod, token).Endpoint }
		Expect(endpoint()).To(Equal(runs.Endpoint{Address: "[fd00::1]:8080", Token: "secret"}))
		pod.Status.Phase = corev1.PodFailed
		Expect(endpoint()).To(BeZero())
		pod.Status.Phase = corev1.PodRunning
		pod.OwnerReferences = nil
		Expect(endpoint()).To(BeZero())
	})
})
