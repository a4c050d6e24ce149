package clients_test

import (
	"regexp"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/oharness/oharness-operator/harness/api"
)

var _ = Describe("kubectl harness across a restart", func() {
	var model *stallingModel
	BeforeEach(func() {
		startHarness()
		model = useStallingModel()
	})

	DescribeTable("shows the rest of a reply that a crash broke off", func(rephrases bool, transcript string) {
		chat := cli(strings.NewReader("one STALL two\n"), "chat")
		Eventually(chat).Should(gbytes.Say("You said: one "))
		crash(func() {
			Eventually(chat.Err).Should(gbytes.Say("Waiting for the harness"))
			model.rephrases.Store(rephrases)
			model.release()
		})
		Eventually(chat).Should(gexec.Exit(0))
		Expect(string(chat.Out.Contents())).To(Equal(transcript))
		Expect(chat.Err).To(gbytes.Say("Connected.\nResumed after a restart.\n"))
		Expect(strings.Contains(string(chat.Err.Contents()), "starts over")).To(Equal(rephrases))
		Expect(turnsOfOnlySession()).To(HaveExactElements(HaveField("State", api.TurnCompleted)))
	},
		Entry("with no word twice", false, "You said: one STALL two\n"),
		Entry("from its start, if the model words it anew", true, "You said: one \nYou wrote: one STALL two\n"),
	)

	It("notes the pause of a handover, and prints the reply alone as the result", func() {
		running := cli(nil, "run", `/call demo_echo {"text": "STALL"}`)
		model.awaitStall()
		Expect(server.Process.Signal(syscall.SIGTERM)).To(Succeed())
		sessionID := must(agent.Sessions(bg, "")).Items[0].ID
		Eventually(func() error {
			_, err := agent.Run(bg, sessionID, api.TurnRequest{Text: "Hello"})
			return err
		}).Should(HaveField("Code", api.CodeShuttingDown))
		model.release()
		Expect(server.ExitCode()).To(BeZero())
		crash(func() {})
		Eventually(running).Should(gexec.Exit(0))
		Expect(running.Err).To(gbytes.Say("(?s)Paused for a restart.*Resumed after a restart"))
		Expect(string(running.Out.Contents())).To(Equal("STALL\n"))
	})

	It("names the turn when it gives up, so that wait can take over", func() {
		running := cli(nil, "run", "--wait=1ms", "STALL")
		model.awaitStall()
		var waiting *gexec.Session
		crash(func() {
			Eventually(running).Should(gexec.Exit(2))
			ids := regexp.MustCompile(`may still run.* (ses_\w+) (turn_\w+)\n`).
				FindStringSubmatch(string(running.Err.Contents()))
			Expect(ids).To(HaveLen(3))
			waiting = cli(nil, "wait", ids[1], ids[2])
			Eventually(waiting.Err).Should(gbytes.Say("Waiting for the harness"))
			model.release()
		})
		Eventually(waiting).Should(gexec.Exit(0))
		Expect(string(waiting.Out.Contents())).To(Equal("You said: STALL\n"))
	})

	It("exits with 4 for a turn that every start crashes on", func() {
		running := cli(nil, "run", "STALL")
		for attempt := 1; attempt <= 4; attempt++ {
			Eventually(model.stalls.Load).Should(BeEquivalentTo(attempt))
			crash(func() {})
		}
		Eventually(running).Should(gexec.Exit(4))
		Expect(running.Err).To(gbytes.Say("Turn interrupted"))
	})

	It("keeps an approval until the harness is back", func() {
		sessionID, turnID := runDetached("--wait-for-approvals", post)
		question := onlyQuestion()
		var approving *gexec.Session
		crash(func() {
			approving = cli(nil, "approve", question.ID)
			Eventually(approving.Err).Should(gbytes.Say("Waiting for the harness"))
		})
		Eventually(approving).Should(gexec.Exit(0))
		Expect(output(0, "", "wait", sessionID, turnID)).To(Equal("Posted message 1 to ops.\n"))
	})

	It("repeats what an Ingress loses, and nothing happens twice", func() {
		proxy := lossyProxy()
		running := cli(nil, "run", "--url", proxy, "--wait-for-approvals", post)
		question := onlyQuestion()
		Expect(output(0, "", "approve", "--url", proxy, question.ID)).
			To(MatchRegexp(`(?s)^` + question.ID + ` allowed\n.*HTTP 503`))
		Eventually(running).Should(gexec.Exit(0))
		Expect(string(running.Out.Contents())).To(Equal("Posted message 1 to ops.\n"))
		Expect(turnsOfOnlySession()).To(HaveLen(1))
	})
})
