package a2aserver

import (
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/oharness/oharness-operator/harness/api"
)

// draft is the artifact that one client has put together from a stream. Each piece is sent once, and a reply that
// starts over replaces what came before it.
type draft struct {
	ref  taskRef
	emit emitFunc
	sent strings.Builder
	// continues says that the next delta belongs to the same reply as the last.
	continues bool
}

// apply takes an event of the session, or nil for one that is too large to be a delta.
func (d *draft) apply(event *api.Event) {
	switch {
	case event == nil || event.TurnID != d.ref.turnID || event.Type != api.EventDelta:
		d.continues = false
		d.noteStart(event)
	case event.Text != "":
		d.send(event.Text, d.continues, false)
		d.continues = true
	}
}

func (d *draft) noteStart(event *api.Event) {
	if event == nil || event.TurnID != d.ref.turnID {
		return
	}
	if event.Type == api.EventTurnStarted || event.Type == api.EventTurnResumed {
		d.emit(statusUpdateOf(taskOf(d.ref, api.Turn{State: api.TurnRunning})))
	}
}

// finish makes the client's artifact equal to the turn's text.
func (d *draft) finish(text string) {
	hasSent := d.sent.Len() > 0
	rest, fits := strings.CutPrefix(text, d.sent.String())
	if hasSent || text != "" {
		d.send(rest, hasSent && fits, true)
	}
}

func (d *draft) send(text string, appends, isLast bool) {
	if !appends {
		d.sent.Reset()
	}
	d.sent.WriteString(text)
	info := d.ref.TaskInfo()
	d.emit(&a2a.TaskArtifactUpdateEvent{
		TaskID: info.TaskID, ContextID: info.ContextID, Artifact: replyOf(text), Append: appends, LastChunk: isLast,
	})
}
