package controllers_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
)

// runsInEachPhase starts the runs PREFIXpending, PREFIXrunning and PREFIXwaiting, and returns the last two.
func (w *world) runsInEachPhase(prefix, more string) []*v1.HarnessRun {
	GinkgoHelper()
	w.startRun(prefix+"pending", "hello", "harnessRef: {name: missing}, "+more)
	return []*v1.HarnessRun{
		w.startRun(prefix+"running", endless, more), w.startRun(prefix+"waiting", posting, "approvals: Wait, "+more),
	}
}

func (w *world) awaitEachPhase(prefix string) {
	GinkgoHelper()
	w.awaitRun(prefix+"pending", bePhase(v1.RunPending, v1.ReasonHarnessNotFound))
	w.awaitRun(prefix+"running", beRunning())
	w.awaitRun(prefix+"waiting", beAsking())
}

var unfinishedPhases = []string{"pending", "running", "waiting"}

func hasDied(o *operator) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.dead()
}

// isOver reports whether the operator has nothing more to do for a run.
func isOver(name string) bool {
	run := get[v1.HarnessRun](name)
	return run == nil || run.Status.Phase.Finished() && len(run.Finalizers) == 0
}

// answerAsRelease answers as a harness without durable turns does.
func answerAsRelease(reply http.ResponseWriter, request *http.Request) bool {
	if request.URL.Path == "/v1/interactions" { // It closes the questions that it finds at its start.
		return json.NewEncoder(reply).Encode(api.List[api.Interaction]{}) == nil
	}
	status, code := http.StatusNotFound, api.CodeNotFound
	if !strings.Contains(request.URL.Path, "/turns/") {
		if request.Method != http.MethodPut {
			return false
		}
		status, code = http.StatusMethodNotAllowed, api.CodeMethodNotAllowed
	}
	reply.WriteHeader(status)
	return json.NewEncoder(reply).Encode(api.ErrorReply{Error: code.Errorf("no")}) == nil
}

