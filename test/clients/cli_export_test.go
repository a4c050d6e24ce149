package clients_test

import (
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/oharness/oharness-operator/harness/api"
)

var _ = Describe("kubectl harness export", func() {
	BeforeEach(startHarness)

	type exported struct {
		api.Session
		Events []api.Event
	}
	export := func(args ...string) (sessions []exported) {
		for line := range strings.Lines(output(0, "", append([]string{"export"}, args...)...)) {
			var session exported
			Expect(json.Unmarshal([]byte(line), &session)).To(Succeed())
			sessions = append(sessions, session)
		}
		return sessions
	}

	It("writes each session as one line of JSON, with its events unchanged", func() {
		Expect(export()).To(BeEmpty())
		output(0, "", "run", "First\n\x1b[2J\u009b\u202e<b>")
		output(0, "", "run", "Second")
		sessions := export()
		Expect(sessions).To(HaveExactElements(HaveField("Title", "Second"), HaveField("Title", HavePrefix("First"))))
		first := sessions[1]
		Expect(first.Events).To(Equal(must(agent.History(bg, first.ID, "")).Items))
		Expect(export("--session", first.ID)).To(Equal(sessions[1:]))
		Expect(output(2, "", "export", "--session", "nope")).To(HavePrefix(`error: export session "nope"`))
		Expect(output(2, "", "export", "-o", "yaml")).To(ContainSubstring(`"jsonl" or "markdown"`))
	})

	It("writes a session that is longer than a page of events", func() {
		id := must(agent.CreateSession(bg, api.SessionSettings{})).ID
		turns := 0
		for must(agent.History(bg, id, "")).Next == "" {
			must(agent.Run(bg, id, api.TurnRequest{Text: strings.Repeat("/call demo_echo {\"text\": \"a\"}\n", 20)}))
			turns++
		}
		Expect(strings.Count(output(0, "", "export"), `"type":"turn_ended"`)).To(Equal(turns))
	})

	It("writes Markdown with calls, answers and results", func() {
		output(0, post+"\nn: Wrong channel\n"+post+"\ny\n", "chat")
		Expect(output(0, "", "export", "-o", "markdown")).To(MatchRegexp(
			"(?s)^# `/call.*## User, .*### Agent calls `demo_connector_post`" +
				".*closed as denied.\n\n```\nWrong channel\n" +
				".*### Error of .*closed as allowed.*### Result of .*### Agent\n\n```\nPosted message 1 to ops.\n```",
		))
	})

	It("keeps what was written from becoming markup", func() {
		output(0, "", "run", "` <img src=x> `\n```\n# Heading\n````\n[link](/x) ![image](/y) <script>")
		var page strings.Builder
		renderer := goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe()))
		Expect(renderer.Convert([]byte(output(0, "", "export", "-o", "markdown")), &page)).To(Succeed())
		Expect(page.String()).To(ContainSubstring("![image](/y) &lt;script&gt;"))
		Expect(page.String()).NotTo(MatchRegexp(`<(img|a|script)\b|<h1>Heading`))
	})
})
