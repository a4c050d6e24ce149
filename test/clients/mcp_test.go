package clients_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/test/testbed"
)

// mcpTranscript is what testdata/mcp_client.py prints.
type mcpTranscript struct {
	Tools   []struct{ Name, Description string }
	Results []struct {
		IsError bool
		Content []struct{ Text string }
		Answer  struct {
			Text, Session string
			Usage         plugin.Usage
			RefusedCalls  int
		} `json:"structuredContent"`
	}
}

// runMCPClient uses the Python SDK that is pinned beside the fetch server.
func runMCPClient(key string, prompts ...string) (transcript mcpTranscript, stderr string, err error) {
	dir := os.Getenv("MCP_FETCH_DIR")
	if dir == "" {
		testbed.SkipForLackOf("the MCP SDK in $MCP_FETCH_DIR, which make test installs")
	}
	args := append([]string{"testdata/mcp_client.py", server.API + "/mcp", key}, prompts...)
	cmd := exec.CommandContext(bg, filepath.Join(dir, "bin", "python"), args...)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	printed, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(printed, &transcript)
	}
	return transcript, complaints.String(), err
}

var _ = Describe("The official MCP client", func() {
	BeforeEach(startHarness)

	It("finds the agent's description, converses, and is told of a question and a failure", func() {
		crash(func() {
			settings := []byte(`{"model": "openai/fake", "description": "Knows the orders."}`)
			Expect(os.WriteFile(filepath.Join(home, "config.json"), settings, 0o600)).To(Succeed())
		})
		transcript, stderr, err := runMCPClient(token, "Hello", post, "/refuse")
		Expect(err).NotTo(HaveOccurred(), stderr)
		Expect(transcript.Tools).
			To(ConsistOf(And(HaveField("Name", "ask"), HaveField("Description", HavePrefix("Knows the orders.")))))
		Expect(transcript.Results).To(HaveExactElements(
			And(HaveField("IsError", false), HaveField("Answer.Text", "You said: Hello"),
				HaveField("Answer.Usage.OutputTokens", BeNumerically(">", 0))),
			And(HaveField("Answer.Text", ContainSubstring("approval")), HaveField("Answer.RefusedCalls", 1)),
			And(HaveField("IsError", true),
				HaveField("Content", ConsistOf(HaveField("Text", HavePrefix("reply_refused: "))))),
		))
		Expect(must(agent.Sessions(bg, "")).Items).To(ConsistOf(HaveField("ID", transcript.Results[2].Answer.Session)))
	})

	It("gets 401 for a bad key", func() {
		_, stderr, err := runMCPClient("wrong", "Hello")
		Expect(err).To(HaveOccurred())
		Expect(stderr).To(ContainSubstring("401 Unauthorized"))
	})
})