var _ = Describe("A run", func() {
	It("is cancelled, deleted, timed out and expired in every phase", func() {
		w.serveRuns("")
		var sent []*v1.HarnessRun
		w.runsInEachPhase("timeout-", "timeout: 5s")
		for prefix, more := range map[string]string{"cancel-": "", "delete-": "", "ttl-": "ttlAfterFinished: 1s"} {
			sent = append(sent, w.runsInEachPhase(prefix, more)...)
		}
		w.startRun("ttl-succeeded", "hello", "ttlAfterFinished: 0s")
		w.startRun("ttl-failed", "/refuse", "ttlAfterFinished: 1s")
		w.startRun("kept", "hello", "ttlAfterFinished: 1h")
		w.startRun("born-cancelled", "hello", "cancel: true")
		for _, prefix := range []string{"cancel-", "delete-", "ttl-"} {
			w.awaitEachPhase(prefix)
		}
		for _, phase := range unfinishedPhases {
			Expect(w.patchRun("cancel-"+phase, "cancel: true")).To(Succeed())
			Expect(w.patchRun("ttl-"+phase, "cancel: true")).To(Succeed())
			w.remove(&v1.HarnessRun{}, "delete-"+phase)
		}
		for _, phase := range unfinishedPhases {
			w.awaitRun("cancel-"+phase, bePhase(v1.RunCancelled, v1.ReasonCancelled))
			w.awaitRun("timeout-"+phase, bePhase(v1.RunFailed, v1.ReasonTimedOut, "5s"))
			w.awaitReleased("cancel-" + phase)
			w.awaitRunGone("delete-" + phase)
			w.awaitRunGone("ttl-" + phase)
		}
		for _, run := range sent {
			w.awaitTurn(run, api.TurnCancelled)
		}
		Eventually(w.agent().Sessions).WithArguments(bg, "").
			Should(HaveField("Items", HaveEach(HaveField("Busy", false))))
		w.awaitRunGone("ttl-succeeded")
		w.awaitRunGone("ttl-failed")
		w.awaitRun("kept", beCompleted())
		unsent := w.awaitRun("born-cancelled", bePhase(v1.RunCancelled, v1.ReasonCancelled))
		Expect(w.agent().Session(bg, unsent.SessionID)).Error().To(HaveField("Code", api.CodeNotFound))
	})

	It("waits while its Harness is suspended or restarts, and can be ended meanwhile", func() {
		w.serveRuns("")
		var ended []*v1.HarnessRun
		for _, name := range []string{"cancelled", "deleted", "kept", "orphaned"} {
			ended = append(ended, w.startRun(name, posting, "approvals: Wait"))
			w.awaitRun(name, beAsking())
		}
		w.patch("suspend: true")
		Eventually(get[corev1.Pod]).WithArguments(podName).Should(BeNil())
		w.startRun("new", "hello", "")
		w.awaitRun("new", bePhase(v1.RunPending, v1.ReasonHarnessSuspended, `"agent"`))
		w.awaitRun("kept", bePhase(v1.RunWaiting, v1.ReasonHarnessSuspended))
		Expect(w.patchRun("cancelled", "cancel: true")).To(Succeed())
		w.awaitRun("cancelled", bePhase(v1.RunCancelled, v1.ReasonCancelled, "could not be reached"))
		w.remove(&v1.HarnessRun{}, "deleted")
		w.awaitRunGone("deleted")
		Eventually(w.events).Should(ContainElement(HavePrefix("Warning TurnNotCancelled")))

		w.patch("suspend: false, image: late.example.com/oharness")
		w.awaitRun("new", bePhase(v1.RunPending, v1.ReasonHarnessNotReady, "kubectl harness status agent"))
		w.patch("image: null")
		w.awaitRun("new", beCompleted())
		w.awaitReady()
		w.awaitTurn(ended[0], api.TurnCancelled)
		w.awaitTurn(ended[1], api.TurnCancelled)
		w.awaitReleased("cancelled")
		w.approve("kept")
		Expect(w.awaitRun("kept", beCompleted()).Text).To(Equal("Posted message 1 to ops."))

		w.remove(&v1.Harness{}, "agent")
		w.awaitRun("orphaned", bePhase(v1.RunWaiting, v1.ReasonHarnessNotFound))
		w.remove(&v1.HarnessRun{}, "orphaned")
		w.awaitRunGone("orphaned")
	})

	It("waits while the image is too old, also if its turn was sent before", func() {
		w.serveRuns("")
		relay := newRelay()
		relay.startOperator(0)
		w.startRun("sent", posting, "approvals: Wait")
		w.awaitRun("sent", beAsking())
		relay.setIntercept(answerAsRelease)
		w.startRun("new", "hello", "")
		w.awaitRun("new", bePhase(v1.RunPending, v1.ReasonHarnessTooOld))
		w.awaitRun("sent", bePhase(v1.RunWaiting, v1.ReasonHarnessTooOld))
		relay.setIntercept(nil)
		w.approve("sent")
		w.awaitRun("new", beCompleted())
		w.awaitRun("sent", beCompleted())
	})

	It("is not held up by another agent that hangs, and reads no endless reply", func() {
		w.serveRuns("")
		w.create(newHarness("hung", ""), newHarness("talkative", ""))
		isFor := func(request *http.Request, name string) bool {
			var pod corev1.Pod
			err := w.Get(bg, w.key(name+"-harness"), &pod)
			return err == nil && strings.HasPrefix(request.Host, pod.Status.PodIP+":")
		}
		for _, name := range []string{"hung", "talkative"} {
			Eventually(get[v1.Harness]).WithArguments(name).Should(HaveField("Status", beReady()))
		}
		relay := newRelay()
		relay.setIntercept(func(reply http.ResponseWriter, request *http.Request) bool {
			if isFor(request, "agent") {
				return false
			}
			_, err := io.Copy(io.Discard, request.Body)
			for talks := isFor(request, "talkative"); talks && err == nil; {
				_, err = reply.Write(make([]byte, 1<<20))
			}
			<-request.Context().Done()
			return true
		})
		relay.startOperator(0)
		w.startRun("talkative", "hello", "harnessRef: {name: talkative}")
		w.awaitRun("talkative", bePhase(v1.RunPending, v1.ReasonAgentUnavailable, "larger than 16 MiB"))
		w.remove(&v1.HarnessRun{}, "talkative")
		const moreThanTheWorkers = 40
		for i := range moreThanTheWorkers {
			w.startRun(fmt.Sprint("hung-", i), "hello", "harnessRef: {name: hung}")
		}
		w.startRun("sound", "hello", "")
		w.awaitRun("sound", beCompleted())
		for i := range moreThanTheWorkers {
			w.awaitRun(fmt.Sprint("hung-", i), bePhase(v1.RunPending, v1.ReasonAgentUnavailable, "no reply came"))
		}
	})

	Describe("whose operator is stopped after each write and each request in turn", func() {
		// inTurn calls round with an operator that dies ever later, until one has seen its run through.
		inTurn := func(relay *relay, round func(name string)) (rounds int) {
			for died := true; died; {
				rounds++
				By(fmt.Sprint("dying after step ", rounds))
				relay.startOperator(rounds)
				dying := w.operator
				round(fmt.Sprint("run-", rounds))
				died = hasDied(dying)
			}
			return rounds
		}

		It("is carried out exactly once", func() {
			w.serveRuns("")
			relay, agent, posts := newRelay(), w.agent(), 0
			rounds := inTurn(relay, func(name string) {
				run, dying := w.startRun(name, posting, "approvals: Wait"), w.operator
				Eventually(func() bool {
					if w.operator == dying && hasDied(dying) {
						relay.startOperator(0)
					}
					if get[v1.HarnessRun](name).Status.Phase == v1.RunWaiting {
						for _, question := range must(agent.Interactions(bg)) {
							must(agent.Answer(bg, question.ID, api.ActionAllow))
						}
					}
					return isOver(name)
				}).Should(BeTrue())
				posts++
				Expect(w.awaitRun(name, beCompleted()).Text).To(Equal(fmt.Sprintf("Posted message %d to ops.", posts)))
				Expect(relay.timesAccepted(run)).To(Equal(1))
			})
			Expect(rounds).To(BeNumerically(">", 9))
		})

		It("is never sent again to an ephemeral Harness that has restarted meanwhile", func() {
			w.serveRuns("ephemeral: true")
			relay := newRelay()
			var outcomes []string
			inTurn(relay, func(name string) {
				run := w.startRun(name, "hello", "session: shared")
				Eventually(func() bool { return hasDied(w.operator) || isOver(name) }).Should(BeTrue())
				relay.stopOperator()
				pod := get[corev1.Pod](podName)
				w.remove(&corev1.Pod{}, podName)
				Eventually(get[corev1.Pod]).WithArguments(podName).Should(BeNil())
				relay.startOperator(0)
				w.awaitReplacement(pod)
				w.awaitReady()
				status := w.awaitRun(name, Or(beCompleted(), bePhase(v1.RunFailed, v1.ReasonTurnLost)))
				w.awaitReleased(name)
				Eventually(w.setStatus).Should(HaveField("ReadyHarnesses", int32(1)))
				outcomes = append(outcomes, fmt.Sprint(status.Reason, " after ", relay.timesAccepted(run)))
			})
			Expect(outcomes).To(HaveEach(BeElementOf("Completed after 1", "TurnLost after 0", "TurnLost after 1")))
			Expect(outcomes).To(ContainElements("Completed after 1", "TurnLost after 1"))
		})

		It("has its turn cancelled when it is deleted", func() {
			w.serveRuns("")
			relay := newRelay()
			for step := 1; step <= 2; step++ {
				run := w.startRun(fmt.Sprint("run-", step), endless, "")
				w.awaitRun(run.Name, beRunning())
				w.operator.stop()
				w.remove(&v1.HarnessRun{}, run.Name)
				relay.startOperator(step)
				Eventually(hasDied).WithArguments(w.operator).Should(BeTrue())
				relay.startOperator(0)
				w.awaitRunGone(run.Name)
				w.awaitTurn(run, api.TurnCancelled)
			}
		})
	})
})
