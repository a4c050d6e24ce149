package store

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// These types are the format of an event on disk. They are apart from those of the API, so that a change there cannot
// alter what is stored. Fields may be added; none may be renamed or given another meaning.
type (
	storedEvent struct {
		ID           string             `json:"id"`
		Type         string             `json:"type"`
		Time         time.Time          `json:"time"`
		TurnID       string             `json:"turnId"`
		ParentCallID string             `json:"parentCallId,omitempty"`
		Text         string             `json:"text,omitempty"`
		Reasoning    string             `json:"reasoning,omitempty"`
		Model        string             `json:"model,omitempty"`
		Calls        []storedCall       `json:"calls,omitempty"`
		Usage        *storedUsage       `json:"usage,omitempty"`
		Cut          bool               `json:"cut,omitempty"`
		CallID       string             `json:"callId,omitempty"`
		Tool         string             `json:"tool,omitempty"`
		IsError      bool               `json:"isError,omitempty"`
		Permission   *storedPermission  `json:"permission,omitempty"`
		Interaction  *storedInteraction `json:"interaction,omitempty"`
		Turn         *storedOutcome     `json:"turn,omitempty"`
		Attachments  []storedAttachment `json:"attachments,omitempty"`
		Details
	}

	storedCall struct {
		ID    string          `json:"id"`
		Tool  string          `json:"tool"`
		Input json.RawMessage `json:"input"`
	}

	storedUsage struct {
		InputTokens      int64 `json:"inputTokens"`
		CacheReadTokens  int64 `json:"cacheReadTokens,omitempty"`
		CacheWriteTokens int64 `json:"cacheWriteTokens,omitempty"`
		OutputTokens     int64 `json:"outputTokens"`
		ReasoningTokens  int64 `json:"reasoningTokens,omitempty"`
	}

	storedPermission struct {
		Decision  string `json:"decision"`
		Source    string `json:"source"`
		Rule      string `json:"rule,omitempty"`
		Subject   string `json:"subject,omitempty"`
		Principal string `json:"principal,omitempty"`
	}

	// storedInteraction has no field for a link, which is never stored.
	storedInteraction struct {
		ID         string          `json:"id"`
		Kind       string          `json:"kind"`
		SessionID  string          `json:"sessionId"`
		CallID     string          `json:"callId"`
		Tool       string          `json:"tool"`
		Input      json.RawMessage `json:"input"`
		Subject    string          `json:"subject,omitempty"`
		Service    string          `json:"service,omitempty"`
		CreatedAt  time.Time       `json:"createdAt"`
		Outcome    string          `json:"outcome,omitempty"`
		Reason     string          `json:"reason,omitempty"`
		Owner      string          `json:"owner,omitempty"`
		AnsweredBy string          `json:"answeredBy,omitempty"`
	}

	storedOutcome struct {
		ID    string       `json:"id"`
		State string       `json:"state"`
		Text  string       `json:"text"`
		Usage storedUsage  `json:"usage"`
		Error *storedError `json:"error,omitempty"`

		Output       json.RawMessage `json:"output,omitempty"`
		RefusedCalls int             `json:"refusedCalls,omitempty"`
		Cost         Cost            `json:"cost,omitzero"`
		Model        string          `json:"model,omitempty"`
		Timing       storedTiming    `json:"timing,omitzero"`
	}

	storedTiming struct {
		TotalMS   int64 `json:"totalMs"`
		QueuedMS  int64 `json:"queuedMs,omitempty"`
		ModelMS   int64 `json:"modelMs,omitempty"`
		RetryMS   int64 `json:"retryMs,omitempty"`
		ToolMS    int64 `json:"toolMs,omitempty"`
		WaitingMS int64 `json:"waitingMs,omitempty"`
		PausedMS  int64 `json:"pausedMs,omitempty"`
	}

	storedError struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
)

func encodeRecords(records []Record) ([]string, error) {
	encoded := make([]string, len(records))
	for i, record := range records {
		text, err := encodeRecord(record)
		if err != nil {
			return nil, err
		}
		encoded[i] = text
	}
	return encoded, nil
}

