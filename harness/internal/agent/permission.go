package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/gate"
	"github.com/oharness/oharness-operator/harness/internal/host"
)

// maxRecordedSubject bounds a subject in events. Rules are matched against all of it.
const maxRecordedSubject = 1024

var (
	errPlanMode   = errors.New("plan mode allows only tools that change nothing")
	errUnattended = errors.New("it needs a person's approval, and nobody attends this turn; " +
		"it takes an interactive turn or an allow rule")
	errRepeatedKey = errors.New("its input has a key twice, so a person cannot tell what they would approve; " +
		"call it again with each key once")
)

// gateRequest describes a call to the gate.
func (a *agent) gateRequest(tool *host.Tool, call api.ToolCall, subject string) gate.Call {
	spec := tool.Describe()
	request := gate.Call{Tool: spec.Name, Subject: subject, Harmless: spec.ReadOnly || spec.SessionLocal}
	if subject == "" && a.runner.Gate.HasDenyOrAskRules() {
		request.Arguments = gate.Arguments(call.Input)
	}
	return request
}

// mustAvoidFunc returns the Restricted of a call that the gate has let through.
func (a *agent) mustAvoidFunc(permitted gate.Call) func(tool, subject string) bool {
	if !a.runner.Gate.HasDenyOrAskRules() {
		return nil
	}
	return func(tool, subject string) bool {
		return a.runner.Gate.MustAvoid(permitted, gate.Call{Tool: tool, Subject: subject})
	}
}

// checkPermission passes a call through the gate, asks a person if need be, and returns why it is refused. An approval
// that was given before the turn was resumed answers the gate's question, and overrides nothing else.
func (a *agent) checkPermission(ctx context.Context, call pendingCall, request gate.Call) error {
	made := a.decide(call, request)
	verdict := gate.Verdict(made.permission.Decision)
	switch {
	case verdict == gate.Ask && call.isApprovedFor(made.permission.Subject):
		return nil
	case verdict == gate.Ask && !a.Interactive:
		made.permission.Decision = string(gate.Deny)
		made.permission.Source = sourceUnattended
		a.recordDecision(made)
		return errUnattended
	case verdict == gate.Ask && gate.RepeatsKey(call.Input):
		return errRepeatedKey
	}
	a.recordDecision(made)
	switch {
	case verdict == gate.Allow:
		return nil
	case verdict == gate.Deny && made.permission.Rule == "":
		return errPlanMode
	case verdict == gate.Deny:
		return fmt.Errorf("the permission rule %q denies it", made.permission.Rule)
	}
	if err := a.requestApproval(ctx, call, made); err != nil {
		return err
	}
	if a.inPlanMode() && !request.Harmless { // It was turned on while the question was open.
		a.recordDecision(a.decide(call, request))
		return errPlanMode
	}
	return nil
}

// decide asks the gate.
func (a *agent) decide(call pendingCall, request gate.Call) decision {
	request.PlanMode = a.inPlanMode()
	ruling := a.runner.Gate.Decide(request)
	source := sourceRule
	if ruling.Rule == "" {
		source = sourceMode
	}
	return decision{site: a.locate(call), permission: api.Permission{
		Decision: string(ruling.Verdict), Source: source, Rule: ruling.Rule,
		Subject: truncate(request.Subject, maxRecordedSubject), Principal: a.Principal,
	}}
}

// isApprovedFor reports whether a person has allowed the call, when it was about that same subject.
func (c pendingCall) isApprovedFor(subject string) bool {
	return c.approval != nil && c.approval.Outcome == api.OutcomeAllowed && c.approval.Subject == subject
}
