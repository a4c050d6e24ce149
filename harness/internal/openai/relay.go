package openai

import (
	"context"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/protocol"
	"github.com/oharness/oharness-operator/harness/internal/service"
)

// restartNote follows text that the model began and did not finish. A stream cannot take anything back.
const restartNote = "\n\n[The reply broke off here, and begins again.]"

// relay streams a turn. An answer that has a schema is held back until it is known to fit.
func (a *adapter) relay(ctx context.Context, run *service.Run, out *stream, hasSchema bool) error {
	stopKeepAlive := protocol.Repeat(protocol.KeepAliveInterval, out.keepAlive)
	var ended answer
	var err error
	if !hasSchema {
		err = a.sendText(ctx, run, out)
	}
	if err == nil {
		ended, err = awaitAnswer(ctx, run)
	}
	stopKeepAlive()
	switch {
	case err != nil:
		return out.fail(err)
	case hasSchema:
		out.finish(ended.content, ended)
	default:
		out.finish("", ended)
	}
	return nil
}

func (a *adapter) sendText(ctx context.Context, run *service.Run, out *stream) error {
	var text narration
	for batch, err := range run.Batches(ctx) {
		for i := 0; i < len(batch.Items) && err == nil; i++ {
			var event api.Event
			event, err = a.service.Load(ctx, batch.Session, batch.Items[i])
			text.apply(event)
		}
		if err != nil {
			return unreadable(run, err)
		}
		if err := out.send(text.take()); err != nil {
			return err
		}
	}
	return nil
}

// narration makes one text of all that the agent says in a turn, with a paragraph for each of its messages.
type narration struct {
	// draft is what has been said of the message that is being written.
	draft  strings.Builder
	unsent strings.Builder
	// hasSpoken says that a message came before it.
	hasSpoken bool
}

func (n *narration) apply(event api.Event) {
	if event.ParentCallID != "" {
		return
	}
	switch event.Type {
	case api.EventDelta:
		n.say(event.Text)
	case api.EventRetry:
		n.breakOff()
	case api.EventMessage:
		n.finishMessage(event.Text)
	default:
	}
}

// finishMessage says what the deltas left out. A follower that fell behind has missed some, and perhaps a retry.
func (n *narration) finishMessage(whole string) {
	rest, goesOn := strings.CutPrefix(whole, n.draft.String())
	switch {
	case goesOn:
		n.say(rest)
	case strings.TrimSpace(whole) != strings.TrimSpace(n.draft.String()):
		n.breakOff()
		n.say(whole)
	}
	n.endDraft()
}

func (n *narration) say(text string) {
	if text != "" && n.hasSpoken && n.draft.Len() == 0 {
		n.unsent.WriteString(paragraph)
	}
	n.draft.WriteString(text)
	n.unsent.WriteString(text)
}

func (n *narration) breakOff() {
	if n.draft.Len() > 0 {
		n.unsent.WriteString(restartNote)
	}
	n.endDraft()
}

func (n *narration) endDraft() {
	n.hasSpoken = n.hasSpoken || n.draft.Len() > 0
	n.draft.Reset()
}

// take returns what has been said since the last call.
func (n *narration) take() string {
	text := n.unsent.String()
	n.unsent.Reset()
	return text
}
