package kubectlharness

import (
	"slices"

	"github.com/oharness/oharness-operator/harness/api"
)

// progressNotes tells why a turn stands still, and when it goes on.
type progressNotes struct {
	*app
	// answered says that the turn's next resume follows an answer, and no restart.
	answered bool
}

// show is for a turn whose questions are answered elsewhere.
func (p *progressNotes) show(event api.Event) {
	p.showPause(event)
	if event.Type == api.EventInteractionOpened {
		p.showQuestion(*event.Interaction)
	}
}

func (p *progressNotes) showPause(event api.Event) {
	if event.Type == api.EventTurnPaused {
		p.note("Paused for a restart of the harness.")
	}
	if event.Type == api.EventTurnResumed && !p.answered {
		p.note("Resumed after a restart.")
	}
	p.track(event)
}

func (p *progressNotes) track(event api.Event) {
	switch event.Type {
	case api.EventInteractionClosed:
		p.answered = p.answered || event.Interaction.Kind == api.KindApproval
	case api.EventTurnResumed, api.EventTurnEnded:
		p.answered = false
	default:
	}
}

func (a *app) showQuestion(q api.Interaction) {
	a.note("Waiting for an answer to %s: %s %s", q.ID, abbreviate(q.Tool, toolNameWidth), summaryOf(q))
}

// openAfter returns the questions that are open after an event.
func openAfter(open []api.Interaction, event api.Event) []api.Interaction {
	switch event.Type {
	case api.EventInteractionOpened:
		return append(open, *event.Interaction)
	case api.EventInteractionClosed:
		return slices.DeleteFunc(open, func(q api.Interaction) bool { return q.ID == event.Interaction.ID })
	case api.EventTurnEnded:
		return nil
	default:
		return open
	}
}
