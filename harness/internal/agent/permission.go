package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/gate"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// maxRecordedSubject bounds a subject in events. Rules are matched against all of it.
const maxRecordedSubject = 1024

var errPlanMode = errors.New("plan mode allows only tools that change nothing")

// gateRequest describes a call to the gate.
func (a *agent) gateRequest(tool *host.Tool, call api.ToolCall, subject string) gate.Call {
	spec := tool.Describe()
	request := gate.Call{Tool: spec.Name, Subject: subject, Harmless: spec.ReadOnly || spec.SessionLocal}
	if subject == "" && a.engine.Gate.HasRestrictions() {
		request.Arguments = gate.Arguments(call.Input)
	}
	return request
}

// restrictionsFor returns the Restricted of a call that the gate has let through.
func (a *agent) restrictionsFor(permitted gate.Call) func(tool, subject string) bool {
	if !a.engine.Gate.HasRestrictions() {
		return nil
	}
	return func(tool, subject string) bool {
		return a.engine.Gate.Restricts(permitted, gate.Call{Tool: tool, Subject: subject})
	}
}

// checkPermission passes a call through the gate, asks a person if need be, and returns why it is refused.
func (a *agent) checkPermission(ctx context.Context, tool api.Tool, call api.ToolCall, request gate.Call) error {
	request.Plan = a.planning()
	decision := a.engine.Gate.Decide(request)
	subject := truncate(request.Subject, maxRecordedSubject)
	note := func(verdict gate.Verdict, source, principal string) {
		a.recordPermission(tool, call, api.Permission{
			Decision: string(verdict), Source: source, Rule: decision.Rule, Subject: subject, Principal: principal,
		})
	}
	if decision.Verdict == gate.Ask && !a.request.Interactive {
		note(gate.Deny, "unattended", a.request.Principal)
		return errors.New("it needs a person's approval, and nobody attends this turn; " +
			"it takes an interactive turn or an allow rule")
	}
	if decision.Rule == "" {
		note(decision.Verdict, "mode", a.request.Principal)
	} else {
		note(decision.Verdict, "rule", a.request.Principal)
	}
	switch {
	case decision.Verdict == gate.Allow:
		return nil
	case decision.Verdict == gate.Deny && decision.Rule == "":
		return errPlanMode
	case decision.Verdict == gate.Deny:
		return fmt.Errorf("the permission rule %q denies it", decision.Rule)
	}

	q := a.openQuestion(ctx,
		api.Interaction{Kind: api.KindApproval, CallID: call.ID, Tool: tool.Name, Input: call.Input, Subject: subject},
		nil)
	answer, answered := q.await(ctx)
	switch {
	case !answered:
		note(gate.Deny, "cancelled", a.request.Principal)
		q.close(ctx, outcomeOfEnded(ctx))
		return context.Cause(ctx)
	case answer.Action == api.ActionAllow:
		note(gate.Allow, "person", answer.Principal)
		q.close(ctx, api.OutcomeAllowed)
		if a.planning() && !request.Harmless { // It was turned on while the question was open.
			decision.Rule = ""
			note(gate.Deny, "mode", a.request.Principal)
			return errPlanMode
		}
		return nil
	case answer.Action == api.ActionDeny:
		note(gate.Deny, "person", answer.Principal)
		q.close(ctx, api.OutcomeDenied)
		return errors.New("the person denied it")
	default:
		note(gate.Deny, "person", answer.Principal)
		q.close(ctx, api.OutcomeCancelled)
		return errors.New("the person dismissed the request for approval")
	}
}

func (a *agent) recordPermission(tool api.Tool, call api.ToolCall, p api.Permission) {
	a.audit(plugin.AuditEvent{
		Type:      plugin.AuditPermission,
		Decision:  p.Decision,
		Source:    p.Source,
		Rule:      p.Rule,
		Subject:   p.Subject,
		Principal: p.Principal,
	}, tool, call)
	if a.engine.Audit {
		a.record(
			store.Record{Event: api.Event{Type: api.EventPermission, CallID: call.ID, Tool: tool.Name, Permission: &p}},
		)
	}
}
