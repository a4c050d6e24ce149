//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/oharness/oharness-operator/harness/api"
)

// The kinds of things that a soak counts.
const (
	kindDurable    = "durable turns"
	kindPost       = "POST turns"
	kindFailedPost = "POST turns that were refused or cut off"
	kindRun        = "runs"
	kindScheduled  = "scheduled runs"
	kindDelivery   = "deliveries"
	kindRedelivery = "redeliveries"
	kindApproval   = "approvals"
)

// turnsPerSession keeps the conversations short, so that the load is the same from the first minute to the last.
const turnsPerSession = 15

// job is the work of one turn, however it comes in. It leaves its name at the outside server and in the sandbox.
type job struct {
	name          string
	needsApproval bool
	// thinking is how long the first model call takes.
	thinking time.Duration
}

func (j job) prompt() string {
	tool := "ledger__record"
	if j.needsApproval {
		tool = "ledger__sign"
	}
	return fmt.Sprintf("/sleep %s\n", j.thinking) +
		callLine(tool, arguments{"name": j.name}) + "\n" +
		callLine("shell", arguments{"command": "echo " + j.name + " | tee -a ledger"})
}

func (j job) reply() string { return "recorded " + j.name + "\n" + j.name + "\n" }

func (j job) request() api.TurnRequest {
	return api.TurnRequest{Text: j.prompt(), Interactive: j.needsApproval}
}

// soakedAgent is an agent under all kinds of work, with the books of what it has accepted.
type soakedAgent struct {
	*coder
	cluster client.Client

	mu    sync.Mutex
	tally map[string]int
	// effects says how often each name must be counted. Those of doubtful may be counted once or not at all.
	effects  map[string]int
	doubtful map[string]bool
	// durable has the jobs of each session in their order. A job's name is the id of its turn.
	durable map[string][]job
	// posted has the acknowledged POST turns of each session.
	posted map[string][]string
	// postErrors says why each of the others failed.
	postErrors []string
}

func deploySoaked(name string) *soakedAgent {
	GinkgoHelper()
	setKey(name, "key-0000")
	secret("ledger", `config.json: '{"mcpServers": {"ledger": {"url": "`+outside+`/ledger/mcp"}}}'`)
	a := deploy(name, "{id: audit-jsonl}, {id: mcp, configSecretRef: {name: ledger}}, "+
		"{id: model-anthropic, configSecretRef: {name: "+name+"}}",
		`model: anthropic/fake, permissions: {allow: [shell, ledger__record]},
  sandbox: {image: "oharness.local/toolbox:dev"}`)
	a.RetryFor = patience
	c := &coder{agent: a, sandbox: name + "-sandbox", sessionID: a.session()}
	c.awaitSandbox()
	return &soakedAgent{
		coder: c, cluster: newClusterClient(), tally: map[string]int{}, effects: map[string]int{},
		doubtful: map[string]bool{}, durable: map[string][]job{}, posted: map[string][]string{},
	}
}

// startWork keeps that many sessions busy with durable turns, beside all other kinds of work.
func (a *soakedAgent) startWork(load *crew, sessions int) {
	for lane := range sessions {
		load.repeat(0, func(round int) { a.fillSession(load, fmt.Sprintf("%s-%d-%d", a.name, lane, round)) })
	}
	load.repeat(time.Second, func(round int) { a.postTurns(load, fmt.Sprintf("%s-post-%d", a.name, round)) })
	load.repeat(2*time.Second, a.createRun)
	address := a.addWebhook()
	load.repeat(2*time.Second, func(round int) { a.deliver(address, round) })
	a.addSchedule()
}

func (a *soakedAgent) count(kind string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tally[kind]++
}

// accept notes a job whose side effects are now owed.
func (a *soakedAgent) accept(kind string, j job) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tally[kind]++
	a.effects[j.name]++
}

func (a *soakedAgent) submit(session string, j job) {
	GinkgoHelper()
	must(a.Submit(bg, session, j.name, j.request()))
	a.accept(kindDurable, j)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.durable[session] = append(a.durable[session], j)
}

