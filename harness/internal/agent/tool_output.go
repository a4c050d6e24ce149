package agent

import (
	"sync"

	"github.com/oharness/oharness-operator/harness/api"
)

const (
	// maxOutputPiece and maxLiveOutput bound one event of a call's live output, and all of them.
	maxOutputPiece = 32 << 10
	maxLiveOutput  = 1 << 20
	// pieceOverhead is what an event costs beside its text.
	pieceOverhead = 512
)

// liveOutput passes on what a call writes while it runs.
type liveOutput struct {
	agent *agent
	call  api.ToolCall

	mu    sync.Mutex
	spent int
	ended bool
}

func (o *liveOutput) write(text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ended || o.spent >= maxLiveOutput || text == "" {
		return
	}
	text = truncate(text, maxOutputPiece)
	o.spent += len(text) + pieceOverhead
	o.agent.journal.Announce(api.Event{
		Type: api.EventToolOutput, ParentCallID: o.agent.parentCallID, CallID: o.call.ID, Tool: o.call.Tool, Text: text,
		Cut: o.spent >= maxLiveOutput,
	})
}

func (o *liveOutput) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ended = true
}
