package agent

import (
	"cmp"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/gate"
	"github.com/oharness/oharness-operator/harness/internal/journal"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// The sources of a decision about a call.
const (
	sourceRule       = "rule"
	sourceMode       = "mode"
	sourcePerson     = "person"
	sourceUnattended = "unattended"
	sourceCancelled  = "cancelled"
	sourceExpired    = "expired"
)

// callSite says which call an audit event is about.
type callSite struct {
	sessionID, turnID, parentCallID, callID string
	tool, plugin, owner                     string
}

// decision is one entry of the permission trail.
type decision struct {
	site       callSite
	permission api.Permission
	// answeredBy is the caller who made it, if one did.
	answeredBy string
}

func (a *agent) locate(call pendingCall) callSite {
	return callSite{
		sessionID: a.session.ID, turnID: a.ID, parentCallID: a.parentCallID, callID: call.ID,
		tool: call.Tool, plugin: a.tools[call.Tool].Describe().Plugin, owner: a.runner.ShownName(a.session.Owner),
	}
}

// decisionOn returns the decision with which a request for approval is closed.
func decisionOn(opened store.Record, outcome api.Outcome, source, principal string) decision {
	question := opened.Interaction
	verdict := gate.Deny
	if outcome == api.OutcomeAllowed {
		verdict = gate.Allow
	}
	return decision{
		site: callSite{
			sessionID: question.SessionID, turnID: opened.TurnID, parentCallID: opened.ParentCallID,
			callID: question.CallID, tool: question.Tool, plugin: opened.Plugin, owner: question.Owner,
		},
		permission: api.Permission{
			Decision: string(verdict), Source: source, Principal: principal,
			Rule: opened.Rule, Subject: question.Subject,
		},
	}
}

// decisionBy returns the decision that a person's answer makes.
func decisionBy(opened store.Record, answer Answer) decision {
	made := decisionOn(opened, outcomeOfAction(answer.Action), sourcePerson, answer.Principal)
	made.answeredBy = answer.By
	return made
}

func (t *Turn) recordDecision(d decision) {
	t.runner.auditDecision(d)
	t.runner.stageDecision(t.journal, d)
}

func (r *Runner) stageDecision(j *journal.Journal, d decision) {
	if !r.AuditEnabled {
		return
	}
	j.Stage(store.Record{Event: api.Event{
		Type: api.EventPermission, ParentCallID: d.site.parentCallID,
		CallID: d.site.callID, Tool: d.site.tool, Permission: &d.permission,
	}})
}

func (r *Runner) auditDecision(d decision) {
	p := d.permission
	r.audit(d.site, plugin.AuditEvent{
		Type: plugin.AuditPermission, Decision: p.Decision, Source: p.Source,
		Rule: p.Rule, Subject: p.Subject, Principal: p.Principal, Caller: d.answeredBy,
	})
}

// audit completes an event about a call, and hands it to the sinks.
func (r *Runner) audit(site callSite, event plugin.AuditEvent) {
	event.SessionID = site.sessionID
	event.TurnID = site.turnID
	event.ParentCallID = site.parentCallID
	event.CallID = site.callID
	event.Tool = site.tool
	event.Plugin = site.plugin
	event.Owner = site.owner
	event.Caller = cmp.Or(event.Caller, site.owner)
	r.Metrics.Audited(event)
	r.Audit(event)
}

// Audit stamps an event, and hands it to the sinks.
func (r *Runner) Audit(event plugin.AuditEvent) {
	event.Version = plugin.AuditVersion
	event.Time = time.Now().UTC()
	if r.AuditEnabled {
		r.Registry.Audit(event)
	}
}
