package harness_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/config"
	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/harness/report"
)

func sinkPlugin(id string, take plugin.AuditSink) plugin.Plugin {
	return newPlugin(id, func(r *plugin.Registrar) error { return r.AuditSink(take) })
}

// flushAudit closes the harness, which flushes its sinks, and returns one line for each audit event.
func (r *rig) flushAudit(ctx context.Context) (lines []string) {
	r.g.ExpectWithOffset(1, r.Close(ctx)).To(Succeed())
	for _, e := range r.audited.all() {
		line := fmt.Sprintln(e.Tool, e.Decision, e.Source, e.Rule, e.Principal, e.Outcome)
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

var _ = Describe("Audit", func() {
	var r *rig
	BeforeEach(func() {
		r = newRig().withAudit().with(toolPlugin("tools", echo("look", plugin.ReadOnly), echo("post")))
	})

	It("records decisions with their rule and principal, and who answered", func(ctx context.Context) {
		r.withPermissions(config.Permissions{Deny: []string{"post(/etc/*)"}}).start(ctx)
		r.turn(ctx, "call look\ncall post {\"text\":\"/etc/passwd\"}\ncall post")
		done := r.startTurn(ctx, "call post")
		allow := api.Answer{Action: api.ActionAllow, Principal: "approver"}
		Expect(r.Answer(ctx, r.awaitInteraction().ID, allow)).Error().To(Succeed())
		<-done

		Expect(r.flushAudit(ctx)).To(Equal([]string{
			"look allow mode starter", "look ok", "post deny rule post(/etc/*) starter", "post deny unattended starter",
			"post ask mode starter", "post allow person approver", "post ok",
		}))
		Expect(r.audited.all()[2].Subject).To(Equal("/etc/passwd"))
		Expect(r.audited.all()).
			To(HaveEach(And(HaveField("Version", 1), HaveField("SessionID", r.session), HaveField("Plugin", "tools"))))
	})

	It("records a question that the person dismisses as their denial", func(ctx context.Context) {
		done := r.start(ctx).startTurn(ctx, "call post")
		dismiss := api.Answer{Action: api.ActionCancel, Principal: "approver"}
		Expect(r.Answer(ctx, r.awaitInteraction().ID, dismiss)).Error().To(Succeed())
		<-done

		Expect(r.flushAudit(ctx)).To(Equal([]string{"post ask mode starter", "post deny person approver"}))
	})

	It("has no question about an input that repeats a key", func(ctx context.Context) {
		done := r.start(ctx).startTurn(ctx, `call post {"text": "seen by the tool", "\u0074ext": "seen by the person"}`)
		Expect((<-done).Text).To(ContainSubstring("has a key twice"))
		Expect(r.flushAudit(ctx)).To(BeEmpty())
	})

	It("records a question that ends with its turn as a denial", func(ctx context.Context) {
		done := r.start(ctx).startTurn(ctx, "call post")
		r.awaitInteraction()
		Expect(r.Cancel(ctx, r.session)).To(Succeed())
		<-done

		Expect(r.flushAudit(ctx)).To(Equal([]string{"post ask mode starter", "post deny cancelled starter"}))
	})

	It("records a subagent's calls", func(ctx context.Context) {
		done := r.start(ctx).startTurn(ctx, `call task {"prompt": "call post"}`)
		deny := api.Answer{Action: api.ActionDeny, Principal: "approver"}
		Expect(r.Answer(ctx, r.awaitInteraction().ID, deny)).Error().To(Succeed())
		<-done

		Expect(r.flushAudit(ctx)).To(Equal([]string{
			"task allow mode starter", "post ask mode starter", "post deny person approver", "task ok",
		}))
		Expect(r.audited.all()[2].ParentCallID).To(Equal(r.audited.all()[0].CallID))
	})

	It("records each finished call with its timing, and never its input or output", func(ctx context.Context) {
		type input struct {
			Value string `json:"value"`
		}
		r.with(toolPlugin("risky",
			plugin.Func("works", "d", func(_ context.Context, in input) (string, error) {
				time.Sleep(2 * time.Millisecond)
				return in.Value, nil
			}, plugin.SessionLocal),
			plugin.Func("fails", "d", func(_ context.Context, in input) (string, error) {
				return "", errors.New(in.Value)
			}, plugin.SessionLocal),
			plugin.Func("panics", "d", func(_ context.Context, in input) (string, error) {
				panic(in.Value)
			}, plugin.SessionLocal),
		)).start(ctx)
		for _, tool := range []string{"works", "fails", "panics"} {
			Expect(r.turn(ctx, "call "+tool+` {"value": "`+secret+`"}`).State).To(Equal(api.TurnCompleted))
		}

		Expect(r.flushAudit(ctx)).To(ContainElements("works ok", "fails error", "panics panic"))
		Expect(r.audited.all()[1]).To(And(
			HaveField("Type", plugin.AuditToolExecution), HaveField("Plugin", "risky"),
			HaveField("DurationMS", BeNumerically(">=", 2))))
		Expect(json.Marshal(r.audited.all())).NotTo(ContainSubstring(secret))
	})

	It("records nothing of a call that is stopped before the gate", func(ctx context.Context) {
		Expect(r.start(ctx).turn(ctx, "call absent\ncall look {\"text\": 1}\ncall look {broken").State).
			To(Equal(api.TurnCompleted))
		Expect(r.flushAudit(ctx)).To(BeEmpty())
	})

	It("keeps a sink that fails, panics or hangs from the others and from the decision", func(ctx context.Context) {
		release := make(chan struct{})
		r.options.Plugins = append([]plugin.Plugin{
			sinkPlugin("fails", func(context.Context, plugin.AuditEvent) error { return errWithSecret }),
			sinkPlugin("panics", func(context.Context, plugin.AuditEvent) error { panic(secret) }),
			sinkPlugin("hangs", func(context.Context, plugin.AuditEvent) error {
				<-release
				return nil
			}),
		}, r.options.Plugins...)
		r.start(ctx)

		for range 3 {
			Expect(r.turn(ctx, "call look").Text).To(Equal("look:"))
		}
		Eventually(r.audited.all).Should(HaveLen(6))
		close(release)
		Expect(r.Close(ctx)).To(Succeed())
		Expect(r.logged()).To(And(ContainSubstring("audit sink failed"), Not(ContainSubstring(secret))))
	})

	It("keeps a required plugin active, and its sink supplied, after a failed write", func(ctx context.Context) {
		offered := &syncList[plugin.AuditEvent]{}
		r.with(sinkPlugin("fails", func(_ context.Context, event plugin.AuditEvent) error {
			offered.add(event)
			return errWithSecret
		})).start(ctx)
		r.turn(ctx, "call look")

		Eventually(offered.all).Should(HaveLen(2))
		Expect(r.RuntimePluginStatus()).To(ContainElement(inState("fails", report.StateActive)))
		Expect(r.Failed()).NotTo(BeClosed())
	})

	It("queues 1,000 events, warns of the rest, and flushes in order before disposal", func(ctx context.Context) {
		entered := make(chan struct{}, 2000)
		release := make(chan struct{})
		taken := &syncList[string]{}
		var atDispose []string
		r.options.Plugins = r.options.Plugins[1:]
		r.with(newPlugin("slow", func(reg *plugin.Registrar) error {
			context.AfterFunc(reg.Context(), func() { close(release) })
			return errors.Join(
				reg.AuditSink(func(ctx context.Context, event plugin.AuditEvent) error {
					entered <- struct{}{}
					<-release
					if ctx.Err() == nil {
						taken.add(event.Subject)
					}
					return nil
				}),
				reg.OnDispose(func(context.Context) error {
					atDispose = taken.all()
					return nil
				}))
		})).withPermissions(config.Permissions{Deny: []string{"post"}}).start(ctx)
		r.turn(ctx, `call post {"text":"0"}`)
		<-entered
		var prompt strings.Builder
		want := []string{"0"}
		for i := 1; i <= 1005; i++ {
			fmt.Fprintf(&prompt, "call post {\"text\":\"%d\"}\n", i)
			want = append(want, fmt.Sprint(i))
		}
		r.turn(ctx, prompt.String())

		Expect(r.logged()).To(ContainSubstring("queue is full"))
		Expect(r.metrics(ctx)).To(ContainSubstring("oharness_audit_events_dropped_total 5\n"))
		Expect(r.Close(ctx)).To(Succeed())
		Expect(atDispose).To(Equal(want[:1001]))
	})

	DescribeTable("has one switch, for the transcript too", func(ctx context.Context, audit *bool, events, stored int) {
		r.options.Settings.Audit = audit
		Expect(r.start(ctx).turn(ctx, "call look\ncall post").Text).To(HavePrefix("look:|Not run"))
		Expect(ofType(r.events(ctx, 1), api.EventPermission)).To(HaveLen(stored))
		Expect(r.flushAudit(ctx)).To(HaveLen(events))
	}, Entry("on by default", nil, 3, 2), Entry("off", new(false), 0, 0))
})