func encodeRecord(r Record) (string, error) {
	stored := storedEvent{
		ID: r.ID, Type: string(r.Type), Time: r.Time, TurnID: r.TurnID, ParentCallID: r.ParentCallID,
		Text: r.Text, Reasoning: r.Reasoning, Model: r.Model, Usage: (*storedUsage)(r.Usage), Cut: r.Cut,
		CallID: r.CallID, Tool: r.Tool, IsError: r.IsError, Permission: (*storedPermission)(r.Permission),
		Attachments: storedAttachments(r.Attachments), Details: r.Details,
	}
	for _, call := range r.Calls {
		stored.Calls = append(stored.Calls, storedCall(call))
	}
	if q := r.Interaction; q != nil {
		stored.Interaction = &storedInteraction{
			ID: q.ID, Kind: string(q.Kind), SessionID: q.SessionID, CallID: q.CallID, Tool: q.Tool, Input: q.Input,
			Subject: q.Subject, Service: q.Service, CreatedAt: q.CreatedAt,
			Outcome: string(q.Outcome), Reason: q.Reason, Owner: q.Owner, AnsweredBy: q.AnsweredBy,
		}
	}
	if t := r.Turn; t != nil {
		stored.Turn = &storedOutcome{
			ID: t.ID, State: string(t.State), Text: t.Text, Usage: storedUsage(t.Usage),
			Output: json.RawMessage(t.Output), RefusedCalls: t.RefusedCalls, Cost: storedCost(t.Cost),
			Model: t.Model, Timing: storedTiming(t.Timing),
		}
		if t.Error != nil {
			stored.Turn.Error = &storedError{Code: string(t.Error.Code), Message: t.Error.Message}
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // A call's input goes back to the model as the model wrote it.
	err := encoder.Encode(&stored)
	return text.String(), err
}

func decodeRecord(session, seq int64, data []byte) (Record, error) {
	var s storedEvent
	err := json.Unmarshal(data, &s)
	if err != nil || !s.isWhole() { // The error is dropped, since it quotes the text.
		return Record{}, &damagedEvent{session: session, seq: seq, fault: "cannot be decoded"}
	}
	event := api.Event{
		ID: strconv.FormatInt(seq, 10), Type: api.EventType(s.Type), Time: s.Time,
		TurnID: s.TurnID, ParentCallID: s.ParentCallID,
		Text: s.Text, Reasoning: s.Reasoning, Model: s.Model, Usage: (*plugin.Usage)(s.Usage), Cut: s.Cut,
		CallID: s.CallID, Tool: s.Tool, IsError: s.IsError, Permission: (*api.Permission)(s.Permission),
		Attachments: attachmentInfos(s.Attachments),
	}
	for _, call := range s.Calls {
		event.Calls = append(event.Calls, api.ToolCall(call))
	}
	if q := s.Interaction; q != nil {
		event.Interaction = &api.Interaction{
			ID: q.ID, Kind: api.InteractionKind(q.Kind), SessionID: q.SessionID, CallID: q.CallID, Tool: q.Tool,
			Input: q.Input, Subject: q.Subject, Service: q.Service, CreatedAt: q.CreatedAt,
			Outcome: api.Outcome(q.Outcome), Reason: q.Reason, Owner: q.Owner, AnsweredBy: q.AnsweredBy,
		}
	}
	if t := s.Turn; t != nil {
		event.Turn = &api.Turn{
			ID: t.ID, State: api.TurnState(t.State), Text: t.Text, Usage: plugin.Usage(t.Usage),
			Output: api.JSON(t.Output), RefusedCalls: t.RefusedCalls, Cost: t.Cost.Shown(),
			Model: t.Model, Timing: api.Timing(t.Timing),
		}
		if t.Error != nil {
			event.Turn.Error = &api.Error{Code: api.Code(t.Error.Code), Message: t.Error.Message}
		}
	}
	record := Record{Event: event, Seq: seq, Details: s.Details}
	record.Cost = record.ShownCost()
	return record, nil
}

// isWhole reports whether the event has the parts that readers count on.
func (s *storedEvent) isWhole() bool {
	switch api.EventType(s.Type) {
	case api.EventInteractionOpened, api.EventInteractionClosed:
		return s.Interaction != nil
	case api.EventTurnEnded:
		return s.Turn != nil
	default:
		return s.Type != ""
	}
}