func (a *soakedAgent) awaitEnd(session string, j job) {
	GinkgoHelper()
	ctx, cancel := context.WithTimeout(bg, patience)
	defer cancel()
	for {
		turn, err := a.WaitTurn(ctx, session, j.name)
		Expect(err).NotTo(HaveOccurred(), j.name)
		if turn.State.Ended() {
			Expect(turn).To(haveDone(j))
			return
		}
		time.Sleep(time.Second) // It waits for approval.
	}
}

func haveDone(j job) OmegaMatcher {
	return And(HaveField("State", api.TurnCompleted), HaveField("Text", j.reply()))
}

// fillSession always has one durable turn running and one queued.
func (a *soakedAgent) fillSession(load *crew, session string) {
	numbered := func(number int) job {
		return job{name: fmt.Sprintf("%s-%d", session, number), needsApproval: number%5 == 2, thinking: 4 * time.Second}
	}
	must(a.EnsureSession(bg, session, api.SessionSettings{}))
	running := numbered(1)
	a.submit(session, running)
	for number := 2; number <= turnsPerSession && !load.stopped(); number++ {
		queued := numbered(number)
		a.submit(session, queued)
		a.awaitEnd(session, running)
		running = queued
	}
	a.awaitEnd(session, running)
}

// postTurns sends turns that end with their process. One that gets no reply is not sent again.
func (a *soakedAgent) postTurns(load *crew, session string) {
	must(a.EnsureSession(bg, session, api.SessionSettings{}))
	for number := 1; number <= turnsPerSession && !load.stopped(); number++ {
		a.post(session, job{name: fmt.Sprintf("%s-%d", session, number), thinking: 500 * time.Millisecond})
		time.Sleep(500 * time.Millisecond)
	}
}

func (a *soakedAgent) post(session string, j job) {
	ctx, cancel := context.WithTimeout(bg, patience)
	defer cancel()
	turn, err := a.Run(ctx, session, j.request())
	if err == nil {
		Expect(turn).To(haveDone(j))
		a.accept(kindPost, j)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if err != nil {
		a.tally[kindFailedPost]++
		a.postErrors = append(a.postErrors, err.Error())
		a.doubtful[j.name] = true
		return
	}
	a.posted[session] = append(a.posted[session], turn.ID)
}

// approveAllBut leaves errors to the next round. If they last, a turn fails to end.
func (a *soakedAgent) approveAllBut(spared api.Interaction) {
	questions, _ := a.Interactions(bg)
	for _, question := range questions {
		if question.ID == spared.ID {
			continue
		}
		if _, err := a.Answer(bg, question.ID, api.ActionAllow); err == nil {
			a.count(kindApproval)
		}
	}
}

// patientJobs are a turn that asks before the first disruption, and one that is queued behind it.
func (a *soakedAgent) patientJobs() (asking, behind job) {
	return job{name: a.name + "-asking", needsApproval: true}, job{name: a.name + "-behind"}
}

func (a *soakedAgent) leaveQuestionOpen() api.Interaction {
	GinkgoHelper()
	asking, behind := a.patientJobs()
	must(a.EnsureSession(bg, "patient", api.SessionSettings{}))
	a.submit("patient", asking)
	a.submit("patient", behind)
	Expect(a.WaitTurn(bg, "patient", asking.name)).To(HaveField("State", api.TurnWaiting))
	questions := must(a.Interactions(bg))
	Expect(questions).To(HaveLen(1))
	return questions[0]
}

func (a *soakedAgent) answerAtLast(question api.Interaction) {
	GinkgoHelper()
	asking, behind := a.patientJobs()
	Expect(a.Interactions(bg)).To(HaveExactElements(question))
	Expect(a.Turn(bg, "patient", behind.name)).To(HaveField("State", api.TurnQueued))
	Expect(a.countedOutside()[asking.name]).To(BeZero())
	must(a.Answer(bg, question.ID, api.ActionAllow))
	a.awaitEnd("patient", behind)
}
