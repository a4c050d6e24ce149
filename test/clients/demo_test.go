//go:build browser

package clients_test

import (
	"os/exec"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/oharness/oharness-operator/test/binary"
)

var _ = Describe("The demo", Label("browser"), func() {
	It("connects an app through its own gateway, by the commands that it prints", func() {
		cmd := exec.CommandContext(bg, must(binary.Build(bg, "hack/demo", GinkgoT().TempDir())))
		cmd.Dir = must(binary.Root(bg))
		demo := must(gexec.Start(cmd, GinkgoWriter, GinkgoWriter))
		DeferCleanup(func() { Expect(demo.Interrupt().Wait(time.Minute)).To(gexec.Exit(0)) })
		Eventually(demo, 3*time.Minute).Should(gbytes.Say("Ctrl-C stops the demo"))
		printed := func(pattern string) string { return string(regexp.MustCompile(pattern).Find(demo.Out.Contents())) }

		open := strings.Fields(printed(`open demo --url \S+`) + " --no-browser")
		cmd = exec.CommandContext(bg, kubectl, open...)
		cmd.Env = []string{printed(`KUBECONFIG=\S+`), "HOME=" + GinkgoT().TempDir()}
		page := browse(linkIn(string(must(cmd.CombinedOutput()))))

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
