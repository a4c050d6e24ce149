//go:build e2e

package e2e_test

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/oharness/oharness-operator/api/v1"
	"github.com/oharness/oharness-operator/harness/api"
)

// coder is an agent with a sandbox, and one session with it.
type coder struct {
	*agent
	sandbox, sessionID string
}

type arguments map[string]any

func callLine(tool string, input arguments) string {
	return "/call " + tool + " " + string(must(json.Marshal(input)))
}

func (c *coder) call(tool string, input arguments) string {
	GinkgoHelper()
	turn := must(c.Run(bg, c.sessionID, api.TurnRequest{Text: callLine(tool, input)}))
	Expect(turn.Error).NotTo(HaveOccurred())
	GinkgoWriter.Printf("%s %v\n%.600s\n", tool, input, turn.Text)
	return turn.Text
}

func (c *coder) shell(line string) string {
	GinkgoHelper()
	return c.call("shell", arguments{"command": line})
}

// begin submits a turn whose command has "sleep 600" in it, and returns when that runs.
func (c *coder) begin(turnID, line string) {
	GinkgoHelper()
	must(c.Submit(bg, c.sessionID, turnID, api.TurnRequest{Text: callLine("shell", arguments{"command": line})}))
	Eventually(c.processes).Should(ContainElement("sleep 600"))
}

// inSandbox runs a script past the agent, through the kubelet.
func (c *coder) inSandbox(script string) string {
	GinkgoHelper()
	return kubectl("exec "+c.sandbox+" -- sh -c", script)
}

// processes lists the sandbox's command lines, zombies too, but not the server's and not that of ps.
func (c *coder) processes() []string {
	GinkgoHelper()
	var lines []string
	for line := range strings.Lines(kubectl("exec " + c.sandbox + " -- ps -o pid=,args=")) {
		pid, args, _ := strings.Cut(strings.TrimSpace(line), " ")
		if pid != "1" && !strings.HasPrefix(args, "ps ") {
			lines = append(lines, args)
		}
	}
	return lines
}

func (c *coder) sandboxField(path string) string {
	GinkgoHelper()
	return kubectl("get pod --ignore-not-found -o jsonpath={" + path + "} " + c.sandbox)
}

func (c *coder) sandboxToken() string {
	GinkgoHelper()
	return string(must(base64.StdEncoding.DecodeString(kubectl("get secret -o jsonpath={.data.token} " + c.sandbox))))
}

func (c *coder) awaitSandbox() {
	GinkgoHelper()
	kubectl("wait --timeout=2m --for=condition=" + v1.ConditionSandboxReady + " ohar/" + c.name)
	Eventually(c.shell).WithArguments("echo $((6 * 7))").Should(ContainSubstring("42"))
}

// residentMiB is the memory of the harness's process.
func (c *coder) residentMiB() int {
	GinkgoHelper()
	_, metrics := fetch(inside, http.MethodGet, strings.Replace(c.URL, ":8080", ":8081", 1)+"/metrics", "")
	match := regexp.MustCompile(`(?m)^process_resident_memory_bytes (\S+)`).FindStringSubmatch(metrics)
	Expect(match).NotTo(BeNil())
	return int(must(strconv.ParseFloat(match[1], 64))) >> 20
}

// captureTraffic records the packets of a pod's address until the spec ends, and returns a way to read them.
func captureTraffic(address string) func() string {
	GinkgoHelper()
	// The suite's own namespace admits no pod in the node's network.
	const in = "-n default "
	must(execute(`{apiVersion: v1, kind: Pod, metadata: {name: capture, namespace: default},
  spec: {hostNetwork: true, terminationGracePeriodSeconds: 0, containers: [{name: main,
  image: "oharness.local/outside:dev", command: [/capture, "`+address+`"],
  securityContext: {runAsUser: 0, capabilities: {drop: [ALL], add: [NET_RAW]}}}]}}`, "kubectl", "apply", "-f", "-"))
	DeferCleanup(func() { kubectl(in + "delete pod capture") })
	kubectl(in + "wait --for=condition=Ready --timeout=2m pod/capture")
	packets := func() string { return kubectl(in + "logs capture") }
	Eventually(packets).Should(HavePrefix("capturing"))
	return packets
}

// spellings returns each value as it is, and as it appears in base64 after any prefix.
func spellings(values ...string) []string {
	var all []string
	for _, value := range values {
		all = append(all, value)
		for skip := range 3 {
			rest := value[skip:]
			all = append(all, base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
		}
	}
	return all
}
