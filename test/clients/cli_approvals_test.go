package clients_test

import (
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/oharness/oharness-operator/harness/api"
)

var _ = Describe("kubectl harness with turns that wait", func() {
	BeforeEach(startHarness)

	It("detaches, lists the call, approves it once, and waits for the reply", func() {
		Expect(output(0, "", "approvals")).To(Equal("Nothing waits for an answer.\n"))
		sessionID, turnID := runDetached("--wait-for-approvals", post)
		id := onlyQuestion().ID
		Expect(output(0, "", "approvals")).
			To(MatchRegexp(`^ID .*\n%s +%s +\d+s +demo_connector_post +\{"channel":.*"Deployed"\}\n$`, id, sessionID))

		abandoned := cli(nil, "wait", sessionID, turnID)
		Eventually(abandoned.Err).Should(gbytes.Say("Waiting for an answer to " + id))
		Eventually(abandoned.Interrupt()).Should(gexec.Exit())

		waiting := cli(nil, "wait", sessionID, turnID)
		Eventually(waiting.Err).Should(gbytes.Say("Waiting for an answer to " + id))
		Expect(output(0, "", "approve", id)).To(Equal(id + " allowed\n"))
		Eventually(waiting).Should(gexec.Exit(0))
		Expect(string(waiting.Out.Contents())).To(Equal("Posted message 1 to ops.\n"))
		Expect(output(2, "", "deny", id)).To(ContainSubstring("does not wait for an answer"))
		Expect(output(0, "", "wait", sessionID, turnID, "-o", "json")).To(ContainSubstring(`"state":"completed"`))
	})

	It("tells the model the reason for a denial, and takes the answer for no restart", func() {
		running := cli(nil, "run", "--wait-for-approvals", post)
		id := onlyQuestion().ID
		Expect(output(2, "", "deny", id, "--reason", strings.Repeat("x", 4097))).To(ContainSubstring("4096"))
		Expect(output(0, "", "deny", id, "--reason", "Not before Monday")).To(Equal(id + " denied\n"))
		Eventually(running).Should(gexec.Exit(0))
		Expect(running.Out).To(gbytes.Say("Not before Monday"))
		Expect(string(running.Err.Contents())).To(MatchRegexp(`^Waiting for an answer to %s: .*\n$`, id))
	})

	It("takes a reason in a chat, and never gives a denied call the next call's yes", func() {
		Expect(output(0, post+"\nn: Wrong channel\n", "chat")).To(MatchRegexp(`(?m)^\w.*Wrong channel`))
		other := strings.Replace(post, "ops", "dev", 1)
		transcript := output(0, post+"\nn: "+strings.Repeat("x", 4097)+"\n"+other+"\ny\n", "chat")
		Expect(transcript).To(MatchRegexp(`(?s)denied it.*Posted message 1 to dev.*Denying without the reason`))
	})

	It("refuses a call that needs approval unless it is told to wait", func() {
		sessionID, turnID := runDetached(post)
		Expect(output(0, "", "wait", sessionID, turnID)).To(ContainSubstring("nobody attends this turn"))
		Expect(agent.Interactions(bg)).To(BeEmpty())
	})

	It("shows the operators of a shell command as the model wrote them", func() {
		const command = `a && b <c >d \\u0026`
		prompt := strings.Replace(post, "Deployed", command, 1)
		transcript := output(0, prompt+"\nn\n", "chat")
		Expect(transcript).To(ContainSubstring(`"text":"` + command + `"}`))
		Expect(transcript).To(ContainSubstring(`"text": "` + command + `"` + "\n"))

		runDetached("--wait-for-approvals", prompt)
		onlyQuestion()
		Expect(output(0, "", "approvals")).To(ContainSubstring(command))
	})

	It("shows what is invisible in a call, and the whole of a long one as JSON", func() {
		text := "a\u200b\u202e" + strings.Repeat("b", 300)
		runDetached("--wait-for-approvals", strings.Replace(post, "Deployed", text, 1))
		question := onlyQuestion()
		Expect(output(0, "", "approvals")).To(MatchRegexp(`a\\u200b\\u202eb+…\n$`))
		var list api.List[api.Interaction]
		Expect(json.Unmarshal([]byte(output(0, "", "approvals", "-o", "json")), &list)).To(Succeed())
		Expect(list.Items).To(HaveExactElements(HaveField("Input", MatchJSON(question.Input))))
	})

	It("gives the link for Connect, or dismisses it", func() {
		sessionID, turnID := runDetached("--wait-for-approvals", gmailTools)
		id := onlyQuestion().ID
		Expect(output(0, "", "approvals")).To(ContainSubstring("connect gmail"))
		Expect(output(0, "", "approve", id)).To(HavePrefix("Consent at http://"))
		Expect(output(0, "", "deny", id)).To(Equal(id + " cancelled\n"))
		Expect(output(0, "", "wait", sessionID, turnID)).NotTo(ContainSubstring("GMAIL_SEND_EMAIL"))
	})

	It("queues behind a busy session, and cancels its own turn alone", func() {
		sessionID, _ := runDetached("--wait-for-approvals", post)
		id := onlyQuestion().ID
		startQueued := func(prompt string) *gexec.Session {
			running := cli(nil, "run", "--session", sessionID, prompt)
			Eventually(running.Err).Should(gbytes.Say("The turn is queued"))
			return running
		}
		Eventually(startQueued("Interrupted").Interrupt()).Should(gexec.Exit(3))

		removed := startQueued("Removed")
		must(agent.CancelTurn(bg, sessionID, turnsOfOnlySession()[2].ID))
		Eventually(removed).Should(gexec.Exit(3))

		kept := startQueued("Kept")
		output(0, "", "approve", id)
		Eventually(kept).Should(gexec.Exit(0))
		Expect(string(kept.Out.Contents())).To(Equal("You said: Kept\n"))
	})

	It("takes up a session's question and queue in a chat", func() {
		sessionID, _ := runDetached("--wait-for-approvals", post)
		onlyQuestion()
		var ids struct{ SessionID, TurnID string }
		printed := output(0, "", "run", "--detach", "-o", "json", "--session", sessionID, "Second")
		Expect(json.Unmarshal([]byte(printed), &ids)).To(Succeed())
		Expect(agent.Turn(bg, ids.SessionID, ids.TurnID)).To(HaveField("Prompt", "Second"))
		Expect(output(0, "y\nThird\n", "chat", "--session", sessionID)).
			To(MatchRegexp(`(?s)Allow\?.*Posted message 1.*> Second\nYou said: Second\nYou said: Third\n`))
	})

	It("says what is wrong with a command", func() {
		sessionID, _ := runDetached("Hello")
		Expect(output(2, "", "wait", sessionID)).To(ContainSubstring("usage: kubectl harness wait NAME SESSION TURN"))
		Expect(output(2, "", "wait", sessionID, "nope")).To(MatchRegexp("error: .*turn"))
		Expect(output(2, "", "wait", "nope", "nope")).To(MatchRegexp("error: .*session"))
		Expect(output(2, "", "approve")).To(ContainSubstring("usage: kubectl harness approve NAME ID"))
		Expect(output(2, "", "approvals", "-o", "yaml")).To(ContainSubstring(`-o takes "json"`))
	})
})
