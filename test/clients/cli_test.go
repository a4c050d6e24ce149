package clients_test

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

func cli(input io.Reader, args ...string) *gexec.Session {
	cmd := exec.CommandContext(bg, kubectl, append([]string{"--url", server.API}, args...)...)
	cmd.Stdin, cmd.Env = input, []string{"OHARNESS_TOKEN=" + token, "KUBECONFIG=" + os.DevNull}
	session := must(gexec.Start(cmd, GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { session.Kill().Wait() })
	return session
}

func output(code int, input string, args ...string) string {
	GinkgoHelper()
	session := cli(strings.NewReader(input), args...)
	Eventually(session).Should(gexec.Exit(code))
	return string(session.Out.Contents()) + string(session.Err.Contents())
}

// startChat returns a chat, and what types a line into it.
func startChat() (*gexec.Session, func(string)) {
	theirs, ours, err := os.Pipe()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(ours.Close)
	defer theirs.Close()
	return cli(theirs, "chat"), func(line string) { must(ours.WriteString(line + "\n")) }
}

var _ = Describe("kubectl harness", func() {
	BeforeEach(startHarness)

	It("runs one turn from an argument or standard input, and tells the outcome by its exit code", func() {
		Expect(output(0, "", "run", "Hello")).To(Equal("You said: Hello\n"))
		Expect(output(0, "\ufeffone\r\ntwo\r\n", "run", "-o", "json")).
			To(ContainSubstring(`"state":"completed","text":"You said: one\ntwo"`))
		Expect(output(1, strings.Repeat("/call demo_echo {\"text\": \"a\"}\n", 51), "run", "agent", "-")).
			To(ContainSubstring("limits.maxSteps"))
		Expect(output(2, " \n", "run")).To(ContainSubstring("the prompt is empty"))
		Expect(output(2, "", "run", "--model=nobody/x", "Hello")).To(ContainSubstring("no active plugin"))
		Expect(output(0, "", "sessions")).To(MatchRegexp(`ses_\w+ +idle +\d+s +Hello\n$`))
		Expect(output(0, "", "sessions", "--search=HELL")).To(MatchRegexp(`TITLE\nses_\w+ +idle +\d+s +Hello\n$`))

		running := cli(nil, "run", "/sleep 1m")
		Eventually(func() string { return output(0, "", "sessions") }).Should(ContainSubstring("busy"))
		Eventually(running.Interrupt()).Should(gexec.Exit(3))
	})

	It("shows the warnings of a harness that it asks directly", func() {
		Expect(output(0, "", "status")).To(MatchRegexp(`(?s)nobody .*failed.*SkillSkipped +the skill in ".*empty"`))
	})

	It("keeps a reply from giving the terminal commands", func() {
		Expect(output(0, "", "run", "\x1b]0;title\x07\u009b2J\u202eok")).
			To(Equal(`You said: \u001b]0;title\u0007\u009b2J\u202eok` + "\n"))
	})

	It("chats over a pipe, with answers, commands and a resumed session", func() {
		lines := []string{
			post, "y", post, "n", post, "/plugins", "/plan", post, "/plan off", "/model demo/scripted", "Hi",
		}
		transcript := output(0, strings.Join(lines, "\r\n"), "chat")
		Expect(transcript).To(MatchRegexp(`(?s)"channel": "ops".*Allow\?.*Posted message 1.*denied it.*dismissed.*` +
			`nobody .*failed: NotFound.*kit .*plan mode.*\* demo/scripted.*returned: Hi`))
		Expect(output(0, "Again", "chat", "--continue")).To(MatchRegexp(`(?s)Posted message 1.*returned: Again`))
		Expect(output(0, "More", "chat", "--session", must(agent.Sessions(bg, "")).Items[0].ID)).
			To(MatchRegexp(`(?s)returned: Again.*returned: More`))
		Expect(must(agent.Sessions(bg, "")).Items).To(HaveLen(1))
	})

	It("connects an app at the prompt", func() {
		chat, typeIn := startChat()
		typeIn(gmailTools)
		Eventually(chat).Should(gbytes.Say(`Connect gmail\?`))
		typeIn("y")
		Eventually(chat).Should(gbytes.Say(`Consent at \S+\n`))
		link := linkIn(string(chat.Out.Contents()))
		consent := must(http.NewRequestWithContext(bg, http.MethodPost, link, nil))
		Expect(must(http.DefaultClient.Do(consent)).Body.Close()).To(Succeed())
		Eventually(chat).Should(gbytes.Say("GMAIL_SEND_EMAIL"))
	})

	It("cancels a turn on Ctrl-C, and waits through a restart without sending anything twice", func() {
		chat, typeIn := startChat()
		typeIn(post)
		Eventually(chat).Should(gbytes.Say(`Allow\?`))
		Eventually(chat.Interrupt().Err).Should(gbytes.Say("Turn cancelled"))
		typeIn(post)
		Eventually(chat).Should(gbytes.Say(`Allow\?`))
		crash(func() { Eventually(chat.Err).Should(gbytes.Say("Waiting for the harness")) })
		typeIn("y")
		Eventually(chat).Should(gbytes.Say(`(?m)^Posted message 1 to ops\.\n`))
		crash(func() {
			typeIn("Back?")
			Eventually(chat.Err).Should(gbytes.Say("Waiting for the harness"))
		})
		Eventually(chat).Should(gbytes.Say(`You said: Back\?`))
		Expect(strings.Count(output(0, "", "chat", "-c"), "\n> ")).To(Equal(3))
	})
})
