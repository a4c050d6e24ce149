package harness_test

import (
	"context"
	"net/http"
	"path"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

func callerName(ctx context.Context) string {
	caller, _ := plugin.CallerFrom(ctx)
	return caller.Name
}

func auditOf(kind plugin.AuditType, caller, owner string) OmegaMatcher {
	return And(HaveField("Type", kind), HaveField("Caller", caller), HaveField("Owner", owner))
}

var _ = Describe("A team's harness", func() {
	var t *team
	var owner, other, approver, admin member
	BeforeEach(func() {
		t = newTeam()
		owner, other, approver, admin = t.as("owner"), t.as("other"), t.as("approver"), t.as("admin")
	})

	It("lists each caller's own sessions, and all for an admin", func(ctx SpecContext) {
		t.start(ctx)
		for _, m := range []member{owner, other, owner} {
			m.newSession(ctx)
		}
		ofOwner := HaveField("Owner", "key:owner")
		Expect(owner.sessions(ctx, "")).To(HaveExactElements(ofOwner, ofOwner))
		Expect(approver.sessions(ctx, "")).To(BeEmpty())
		Expect(admin.sessions(ctx, "")).To(HaveLen(4))
		Expect(admin.sessions(ctx, "?owner=key:other")).To(HaveExactElements(HaveField("Owner", "key:other")))
		Expect(other.get(ctx, "/v1/sessions?owner=key:owner")).To(beForbidden())
	})

	It("lets nobody but the token take the id of a run's session", func(ctx SpecContext) {
		t.start(ctx)
		for _, m := range []member{owner, admin} {
			Expect(m.do(ctx, http.MethodPut, "/v1/sessions/hrun-1", "{}")).To(beForbidden())
		}
		Expect(t.bearing(token).do(ctx, http.MethodPut, "/v1/sessions/hrun-1", "{}").status).
			To(Equal(http.StatusCreated))
	})

	It("lets an admin delete the session of another, and audits that and each reading", func(ctx SpecContext) {
		t.start(ctx)
		session := owner.newSession(ctx)
		owner.get(ctx, session+"/events")
		admin.get(ctx, session+"/events")
		Expect(other.do(ctx, http.MethodDelete, session, "")).To(beNotFound())
		Expect(admin.do(ctx, http.MethodDelete, session, "").status).To(Equal(http.StatusNoContent))

		Eventually(t.trail).Should(HaveExactElements(
			auditOf(plugin.AuditSessionRead, "key:admin", "key:owner"),
			auditOf(plugin.AuditSessionDeleted, "key:admin", "key:owner")))
		Expect(t.trail()).To(HaveEach(HaveField("SessionID", path.Base(session))))
	})

	It("runs a call as the owner, whoever allows it and after a restart, and names both", func(ctx SpecContext) {
		var ends syncList[string]
		t.withTools(plugin.Func("whoami", "Name", func(ctx context.Context, _ textInput) (string, error) {
			return callerName(ctx), nil
		}))
		t.with(newPlugin("hooks", func(reg *plugin.Registrar) error {
			return reg.Hooks(plugin.Hooks{TurnEnd: func(ctx context.Context, _ plugin.TurnEnd) error {
				ends.add(callerName(ctx))
				return nil
			}})
		}))
		t.start(ctx)
		session, question := owner.ask(ctx, "whoami")
		Expect(question.Approvers).To(Equal(t.access.Approvers))
		Expect(question.NeedsApprover).To(BeTrue())
		Expect(owner.answer(ctx, question, api.ActionAllow)).To(beForbidden())
		t.restart(ctx)

		Expect(other.questions(ctx)).To(BeEmpty())
		Expect(approver.questions(ctx)).To(ConsistOf(And(
			HaveField("Owner", "key:owner"), HaveField("NeedsApprover", false))))
		Expect(approver.answer(ctx, question, api.ActionAllow).status).To(Equal(http.StatusOK))
		Expect(owner.wait(ctx, session, "asking")).To(completeWith(ContainSubstring("key:owner")))
		Expect(owner.get(ctx, session+"/events").body).To(ContainSubstring(`"answeredBy":"key:approver"`))
		Eventually(t.trail).Should(ContainElements(
			And(auditOf(plugin.AuditPermission, "key:owner", "key:owner"), HaveField("Decision", "ask")),
			And(auditOf(plugin.AuditPermission, "key:approver", "key:owner"), HaveField("Decision", "allow")),
			auditOf(plugin.AuditToolExecution, "key:owner", "key:owner")))

		cancelled, _ := owner.ask(ctx, "whoami")
		admin.do(ctx, http.MethodPost, cancelled+"/cancel", "")
		Expect(ends.all()).To(Equal([]string{"key:owner", "key:owner"}))
	})

	It("lets approvers deny their own calls but not allow them, and admins allow theirs", func(ctx SpecContext) {
		t.start(ctx)
		_, question := approver.ask(ctx, "send")
		Expect(approver.answer(ctx, question, api.ActionAllow)).To(beForbidden())
		Expect(approver.answer(ctx, question, api.ActionDeny).status).To(Equal(http.StatusOK))
		_, question = admin.ask(ctx, "send")
		Expect(admin.answer(ctx, question, api.ActionAllow).status).To(Equal(http.StatusOK))
		Eventually(t.sent.Load).Should(BeEquivalentTo(1))
	})

	It("lets the owner allow when there are no approvers", func(ctx SpecContext) {
		t.access.Approvers = nil
		t.start(ctx)
		session, question := owner.ask(ctx, "send")
		Expect(question.NeedsApprover).To(BeFalse())
		Expect(other.answer(ctx, question, api.ActionAllow)).To(beRefused(http.StatusNotFound, api.CodeNotPending))
		Expect(owner.answer(ctx, question, api.ActionAllow).status).To(Equal(http.StatusOK))
		Expect(owner.wait(ctx, session, "asking")).To(completeWith(ContainSubstring("send:private")))
	})

	It("holds the approvals of a POST turn to the same rules", func(ctx SpecContext) {
		t.start(ctx)
		session := owner.newSession(ctx)
		replied := make(chan response, 1)
		go func() {
			defer GinkgoRecover()
			replied <- owner.do(ctx, http.MethodPost, session+"/turns", turnBody(`call send {"text": "a"}`))
		}()
		Eventually(ctx, approver.questions).Should(HaveLen(1))
		question := approver.questions(ctx)[0]
		Expect(approver.get(ctx, session).status).To(Equal(http.StatusOK))
		Expect(other.questions(ctx)).To(BeEmpty())
		Expect(other.answer(ctx, question, api.ActionDeny)).To(beRefused(http.StatusNotFound, api.CodeNotPending))
		Expect(owner.answer(ctx, question, api.ActionAllow)).To(beForbidden())
		closed := decode[api.Interaction](approver.answer(ctx, question, api.ActionAllow), http.StatusOK)
		Expect(closed.AnsweredBy).To(Equal("key:approver"))
		Expect(decode[api.Turn](<-replied, http.StatusOK)).To(completeWith(ContainSubstring("send:a")))
	})

	It("ends an approver's reading with the wait, so that they do not see the result", func(ctx SpecContext) {
		t.start(ctx)
		session, question := owner.ask(ctx, "send")
		received := approver.follow(ctx, session)
		approver.answer(ctx, question, api.ActionAllow)
		Expect(owner.wait(ctx, session, "asking")).To(completeWith(ContainSubstring("send:private")))

		Eventually(received).Should(Receive(And(
			ContainSubstring("interaction_opened"), Not(ContainSubstring("send:private")))))
		Expect(approver.get(ctx, session)).To(beNotFound())
	})

	It("asks each caller to connect for themselves, and lets nobody else answer", func(ctx SpecContext) {
		mail := plugin.Func("mail", "Mail", func(context.Context, textInput) (string, error) { return "", nil },
			plugin.ReadOnly)
		mail.Execute = func(ctx context.Context, call plugin.Call) (plugin.Result, error) {
			return plugin.Result{}, call.Connect(ctx, plugin.Connection{
				Service: "Gmail",
				Link:    func(ctx context.Context) (string, error) { return publicURL + "/" + callerName(ctx), nil },
				Wait:    func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
			})
		}
		t.withTools(mail)
		t.start(ctx)
		other.ask(ctx, "mail")
		session, question := owner.ask(ctx, "mail")

		Expect(owner.questions(ctx)).To(HaveLen(1))
		Expect(admin.questions(ctx)).To(HaveLen(2))
		Expect(approver.questions(ctx)).To(BeEmpty())
		Expect(approver.get(ctx, session)).To(beNotFound())
		Expect(approver.answer(ctx, question, api.ActionConnect)).To(beRefused(http.StatusNotFound, api.CodeNotPending))
		Expect(admin.answer(ctx, question, api.ActionConnect)).To(beForbidden())
		linked := decode[api.Interaction](owner.answer(ctx, question, api.ActionConnect), http.StatusOK)
		Expect(linked.URL).To(Equal(publicURL + "/key:owner"))
	})

	It("keeps one caller from taking all slots, or the whole queue", func(ctx SpecContext) {
		held := newHeldTool("hold", plugin.ReadOnly)
		t.withTools(held.Tool)
		t.start(ctx)
		const hold = `call hold {"text": ""}`
		var sessions []string
		for range 64 {
			session := owner.newSession(ctx)
			sessions = append(sessions, session)
			Expect(owner.submit(ctx, session, "held", hold).body).To(ContainSubstring("running"))
		}
		tooMany := beRefused(http.StatusTooManyRequests, api.CodeTooManyTurns)
		late := owner.newSession(ctx)
		Expect(owner.do(ctx, http.MethodPost, late+"/turns", turnBody("hello"))).To(tooMany)
		Expect(owner.submit(ctx, late, "late", "hello").body).To(ContainSubstring("queued"))
		for i := range 999 {
			Expect(owner.submit(ctx, sessions[i%64], strconv.Itoa(i), "hello").status).To(Equal(http.StatusAccepted))
		}
		Expect(owner.submit(ctx, late, "later", "hello")).To(tooMany)

		ofOther, question := other.ask(ctx, "send")
		Expect(other.submit(ctx, ofOther, "queued", "hello").body).To(ContainSubstring("queued"))
		approver.answer(ctx, question, api.ActionAllow)
		Expect(other.wait(ctx, ofOther, "queued").State).To(Equal(api.TurnCompleted))
		Expect(owner.get(ctx, late+"/turns/late").body).To(ContainSubstring("queued"))

		close(held.letGo)
		Expect(owner.wait(ctx, late, "late").State).To(Equal(api.TurnCompleted))
	})

	It("names no caller without access, and then gives all that was stored to the token", func(ctx SpecContext) {
		t.options.Settings.Access = nil
		t.start(ctx)
		holder := t.bearing(token)
		Expect(owner.get(ctx, "/v1/me")).To(beUnauthorized())
		Expect(holder.do(ctx, http.MethodDelete, holder.newSession(ctx), "").status).To(Equal(http.StatusNoContent))
		session, question := holder.ask(ctx, "send")
		events := holder.get(ctx, session+"/events").body
		Expect(events + holder.get(ctx, "/v1/sessions").body).NotTo(ContainSubstring("owner"))
		Eventually(t.trail).Should(HaveExactElements(auditOf(plugin.AuditPermission, "", "")))

		t.options.Settings.Access = t.access
		t.restart(ctx)
		Expect(holder.me(ctx)).To(Equal(api.Caller{Name: "token", Role: api.RoleAdmin}))
		Expect(holder.sessions(ctx, "?owner=token")).To(HaveLen(2))
		Expect(holder.get(ctx, session+"/events").body).To(Equal(events))
		Expect(owner.sessions(ctx, "")).To(BeEmpty())
		Expect(holder.answer(ctx, question, api.ActionAllow).status).To(Equal(http.StatusOK))
		Expect(holder.wait(ctx, session, "asking")).To(completeWith(ContainSubstring("send:private")))
		Eventually(t.trail).Should(ContainElement(auditOf(plugin.AuditPermission, "token", "token")))
	})
})
