//go:build browser

package clients_test

import (
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

var _ = Describe("The demo", Label("browser"), func() {
	It("connects an app through its own gateway, by the commands that it prints", func() {
		terminal := startDemo()
		printed := func(pattern string) string { return regexp.MustCompile(pattern).FindString(terminal.printed) }

		cmd := terminal.command(bg, printed(`kubectl harness open .*`)+" --no-browser")
		open := must(gexec.Start(cmd, GinkgoWriter, GinkgoWriter))
		DeferCleanup(func() { open.Interrupt().Wait(time.Minute) })
		Eventually(open).Should(gbytes.Say(`#ticket=\S+\n`))
		page := browse(linkIn(string(open.Out.Contents())))

		allow := func(tool string) {
			page.Shows(".card h2", "Allow "+tool)
			page.Click(".card button.primary")
		}
		page.say(printed(`/call cloud_app_tools .*`) + "\n" + sendMail)
		allow("cloud_app_tools")
		page.Shows(".card h2", "Connect gmail")
		page.consent()
		allow("cloud_app_execute")
		page.Shows(".markdown", `{"execution":1}`)
	})
})
