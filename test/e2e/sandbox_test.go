//go:build e2e

package e2e_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/oharness/oharness-operator/harness/api"
)

const (
	repositories = outside + "/git/"
	modelKey     = marker + "-model"
	// Like most public images, these name no user.
	coderSpec = `model: anthropic/fake, permissions: {mode: auto},
  sandbox: {image: "oharness.local/toolbox:dev", resources: {limits: {memory: 128Mi}},
    env: [{name: STAGE, value: not-a-secret}],
    git: [{url: "` + repositories + `shop.git", secretRef: {name: git}, push: true},
      {url: "` + repositories + `manual.git", secretRef: {name: git}}]},
  toolContainers: [{name: node, image: "oharness.local/node:dev"}],
  mounts: [{name: handbook, configMap: {name: handbook}}],
  skills: [{image: "oharness.local/skills:dev", path: /skills}]`
	// This is the block of the server's README, with a container and a variable.
	pastedBlock = `{"mcpServers": {"everything": {"command": "npx",
  "args": ["-y", "@modelcontextprotocol/server-everything"], "container": "node", "env": {"COLOUR": "green"}}}}`
)

var _ = Describe("A coding agent", Label("sandbox"), Ordered, ContinueOnFailure, func() {
	var c *coder

	BeforeAll(func() {
		DeferCleanup(func() { kubectl("delete ohar --all") })
		setKey("coder", modelKey)
		secret("git", "username: robot, password: "+gitPassword)
		secret("coder-tools", "config.json: '"+pastedBlock+"'")
		kubectl("create configmap handbook --from-literal=prices.md=Two.")
		a := deploy("coder", "{id: model-anthropic, configSecretRef: {name: coder}}, "+
			"{id: mcp, configSecretRef: {name: coder-tools}}", coderSpec)
		c = &coder{agent: a, sandbox: "coder-sandbox", sessionID: a.session()}
		c.awaitSandbox()
	})

	It("clones, edits, tests and pushes, and no secret reaches its sandbox", func() {
		packets := captureTraffic(c.sandboxField(".status.podIP"))
		onServer := func(repository string) string {
			return kubectl("exec outside -- git -C /tmp/git/" + repository + " show main:price")
		}
		const commit = "git -c user.name=Agent -c user.email=agent@example.com commit -qam 'Raise the price'"

		By("a private repository is changed")
		code, _ := fetch(inside, http.MethodGet, repositories+"shop.git/info/refs?service=git-upload-pack", "")
		Expect(code).To(Equal(http.StatusUnauthorized))
		Expect(c.shell("git clone " + repositories + "shop.git && cd shop && sh test.sh")).To(ContainSubstring("FAIL"))
		c.call("files_read", arguments{"path": "shop/price"})
		c.call("files_edit", arguments{"path": "shop/price", "old": "price=1", "new": "price=2"})
		Expect(c.shell("cd shop && sh test.sh && " + commit + " && git push")).To(ContainSubstring("PASS"))
		Expect(onServer("shop.git")).To(Equal("price=2\n"))

		By("a push that is not allowed, and a repository that is not listed, are refused")
		Expect(c.shell("git clone " + repositories + "manual.git && cd manual && echo price=3 >price && " + commit +
			" && git push")).To(ContainSubstring("push: true"))
		Expect(onServer("manual.git")).To(Equal("price=1\n"))
		Expect(c.shell("git clone " + repositories + "payroll.git")).
			To(And(ContainSubstring("is not listed"), HaveSuffix("[exit code 128]")))

		By("each place shows what is meant to be there, and no planted value")
		environment := c.shell("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' '\\n'")
		Expect(environment).To(ContainSubstring("STAGE=not-a-secret"))
		files := c.inSandbox("tar -cf - $(ls -d /* | grep -vxE '/(proc|sys|dev)') 2>/dev/null; true")
		Expect(strings.Contains(files, "Raise the price")).To(BeTrue())
		Eventually(packets).Should(And(ContainSubstring("git-receive-pack"), ContainSubstring("STAGE=not-a-secret")))
		places := map[string]string{
			"environment": environment, "files": files, "traffic": packets(),
			"pod": kubectl("get pod -o yaml "+c.sandbox) + kubectl("logs "+c.sandbox),
		}
		for place, content := range places {
			AddReportEntry("bytes searched in "+place, len(content))
			for _, value := range spellings(modelKey, c.Token, gitPassword) {
				Expect(strings.Contains(content, value)).To(BeFalse(), "%s is in the sandbox's %s", value, place)
			}
		}
	})

	It("has a sandbox that answers no other pod, and that cannot use the agent's API", func() {
		// Where NetworkPolicy is enforced, these requests get no answer. Elsewhere the tokens must refuse them.
		address := resolve("http://" + c.sandbox + "." + namespace + ".svc:8090")
		for _, token := range []string{"", c.Token} {
			code, _ := fetch(inside, http.MethodGet, address+"/v1/sessions/any/commands/any", token)
			Expect(code).To(BeElementOf(http.StatusUnauthorized, http.StatusBadGateway))
			AddReportEntry("another pod's request", code)
		}
		Expect(c.shell("timeout 3 wget -O- " + c.URL + "/v1/sessions")).
			To(Or(ContainSubstring("401 Unauthorized"), ContainSubstring("Terminated")))
		code, _ := fetch(inside, http.MethodGet, c.URL+"/v1/sessions", c.sandboxToken())
		Expect(code).To(Equal(http.StatusUnauthorized))
		Expect(c.inSandbox("find /var/run/secrets /run/secrets -type f 2>/dev/null; true")).
			NotTo(ContainSubstring("serviceaccount"))
	})

	It("leaves no process after a cancel or a timeout", func() {
		const tree = "(setsid sleep 601 &); (trap '' TERM HUP; sleep 602) & sleep 600"
		c.begin("cancelled", tree)
		Eventually(c.processes).Should(ContainElements("sleep 601", "sleep 602"))
		must(c.CancelTurn(bg, c.sessionID, "cancelled"))
		Eventually(c.processes, "20s").Should(BeEmpty())

		Expect(c.call("shell", arguments{"command": tree, "timeout": 1})).To(ContainSubstring("timed out"))
		Eventually(c.processes, "20s").Should(BeEmpty())
	})

	It("keeps its memory through endless output, and works after a command that takes all memory", func() {
		before := c.residentMiB()
		seconds := must(strconv.Atoi(cmp.Or(os.Getenv("E2E_YES_SECONDS"), "3")))
		output := c.call("shell", arguments{"command": "echo first; yes", "timeout": seconds})
		Expect(output).To(And(ContainSubstring("first\ny\n"), ContainSubstring("timed out")))
		Expect(len(output)).To(BeNumerically("<", 100_000))
		afterOutput := c.residentMiB()

		Expect(c.shell("tail /dev/zero")).To(ContainSubstring("ran out of memory"))
		Expect(c.shell("echo next")).To(Equal("next\n"))
		afterKill := c.residentMiB()
		AddReportEntry(
			"the harness's MiB before, after yes and after the kill",
			fmt.Sprint(before, afterOutput, afterKill),
		)
		Expect(max(afterOutput, afterKill)).To(BeNumerically("<=", before+16))
	})

	It("loads a large skill from an image with no programs, runs its script, and reads a mount", func() {
		loaded := c.call("skill", arguments{"name": "weigh-5"})
		Expect(loaded).To(ContainSubstring("Run scripts/weigh.sh."))
		folder := regexp.MustCompile(`[\w./-]*/weigh-5`).FindString(loaded)
		Expect(c.shell(folder + "/scripts/weigh.sh")).To(ContainSubstring("weight 1048576"))
		Expect(c.call("files_read", arguments{"path": "mounts/handbook/prices.md"})).To(Equal("Two."))
	})

	It("runs the reference MCP server in a container that has nothing of the harness, also after a restart", func() {
		echo := func() string { return c.call("everything__echo", arguments{"message": "Hello"}) }
		Eventually(echo).Should(Equal("Echo: Hello"))
		Expect(c.call("everything__get-env", arguments{})).
			To(And(ContainSubstring(`"COLOUR": "green"`),
				Not(Or(ContainSubstring(modelKey), ContainSubstring(c.Token), ContainSubstring(gitPassword)))))

		inContainer := "exec " + c.pod + " -c tool-node -- sh -c"
		var pod corev1.Pod
		Expect(json.Unmarshal([]byte(kubectl("get pod -o json "+c.pod)), &pod)).To(Succeed())
		var paths []string
		for _, mount := range pod.Spec.Containers[0].VolumeMounts {
			paths = append(paths, mount.MountPath)
		}
		Expect(paths).To(ContainElement("/var/lib/oharness"))
		Expect(kubectl(inContainer, "find "+strings.Join(paths, " ")+" -type f 2>/dev/null; true")).To(BeEmpty())
		Expect(kubectl(inContainer, "ps -o args")).
			To(And(ContainSubstring("mcp-server-everything"), Not(ContainSubstring("oharness serve"))))

		restarts := func() string {
			return kubectl("get pod "+c.pod+" -o",
				`jsonpath={.status.initContainerStatuses[?(@.name=="tool-node")].restartCount}`)
		}
		// The container may end before it has reported that kill succeeded.
		_, _ = execute("", "kubectl", "-n", namespace, "exec", c.pod, "-c", "tool-node", "--", "kill", "1")
		Eventually(restarts).Should(Equal("1"))
		Eventually(echo).Should(Equal("Echo: Hello"))
	})

	It("keeps a background command running through a rollout, and reads its output afterwards", func() {
		sandbox := c.sandboxField(".metadata.uid")
		started := c.call("shell", arguments{
			"command": "echo before; until [ -e go-on ]; do sleep 0.1; done; echo after", "background": true,
		})
		id := regexp.MustCompile(`[0-9a-f]{16}`).FindString(started)

		c.rotateKey(1)
		Expect(c.sandboxField(".metadata.uid")).To(Equal(sandbox))
		Expect(c.processes()).To(ContainElement(ContainSubstring("go-on")))
		c.shell("touch go-on")
		Expect(c.call("shell_output", arguments{"id": id, "wait": 60})).To(Equal("before\nafter\n[exit code 0]"))
		Expect(c.shell("cd shop && git ls-remote")).To(ContainSubstring("refs/heads/main"))
	})

	It("does not know the outcome of a command whose sandbox is deleted, runs it once, and keeps the files", func() {
		harness := c.podUID()
		c.begin("interrupted", "echo ran >>runs; sleep 600")
		recreatePod(c.sandbox)
		Expect(c.WaitTurn(bg, c.sessionID, "interrupted")).To(And(
			HaveField("State", api.TurnCompleted), HaveField("Text", MatchRegexp("outcome.* unknown"))))

		c.awaitSandbox()
		Expect(c.call("files_read", arguments{"path": "runs"})).To(Equal("ran\n"))
		Expect(c.processes()).To(BeEmpty())
		Expect(c.shell("cd shop && git ls-remote")).To(ContainSubstring("refs/heads/main"))
		Expect(c.podUID()).To(Equal(harness))
	})
})
