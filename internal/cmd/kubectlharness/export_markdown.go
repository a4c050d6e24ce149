package kubectlharness

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/internal/document"
)

// codeSpanWidth is more than any id or title has.
const codeSpanWidth = 300

// markdown is a transcript. All that a user, a model or a tool wrote is in code spans and blocks, so none of it can
// pass for a heading, a link, an image or HTML.
type markdown struct {
	strings.Builder
}

func markdownOf(session exportedSession) string {
	var m markdown
	m.paragraph("# %s", codeSpan(cmp.Or(strings.TrimSpace(session.Title), session.ID)))
	m.paragraph("Session %s, created %s.", codeSpan(session.ID), session.CreatedAt.UTC().Format(time.RFC3339))
	for _, event := range session.Events {
		m.event(event)
		for _, info := range event.Attachments {
			m.attachment(info, session.Attachments[info.ID])
		}
	}
	return m.String()
}

func (m *markdown) event(event api.Event) {
	speaker := "Agent"
	if event.ParentCallID != "" {
		speaker = "Subagent"
	}
	switch event.Type {
	case api.EventTurnStarted:
		m.paragraph("## User, %s", event.Time.UTC().Format(time.RFC3339))
		m.codeBlock(event.Text)
	case api.EventMessage:
		m.message(speaker, event)
	case api.EventInteractionClosed:
		question := event.Interaction
		m.paragraph("The question about %s was closed as %s.", codeSpan(question.Tool), question.Outcome)
		m.codeBlock(question.Reason)
	case api.EventToolResult:
		label := "Result"
		if event.IsError {
			label = "Error"
		}
		m.paragraph("### %s of %s", label, codeSpan(event.Tool))
		m.codeBlock(event.Text)
	case api.EventCompacted:
		m.paragraph("### Summary of earlier messages")
		m.codeBlock(event.Text)
	case api.EventTurnEnded:
		if event.Turn.Error != nil {
			m.paragraph("### Turn %s", event.Turn.State)
			m.codeBlock(event.Turn.Error.Message)
		}
	default:
	}
}

func (m *markdown) message(speaker string, event api.Event) {
	if event.Text != "" {
		m.paragraph("### %s", speaker)
		m.codeBlock(event.Text)
	}
	if event.Cut {
		m.paragraph("The reply was cut off here.")
	}
	for _, call := range event.Calls {
		m.paragraph("### %s calls %s", speaker, codeSpan(call.Tool))
		m.codeBlock(readableJSON(call.Input))
	}
}

func (m *markdown) paragraph(format string, args ...any) { fmt.Fprintf(m, format+"\n\n", args...) }

func (m *markdown) codeBlock(text string) {
	if text != "" {
		fence := fenceFor(text, 3)
		m.paragraph("%s\n%s\n%s", fence, strings.TrimSuffix(text, "\n"), fence)
	}
}

func codeSpan(text string) string {
	text = cmp.Or(abbreviate(text, codeSpanWidth), " ")
	fence := fenceFor(text, 1)
	if len(fence) > 1 { // A backtick at either end would join the fence.
		text = " " + text + " "
	}
	return fence + text + fence
}

// fenceFor returns more backticks than the text has in a row.
func fenceFor(text string, least int) string {
	length, run := least, 0
	for _, c := range text {
		run++
		if c != '`' {
			run = 0
		}
		length = max(length, run+1)
	}
	return strings.Repeat("`", length)
}

// attachment embeds an image as a data URL, so that reading the transcript fetches nothing.
func (m *markdown) attachment(info api.AttachmentInfo, data []byte) {
	m.paragraph("Attached: %s", codeSpan(info.Name))
	switch info.MediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		m.paragraph("![](data:%s;base64,%s)", info.MediaType, base64.StdEncoding.EncodeToString(data))
	default:
		m.codeBlock(document.UnixText(data))
	}
}
