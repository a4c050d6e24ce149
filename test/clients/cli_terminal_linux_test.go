package clients_test

import (
	"fmt"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"golang.org/x/sys/unix"

	"github.com/oharness/oharness-operator/harness/api"
)

// startTerminalChat is startChat with a terminal as standard input.
func startTerminalChat() (*gexec.Session, func(string)) {
	keyboard := must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
	DeferCleanup(keyboard.Close)
	Expect(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)).To(Succeed())
	number := must(unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN))
	terminal := must(os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0))
	defer terminal.Close()
	return cli(terminal, "chat"), func(line string) { must(keyboard.WriteString(line + "\n")) }
}

var _ = Describe("kubectl harness chat in a terminal", func() {
	var model *stallingModel
	var chat *gexec.Session
	var typeIn func(string)
	BeforeEach(func() {
		startHarness()
		model = useStallingModel()
		chat, typeIn = startTerminalChat()
	})

	It("queues what is typed during a reply, and keeps its order through a crash", func() {
		typeIn("one STALL")
		Eventually(chat).Should(gbytes.Say("You said: one "))
		typeIn("two")
		Eventually(chat.Err).Should(gbytes.Say("Queued"))
		Expect(turnsOfOnlySession()).To(HaveExactElements(
			HaveField("State", api.TurnRunning), HaveField("Prompt", "two")))
		crash(func() {
			typeIn("three")
			Eventually(chat.Err).Should(gbytes.Say("Kept until the turn has ended"))
			model.release()
		})
		typeIn("four")
		typeIn("/exit")
		Eventually(chat).Should(gexec.Exit(0))
		Expect(
			chat,
		).To(gbytes.Say(`(?s)^STALL\n\n> two\nYou said: two\n\n> three\nYou said: three\n.*You said: four\n`))
		Expect(turnsOfOnlySession()).To(HaveExactElements(
			HaveField("Text", "You said: one STALL"),
			HaveField(
				"Text",
				"You said: two",
			),
			HaveField("Text", "You said: three"),
			HaveField("Text", "You said: four"),
		))
	})

	It("goes on with the queue after Ctrl-C, and runs a command in its place", func() {
		typeIn("STALL")
		model.awaitStall()
		typeIn("two")
		typeIn("/new")
		typeIn("three")
		Eventually(chat.Err).Should(gbytes.Say("Queued.\nKept.*\nKept"))
		Eventually(chat.Interrupt().Err).Should(gbytes.Say("Turn cancelled"))
		Eventually(chat).Should(gbytes.Say(`(?s)You said: two.*You said: three`))
		Expect(agent.Sessions(bg, "")).
			To(HaveField("Items", HaveExactElements(HaveField("Title", "three"), HaveField("Title", "STALL"))))
	})

	It("takes no yes that was typed before the question, and sees an answer from elsewhere", func() {
		typeIn(strings.Replace(post, "Deployed", "STALL", 1))
		model.awaitStall()
		typeIn("y")
		Eventually(chat.Err).Should(gbytes.Say("Queued"))
		model.release()
		Eventually(chat).Should(gbytes.Say(`Allow\? \[y/n, or n: REASON\]`))
		typeIn("y: but later")
		Eventually(chat).Should(gbytes.Say(`Allow\?`))
		output(0, "", "deny", onlyQuestion().ID, "--reason", "Elsewhere")
		Eventually(chat).Should(gbytes.Say(`(?s)Elsewhere.*You said: y\n`))
	})
})
