package agent

import (
	"context"
	"slices"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const outcomeUnknown = "Outcome unknown: the harness stopped before this call's result was recorded. " +
	"It may or may not have run, and was not run again. Check before repeating it."

// endOpenTurn ends the session's open turn, if it has one, as interrupted. Its questions are closed and its calls are
// answered, so that providers accept the conversation again. Nothing is run.
func (e *Engine) endOpenTurn(ctx context.Context, session *store.Session) error {
	if session.OpenSeq == 0 {
		return nil
	}
	records, err := e.Store.Records(ctx, session.Number, session.OpenSeq, session.LastSeq)
	if err != nil {
		return err
	}
	j := e.openJournal(*session, records[0].TurnID)
	defer j.close()
	for _, event := range closingEvents(records) {
		j.stage(store.Record{Event: event})
	}
	if err := j.commit(ctx); err != nil {
		return err
	}
	session.OpenSeq, session.LastSeq = 0, j.lastSeq
	e.Log.Info("ended an interrupted turn", "session", session.ID, "turn", j.turnID)
	return nil
}

// closingEvents returns what the records of a turn lack to be whole.
func closingEvents(records []store.Record) []api.Event {
	var questions, results []api.Event
	var usage plugin.Usage
	for _, record := range records {
		if record.Usage != nil {
			addUsage(&usage, *record.Usage)
		}
		switch record.Type {
		case api.EventMessage:
			for _, call := range record.Calls {
				results = append(results, api.Event{
					Type: api.EventToolResult, ParentCallID: record.ParentCallID,
					CallID: call.ID, Tool: call.Tool, Text: outcomeUnknown, IsError: true,
				})
			}
		case api.EventToolResult:
			results = slices.DeleteFunc(results, func(e api.Event) bool {
				return e.CallID == record.CallID && e.ParentCallID == record.ParentCallID
			})
		case api.EventInteractionOpened:
			closed := *record.Interaction
			closed.Outcome = api.OutcomeInterrupted
			questions = append(questions,
				api.Event{Type: api.EventInteractionClosed, ParentCallID: record.ParentCallID, Interaction: &closed})
		case api.EventInteractionClosed:
			questions = slices.DeleteFunc(questions,
				func(e api.Event) bool { return e.Interaction.ID == record.Interaction.ID })
		default:
		}
	}
	outcome := outcomeOf(records[0].TurnID, "", usage,
		api.CodeInterrupted.Errorf("the harness stopped, or could not write, during the turn"))
	return slices.Concat(questions, results, []api.Event{{Type: api.EventTurnEnded, Turn: &outcome}})
}
