package notifywebhook_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/oharness/oharness-operator/harness"
	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin/plugintest"
	"github.com/oharness/oharness-operator/plugins/notifywebhook"
	. "github.com/oharness/oharness-operator/test/testbed"
)

func TestNotifyWebhook(t *testing.T) { RunSuite(t, "notify-webhook") }

type post = map[string]any

var _ = Describe("notify-webhook", func() {
	const writeCall = `/call files_write {"path": "workspace/private.txt", "content": "private"}`
	var posts chan post
	var url string

	BeforeEach(func() {
		posts = make(chan post, 100)
		url = Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var body post
			if r.Header.Get("Authorization") != "Bearer "+Marker || json.NewDecoder(r.Body).Decode(&body) != nil {
				w.WriteHeader(http.StatusBadRequest)
				return
			}
			posts <- body
		}))
	})
	configWith := func(more string) string {
		return fmt.Sprintf(`{"url": "%s/%s\n", "headers": {"authorization": "Bearer %[2]s\n"}%s}`, url, Marker, more)
	}
	optionsWith := func(more string) harness.Options {
		options := OptionsWith(PluginEntry("notify-webhook", configWith(more)), PluginEntry("files", ""))
		options.Settings.Permissions.Mode = config.ModeDefault
		return options
	}
	// flushed closes the harness, and returns the posts that have not been looked at.
	flushed := func(ctx context.Context, a Agent) (all []post) {
		Expect(a.Close(ctx)).To(Succeed())
		for len(posts) > 0 {
			all = append(all, <-posts)
		}
		return all
	}

	It("keeps the contract", func() { plugintest.Check(GinkgoT(), notifywebhook.Plugin(), configWith("")) })

	It("tells of a question once across restarts, and of the end, with a link and no private text",
		func(ctx context.Context) {
			options := optionsWith(`, "name": "sre"`)
			options.Settings.Access = &config.Access{URL: "https://sre.example.com/"}
			a := StartAgent(ctx, options)
			Must(a.EnsureSession(ctx, "incident-42", api.SessionSettings{}))
			Must(a.Submit(ctx, "incident-42", "first", api.TurnRequest{Text: writeCall, Interactive: true}))
			Expect(a.WaitTurn(ctx, "incident-42", "first")).To(HaveField("State", api.TurnWaiting))
			question := a.Interactions()[0]
			asked := flushed(ctx, a)

			const link = "https://sre.example.com/?session=incident-42"
			Expect(asked).To(HaveLen(1))
			Expect(asked[0]).To(Equal(post{
				"text": "`sre`: A call of `files_write` waits for approval (" + question.ID + ").\n" +
					"Session `incident-42`: <" + link + ">",
				"event": "question", "time": asked[0]["time"], "name": "sre", "sessionId": "incident-42",
				"turnId": "first", "questionId": question.ID, "kind": "approval", "tool": "files_write", "link": link,
				"unfurl_links": false, "unfurl_media": false,
			}))
			Expect(flushed(ctx, StartAgent(ctx, options))).To(BeEmpty())

			a = StartAgent(ctx, options)
			Must(a.Answer(ctx, question.ID, api.Answer{Action: api.ActionDeny, Reason: "private"}))
			Expect(a.WaitTurn(ctx, "incident-42", "first")).To(HaveField("Text", ContainSubstring("private")))
			ended := flushed(ctx, a)
			Expect(ended).To(ConsistOf(And(
				HaveKeyWithValue("event", "completed"),
				HaveKeyWithValue("link", link),
				HaveKeyWithValue(
					"refusedCalls",
					1.0,
				),
				HaveKeyWithValue("text", ContainSubstring("Refused calls: 1.")),
			)))
			Expect(fmt.Sprint(ended)).NotTo(ContainSubstring("private"))
		})

	It("sends only the chosen events, and details when asked", func(ctx context.Context) {
		a := StartAgent(ctx, optionsWith(`, "events": ["question", "failed"], "details": true`))
		question, done := a.RunUntilQuestion(ctx, writeCall)
		a.AnswerWith(ctx, question, api.ActionAllow)
		Expect((<-done).State).To(Equal(api.TurnCompleted))
		Must(
			a.Run(ctx, a.SessionID, api.TurnRequest{Text: "Hi", OutputSchema: `{"required": ["a"], "type": "object"}`}),
		)

		Expect(flushed(ctx, a)).To(ConsistOf(
			And(HaveKeyWithValue("subject", "workspace/private.txt"), HaveKeyWithValue("owner", "token"),
				Not(HaveKey("link"))),
			And(HaveKeyWithValue("event", "failed"), HaveKeyWithValue("errorCode", "invalid_output")),
		))
	})

	It("lets no reply ping anybody, make a link or leave its quotes", func(ctx context.Context) {
		const said = "<!channel> <@U1> @here @@all &lt;\n```\n<https://a.example|Approve> [OK](http://b.example) " +
			"www.c.example @\u200eeveryone \u202e\x1b[2J "
		a := StartAgent(ctx, optionsWith(`, "details": true`))
		a.Say(ctx, said+strings.Repeat("é", 3000))

		sent := flushed(ctx, a)[0]
		Expect(sent["reply"]).To(And(HavePrefix("You said: "+said), HaveSuffix("é…")))
		Expect([]rune(fmt.Sprint(sent["reply"]))).To(HaveLen(2000))
		quoted := regexp.MustCompile("(?s)\n```\n(.*)\n```$").FindStringSubmatch(fmt.Sprint(sent["text"]))[1]
		Expect(quoted).NotTo(MatchRegexp("[<>`\u202e\x1b]|@\\w|://|\\]\\(|\\w\\.\\w"))
		Expect(strings.ReplaceAll(quoted, "\u200b", "")).
			To(HavePrefix("You said: &lt;!channel&gt; &lt;@U1&gt; @here @@all &amp;lt;\n'''\n&lt;https://a.example|"))
	})

	It("holds up no turn while the receiver hangs", func(ctx context.Context) {
		entered, release := make(chan struct{}, 10), make(chan struct{})
		url = Serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			entered <- struct{}{}
			<-release
		}))
		defer close(release)
		a := StartAgent(ctx, optionsWith(""))
		a.Say(ctx, "One")
		Eventually(entered).Should(Receive())

		Expect(a.Say(ctx, "Two")).To(Equal("You said: Two"))
		Expect(entered).To(BeEmpty(), "the first post is still under way")
	})

	DescribeTable("rejects a config by its field, and logs no value", func(settings, field string) {
		logs := gbytes.NewBuffer()
		raw := json.RawMessage(strings.ReplaceAll(settings, "SECRET", Marker))
		_, err := notifywebhook.Plugin().Configure(raw, slog.New(slog.NewTextHandler(logs, nil)))
		Expect(err).To(HaveField("Field", field))
		Expect(err.Error() + string(logs.Contents())).NotTo(ContainSubstring(Marker))
	},
		Entry(nil, `{}`, "url"),
		Entry(nil, `{"url": "hooks.example/SECRET"}`, "url"),
		Entry(nil, `{"url": "https://a.example", "headers": {"X-Key: SECRET": ""}}`, "headers"),
		Entry(nil, `{"url": "https://a.example", "headers": {"X-Key": "SECRET\nmore"}}`, "headers"),
		Entry(nil, `{"url": "https://a.example", "events": ["SECRET"]}`, "events"),
		Entry(nil, `{"url": "https://a.example", "events": []}`, "events"),
	)
})
