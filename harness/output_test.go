package harness_test

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"net/http"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	severitySchema = `{"type":"object","required":["severity"],"properties":{"severity":{"enum":["low","high"]}}}`
	fitting        = `{"severity":"low"}`
	misfitting     = `{"severity":"dire"}`
)

// answering returns a model that says these things in turn, whatever it is asked. A line "call …" is a call.
func answering(replies ...string) streamFunc {
	return func(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
		given := 0
		for _, message := range request.Messages {
			if message.Role == plugin.RoleAssistant {
				given++
			}
		}
		text := replies[min(given, len(replies)-1)]
		if !strings.HasPrefix(text, "call ") {
			return plugin.Reply{Text: text}, nil
		}
		request.Messages = []plugin.Message{{Role: plugin.RoleUser, Text: text}}
		return scriptedModel(ctx, request, emit)
	}
}

var _ = Describe("A turn with an outputSchema", func() {
	var r *rig
	BeforeEach(func() { r = newRig() })
	ask := func(text string) api.TurnRequest {
		return api.TurnRequest{Text: text, Interactive: true, OutputSchema: severitySchema}
	}
	beOutput := And(HaveField("State", api.TurnCompleted), HaveField("Output", api.JSON(fitting)))

	It("tells the model, also in plan mode, and binds no later turn", func(ctx context.Context) {
		r.stream = answering("Here:\n```json\n{\"severity\": \"low\"}\n```", "Prose.")
		r.start(ctx)
		Expect(r.UpdateSession(ctx, r.session, api.SessionSettings{PlanMode: new(true)})).Error().To(Succeed())

		Expect(r.Run(ctx, r.session, ask("How bad?"))).To(beOutput)
		Expect(r.requests.last().System).To(And(ContainSubstring("plan mode"), HaveSuffix(severitySchema)))
		Expect(r.turn(ctx, "And now?")).To(And(completeWith(Equal("Prose.")), HaveField("Output", BeEmpty())))
		Expect(r.requests.last().System).NotTo(ContainSubstring("severity"))
	})

	It("lets the model mend its answer twice", func(ctx context.Context) {
		r.stream = answering("It is bad.", misfitting, fitting)
		Expect(r.start(ctx).Run(ctx, r.session, ask("How bad?"))).To(beOutput)

		messages := r.requests.last().Messages
		Expect(messages[2].Text).To(ContainSubstring("has no JSON"))
		Expect(messages[4].Text).To(ContainSubstring("dire does not equal any of"))
		Expect(ofType(r.events(ctx, 1), api.EventOutputRejected)).To(HaveLen(2))
	})

	DescribeTable(
		"fails after the third answer, and leaves a session that goes on",
		func(ctx context.Context, reply string) {
			r.stream = answering(reply)
			Expect(r.start(ctx).Run(ctx, r.session, ask("How bad?"))).
				To(And(endWith(api.TurnFailed, api.CodeInvalidOutput), HaveField("Output", BeEmpty())))
			Expect(r.requests.all()).To(HaveLen(3))
			Expect(r.logged()).NotTo(ContainSubstring(secret))

			r.stream = scriptedModel
			Expect(r.turn(ctx, "hi")).To(completeWith(Equal("you said hi")))
		},
		Entry("that does not fit", `{"severity":"`+secret+`"}`),
		Entry("that is empty", ""),
	)

	It("does not bind a subagent", func(ctx context.Context) {
		parent := answering(`call task {"prompt":"look"}`, fitting)
		r.stream = func(ctx context.Context, request plugin.ModelRequest, emit emitFunc) (plugin.Reply, error) {
			if strings.Contains(request.System, severitySchema) {
				return parent(ctx, request, emit)
			}
			return scriptedModel(ctx, request, emit)
		}
		Expect(r.start(ctx).Run(ctx, r.session, ask("How bad?"))).To(beOutput)
		Expect(r.requests.all()).To(HaveLen(3))
		Expect(r.requests.last().Messages[2].Results[0].Text).To(Equal("you said look"))
	})

	It("keeps its schema in the queue, and its output, across restarts", func(ctx context.Context) {
		r.withTools(echo("send")).start(ctx)
		question := r.submitUntilAsked(ctx, "first", "call send")
		Expect(r.Submit(ctx, r.session, "second", ask(fitting))).To(HaveField("State", api.TurnQueued))
		r.restart(ctx)
		r.allow(ctx, question)

		Expect(r.wait(ctx, "second")).To(beOutput)
		r.restart(ctx)
		Expect(r.Submit(ctx, r.session, "second", ask(fitting))).To(beOutput)
	})

	It("keeps its count of mends across a pause and a restart, and runs no call again", func(ctx context.Context) {
		send, sends := countedTool("send")
		r.stream = answering(misfitting, "call send", misfitting, misfitting, fitting)
		Expect(r.withTools(send).start(ctx).Submit(ctx, r.session, "t", ask("How bad?"))).Error().To(Succeed())
		question := r.awaitInteraction()
		before := r.requests.last().Messages
		r.restart(ctx)
		r.allow(ctx, question)

		Expect(r.wait(ctx, "t")).To(endWith(api.TurnFailed, api.CodeInvalidOutput))
		Expect(r.requests.all()).To(HaveLen(4))
		Expect(r.requests.last().Messages[:len(before)]).To(Equal(before))
		Expect(sends.Load()).To(BeEquivalentTo(1))
	})

	It("is a repeat only with the same schema, however it is written", func(ctx context.Context) {
		r.start(ctx)
		submit := func(id string, schema api.JSON) error {
			_, err := r.Submit(ctx, r.session, id, api.TurnRequest{Text: fitting, OutputSchema: schema})
			return err
		}
		Expect(submit("with", `{"type":"object","title":"<a>"}`)).To(Succeed())
		Expect(submit("with", `{ "title": "\u003ca>", "type": "object" }`)).To(Succeed())
		Expect(submit("with", `{"type":"object"}`)).To(haveCode(api.CodeTurnConflict))
		Expect(submit("with", "")).To(haveCode(api.CodeTurnConflict))
		Expect(submit("without", "")).To(Succeed())
		Expect(submit("without", "null")).To(Succeed())
		Expect(submit("without", `{}`)).To(haveCode(api.CodeTurnConflict))

		Expect(r.Close(ctx)).To(Succeed())
		db, err := sql.Open("sqlite", filepath.Join(r.options.DataDir, "sessions.db"))
		Expect(err).NotTo(HaveOccurred())
		defer db.Close()
		var stored []byte
		Expect(db.QueryRowContext(ctx, `SELECT digest FROM turns WHERE id = 'without'`).Scan(&stored)).To(Succeed())
		asEver := sha256.Sum256([]byte("false " + fitting))
		Expect(stored).To(Equal(asEver[:]))
	})

	DescribeTable("over HTTP", func(ctx context.Context, method, path string, status int) {
		r.stream = answering(fitting)
		server := serve(r.start(ctx))
		send := func(schema string) response {
			return server.do(ctx, method, "/v1/sessions/"+r.session+path, `{"text": "Hi", "outputSchema": `+schema+`}`)
		}
		namesField := HaveField("Error.Message", HavePrefix("outputSchema "))
		for _, schema := range []string{`"text"`, `{"type": "text"}`, `{"$ref": "#"}`, `{"$ref": "other.json"}`} {
			Expect(send(schema)).To(beRefused(http.StatusBadRequest, api.CodeInvalidRequest))
			Expect(decode[api.ErrorReply](send(schema), http.StatusBadRequest)).To(namesField)
		}
		huge := send(`{"title": "` + strings.Repeat("a", 64<<10) + `"}`)
		Expect(decode[api.ErrorReply](huge, http.StatusRequestEntityTooLarge)).To(namesField)
		Expect(r.requests.all()).To(BeEmpty())

		answered := send(severitySchema)
		Expect(answered.body).To(And(ContainSubstring(`"output":`+fitting), Not(ContainSubstring("refusedCalls"))))
		Expect(decode[api.Turn](answered, status)).To(beOutput)
	},
		Entry("is posted", http.MethodPost, "/turns", http.StatusOK),
		Entry("is put", http.MethodPut, "/turns/t?wait=30s", http.StatusAccepted),
	)
})
