//go:build compat

package compat_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/test/compat/release"
)

func describeCLI(r release.Release) {
	Describe("today's kubectl harness", Label("cli"), func() {
		start := func(ctx context.Context, version programs) *site {
			s := newSite(filepath.Join(r.Fixtures(), homeDir))
			s.startGateway(ctx, today)
			s.startHarness(ctx, version)
			return s
		}
		skipIfDurable := func() {
			if slices.ContainsFunc(load[routes](r.Fixtures(), routesFile)["harness"], isDurableTurnRoute) {
				Skip("this release has durable turns")
			}
		}

		It("runs, chats, answers, cancels and exports", func(ctx context.Context) {
			s := start(ctx, programsOf(ctx, r))
			Expect(s.cliOutput(ctx, 0, "", "run", "Hello")).To(Equal("You said: Hello\n"))
			s.cliOutput(ctx, 0, writeCall("workspace/outbox/allowed")+"\ny\n"+
				writeCall("workspace/outbox/denied")+"\nn: Not now\n", "chat")

			running := s.startCLI(ctx, "", "run", "--wait-for-approvals", writeCall("workspace/outbox/approved"))
			Eventually(ctx, running.Err).Should(gbytes.Say("Waiting for an answer"))
			id := must(s.agent.Interactions(ctx))[0].ID
			Expect(s.cliOutput(ctx, 0, "", "approvals")).To(ContainSubstring(id))
			s.cliOutput(ctx, 0, "", "approve", id)
			Eventually(ctx, running).Should(gexec.Exit(0))

			running = s.startCLI(ctx, "", "run", "--wait-for-approvals", writeCall("workspace/outbox/cancelled"))
			Eventually(ctx, running.Err).Should(gbytes.Say("Waiting for an answer"))
			Eventually(ctx, running.Interrupt()).Should(gexec.Exit(3))

			Expect(s.takeFiles()).To(ConsistOf("allowed", "approved"))
			exported := s.cliOutput(ctx, 0, "", "export")
			Expect(strings.Count(exported, "\n")).To(Equal(4))
			Expect(strings.Count(exported, `"type":"turn_started"`)).To(Equal(5))
			Expect(exported).To(ContainSubstring(`"outcome":"denied"`))
		})

		It("says what needs durable turns, and starts nothing", func(ctx context.Context) {
			skipIfDurable()
			s := start(ctx, programsOf(ctx, r))
			id := s.newSession(ctx, "old")
			for _, args := range [][]string{
				{"run", "--detach", "Hello"}, {"run", "--detach", "--session", id, "Hello"}, {"wait", id, "turn_1"},
			} {
				Expect(s.cliOutput(ctx, 2, "", args...)).To(ContainSubstring("too old for durable turns"))
			}
			Expect(s.agent.Sessions(ctx, "")).To(HaveField("Items", HaveLen(1)))
			Expect(s.model.Requests()).To(BeEmpty())
		})

		It("says that a schema needs a newer harness, and starts nothing", func(ctx context.Context) {
			skipIfDurable()
			s := start(ctx, programsOf(ctx, r))
			schema := filepath.Join(GinkgoT().TempDir(), "schema.json")
			Expect(os.WriteFile(schema, []byte(`{"type": "object"}`), 0o600)).To(Succeed())
			for _, session := range []string{"", s.newSession(ctx, "old")} {
				Expect(s.cliOutput(ctx, 2, "", "run", "--schema", schema, "--session", session, "Hello")).
					To(ContainSubstring("too old for --schema"))
			}
			Expect(s.agent.Sessions(ctx, "")).To(HaveField("Items", HaveLen(1)))
			Expect(s.model.Requests()).To(BeEmpty())
		})

		It("stops waiting for its turns after a rollback", func(ctx context.Context) {
			skipIfDurable()
			s := start(ctx, today)
			id := s.newSession(ctx, "rolled back")
			first := s.startCLI(ctx, "", "run", "--session", id, "--wait-for-approvals", writeCall(unapprovedFile))
			Eventually(ctx, first.Err).Should(gbytes.Say("Waiting for an answer"))
			second := s.startCLI(ctx, "", "run", "--session", id, "Hello")
			Eventually(ctx, second.Err).Should(gbytes.Say("The turn is queued"))

			stop(s.harness)
			s.startHarness(ctx, programsOf(ctx, r), "--listen="+strings.TrimPrefix(s.harness.API, "http://"))
			Eventually(ctx, first).Should(gexec.Exit(4))
			Eventually(ctx, second).Should(gexec.Exit(2))
			Expect(second.Err).To(gbytes.Say("stays queued"))
			Expect(s.eventsOfType(ctx, id, api.EventTurnStarted)).To(HaveLen(1))
		})
	})
}

func (s *site) startCLI(ctx context.Context, input string, args ...string) *gexec.Session {
	cmd := exec.CommandContext(ctx, today("kubectl-harness"), append(args, "--url", s.harness.API)...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Env = []string{"KUBECONFIG=" + os.DevNull}
	return must(gexec.Start(cmd, GinkgoWriter, GinkgoWriter))
}

func (s *site) cliOutput(ctx context.Context, code int, input string, args ...string) string {
	GinkgoHelper()
	session := s.startCLI(ctx, input, args...)
	Eventually(ctx, session).Should(gexec.Exit(code))
	return string(session.Out.Contents()) + string(session.Err.Contents())
}
