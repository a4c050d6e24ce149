//go:build e2e

package e2e_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
)

// patience is how long the soak waits for anything. It is not what is measured, and a busy node is slow.
const patience = 5 * time.Minute

// crew repeats steps side by side, until its time is up or one of them fails.
type crew struct {
	done    <-chan struct{}
	stop    context.CancelFunc
	members sync.WaitGroup
}

func newCrew(length time.Duration) *crew {
	ctx, cancel := context.WithTimeout(bg, length)
	DeferCleanup(cancel)
	return &crew{done: ctx.Done(), stop: cancel}
}

func (c *crew) stopped() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// repeat numbers the rounds from 1, and pauses after each. A round that has begun is finished.
func (c *crew) repeat(pause time.Duration, step func(round int)) {
	c.members.Go(func() {
		defer GinkgoRecover()
		defer c.stop()
		for round := 1; !c.stopped(); round++ {
			step(round)
			select {
			case <-c.done:
			case <-time.After(pause):
			}
		}
	})
}

// disruptions counts what was done to an agent and to the operator.
type disruptions struct{ rotations, evictions, operatorRestarts int }

// next replaces the agent's pod. If the operator is restarted, that happens in the middle of a rotation.
func (d *disruptions) next(a *agent, round int, mayRestartOperator bool) {
	switch {
	case round%3 == 2:
		a.replace(a.evict)
		d.evictions++
		return
	case round%3 == 1 && mayRestartOperator:
		setKey(a.name, fmt.Sprint("passing-key-", round))
		kubectl("-n " + system + " delete pod -l app.kubernetes.io/name=oharness-operator")
		kubectl("-n " + system + " rollout status --timeout=5m deployment/oharness-operator")
		d.operatorRestarts++
		a.awaitKey(fmt.Sprint("passing-key-", round))
	default:
		a.rotateKey(round)
	}
	d.rotations++
}

// awaitKey returns once the model has seen the key.
func (a *agent) awaitKey(key string) {
	GinkgoHelper()
	must(a.EnsureSession(bg, "keys", api.SessionSettings{}))
	Eventually(a.Run).WithArguments(bg, "keys", api.TurnRequest{Text: "/key"}).WithPolling(2 * time.Second).
		Should(HaveField("Text", key[len(key)-4:]))
}

var _ = Describe("A soak", Label("soak"), Ordered, ContinueOnFailure, func() {
	var (
		// Both take all kinds of work. The pod of shaken is replaced all the time, and that of calm never.
		shaken, calm      *soakedAgent
		done              disruptions
		harness, operator *gauge
		end               time.Time
	)

	BeforeAll(func() {
		length := time.Duration(must(strconv.Atoi(cmp.Or(os.Getenv("E2E_SOAK_MINUTES"), "30")))) * time.Minute
		SetDefaultEventuallyTimeout(patience)
		DeferCleanup(SetDefaultEventuallyTimeout, defaultTimeout)
		DeferCleanup(func() { kubectl("delete htrig,hrun,ohar --all") })
		shaken, calm = deploySoaked("shaken"), deploySoaked("calm")
		harness, operator = harnessGauge(calm.agent), operatorGauge(length)
		question := shaken.leaveQuestionOpen()

		// Those who approve stay until the last turn has ended.
		approvers := newCrew(length + 2*patience)
		load := newCrew(length)
		end = time.Now().Add(length)
		for a, sessions := range map[*soakedAgent]int{shaken: 16, calm: 8} {
			approvers.repeat(time.Second, func(int) { a.approveAllBut(question) })
			a.startWork(load, sessions)
		}
		load.repeat(sampleInterval, func(int) { harness.sample() })

		// The operator restarts in the first third alone, so that one process of it is watched for the rest.
		lastRestart := time.Now().Add(length / 3)
		watchOperator := sync.OnceFunc(func() { load.repeat(sampleInterval, func(int) { operator.sample() }) })
		load.repeat(15*time.Second, func(round int) {
			mayRestart := time.Now().Before(lastRestart)
			if !mayRestart {
				watchOperator()
			}
			done.next(shaken.agent, round, mayRestart)
			GinkgoWriter.Printf("%s %+v; harness %v; operator %v\n",
				time.Now().Format(time.TimeOnly), done, harness.latest(), operator.latest())
		})
		load.members.Wait()
		approvers.stop()
		approvers.members.Wait()

		shaken.answerAtLast(question)
		shaken.finishSchedule()
		calm.finishSchedule()
		AddReportEntry("disruptions", fmt.Sprintf("%+v in %s", done, length))
	})

	It("has rotated keys, evicted pods and restarted the operator, in the middle of turns", func() {
		Expect(min(done.rotations, done.evictions, done.operatorRestarts)).To(BeNumerically(">", 0))
		handovers := shaken.countEvents(api.EventTurnPaused)
		AddReportEntry("handovers", handovers)
		Expect(handovers).To(BeNumerically(">=", done.rotations+done.evictions))
	})

	It("loses no accepted turn, run or delivery, and keeps the order of each session", func() {
		for _, a := range []*soakedAgent{shaken, calm} {
			AddReportEntry(a.name, fmt.Sprint(a.tally))
			a.expectTurnsKept()
			a.expectEveryMinuteRun(end)
			Expect(a.tally).To(HaveKey(kindPost))
			Expect(a.tally).To(HaveKey(kindApproval))
		}
	})

	It("fails no POST turn of the agent that is left alone", func() { Expect(calm.postErrors).To(BeEmpty()) })

	It("has each side effect once, at the outside server and in the sandbox", func() {
		for _, a := range []*soakedAgent{shaken, calm} {
			Expect(a.miscounted(a.countedOutside())).To(BeEmpty(), "at the outside server")
			Expect(a.miscounted(a.countedInSandbox())).To(BeEmpty(), "in the sandbox")
		}
	})

	It("has each call of a durable turn once in the audit file", func() {
		shaken.expectCallsAudited()
		calm.expectCallsAudited()
	})

	It("leaves a harness flat", func() { harness.expectFlat(footprint{goroutines: 10, files: 10, heapKiB: 1024}) })

	It("leaves the operator flat", func() { operator.expectFlat(footprint{goroutines: 10, files: 10, heapKiB: 1024}) })
})
