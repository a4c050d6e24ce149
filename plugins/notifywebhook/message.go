package notifywebhook

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/plugin"
)

// These are how many characters are sent of a reply, and of any other text.
const (
	maxReply = 2000
	maxLabel = 200
)

// message is the body of a post. No field has a name that a chat service would take for a setting, as "type" is.
type message struct {
	Text      string    `json:"text"`
	Event     string    `json:"event"`
	Time      time.Time `json:"time"`
	Name      string    `json:"name,omitempty"`
	SessionID string    `json:"sessionId"`
	TurnID    string    `json:"turnId"`
	Link      string    `json:"link,omitempty"`

	QuestionID   string `json:"questionId,omitempty"`
	Kind         string `json:"kind,omitempty"`
	Tool         string `json:"tool,omitempty"`
	ErrorCode    string `json:"errorCode,omitempty"`
	RefusedCalls int    `json:"refusedCalls,omitempty"`

	// These are the details.
	Owner   string `json:"owner,omitempty"`
	Subject string `json:"subject,omitempty"`
	Service string `json:"service,omitempty"`
	Reply   string `json:"reply,omitempty"`

	// Being false, these keep Slack from fetching an address in the text.
	UnfurlLinks bool `json:"unfurl_links"`
	UnfurlMedia bool `json:"unfurl_media"`
}

// writer makes messages.
type writer struct {
	name, publicURL string
	details         bool
}

func (w writer) question(ctx context.Context, q plugin.QuestionOpen) message {
	m := w.begin(ctx, eventQuestion, q.SessionID, q.TurnID)
	m.QuestionID = q.QuestionID
	m.Kind = q.Kind
	m.Tool = q.Tool
	if w.details {
		m.Subject = shorten(q.Subject, maxLabel)
		m.Service = q.Service
	}
	awaited := "approval"
	if q.Kind == "connect" {
		awaited = "an account to be connected"
	}
	m.Text = m.render(fmt.Sprintf("A call of %s waits for %s (%s).", codeSpan(q.Tool), awaited, q.QuestionID))
	return m
}

func (w writer) turnEnd(ctx context.Context, end plugin.TurnEnd) message {
	m := w.begin(ctx, end.State, end.SessionID, end.TurnID)
	m.ErrorCode = end.ErrorCode
	m.RefusedCalls = end.RefusedCalls
	if w.details {
		m.Reply = shorten(strings.TrimSpace(end.Text), maxReply)
	}
	var headline string
	switch end.State {
	case "completed":
		headline = "A turn completed."
	case "failed":
		headline = "A turn failed with " + codeSpan(end.ErrorCode) + "."
	default:
		headline = "A turn was " + end.State + "."
	}
	if end.RefusedCalls > 0 {
		headline += fmt.Sprintf(" Refused calls: %d.", end.RefusedCalls)
	}
	m.Text = m.render(headline)
	return m
}

func (w writer) begin(ctx context.Context, event, sessionID, turnID string) message {
	m := message{Event: event, Time: time.Now().UTC(), Name: w.name, SessionID: sessionID, TurnID: turnID}
	if w.publicURL != "" {
		m.Link = w.publicURL + "/?session=" + url.QueryEscape(sessionID)
	}
	if owner, _ := plugin.CallerFrom(ctx); w.details {
		m.Owner = owner.Name
	}
	return m
}

// render puts what others wrote last, so that none of it stands between the headline and the link.
func (m message) render(headline string) string {
	text := headline + "\nSession " + codeSpan(m.SessionID)
	if m.Name != "" {
		text = codeSpan(m.Name) + ": " + text
	}
	if m.Owner != "" {
		text += " of " + codeSpan(m.Owner)
	}
	if m.Link != "" {
		text += ": <" + m.Link + ">"
	}
	if detail := m.Subject + m.Service + m.Reply; detail != "" { // A message has one of them at most.
		text += "\n" + codeBlock(detail)
	}
	return text
}
