package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/host"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	withheldText = "[Left out, because the model's provider refused it.]"
	droppedText  = "The earlier conversation is left out, because the model's provider refused it."
)

// repair is one way to change a conversation that a provider has rejected.
type repair struct {
	// leavesOut completes a sentence for the user: "it is sent without …".
	leavesOut string
	omission  store.Omission
	// summary, if it is set, replaces all that came before the running turn.
	summary string
}

// replyOrRepair asks the model for its next message. A provider does not say which part of a conversation it rejects,
// or whether the conversation is at fault at all. So repairs are tried in turn, the mildest first, and one is kept only
// if the provider then answers.
func (a *agent) replyOrRepair(ctx context.Context, model *host.Model) (modelReply, error) {
	reply, rejection := a.nextReply(ctx, model)
	if !isRejection(rejection) {
		return reply, rejection
	}
	for _, candidate := range a.history.repairs(model.ID, bytesIn(int64(model.ContextWindow)/4)) {
		if a.depth == 0 {
			text := "the provider rejected the conversation, so it is sent without " + candidate.leavesOut
			a.announceRetry(text, 0)
		}
		reply, err := a.generate(ctx, model, a.modelRequest(model, a.history.repaired(candidate)), a.depth == 0)
		if isRejection(err) || isModelError(err, plugin.ModelContextOverflow) {
			continue
		}
		if err != nil {
			return reply, err
		}
		if candidate.summary != "" {
			a.record(a.history.compactionOf(candidate))
		}
		reply.omitted = candidate.omission
		return reply, nil
	}
	return modelReply{}, a.history.withImageHint(rejection)
}

func isRejection(err error) bool {
	return isModelError(err, plugin.ModelRejected) || errors.Is(err, errNoSummary)
}

func isModelError(err error, kind plugin.ModelErrorKind) bool {
	fault, ok := errors.AsType[*plugin.ModelError](err)
	return ok && fault.Kind == kind
}

// repairs lists those that would change the request, the mildest first. The ones that lose the most are for a session
// whose last turn failed in this way too.
func (t *transcript) repairs(model string, summarySize int) []repair {
	var repairs []repair
	if slices.ContainsFunc(t.exchanges, func(x exchange) bool { return x.model == model && x.message.Native != nil }) {
		repairs = append(repairs, repair{leavesOut: "the model's earlier reasoning", omission: store.OmitNative})
	}
	repairs = append(repairs, t.imageRepairs()...)
	if slices.ContainsFunc(t.exchanges, func(x exchange) bool { return x.suspect }) {
		repairs = append(repairs, repair{leavesOut: "what was rejected before", omission: store.OmitRejected})
	}
	if !t.lastTurnRejected {
		return repairs
	}
	plain := t.repaired(repair{omission: store.OmitRejected}).textBefore(t.turnSeq)
	if plain == "" {
		return repairs
	}
	return append(
		repairs,
		repair{
			leavesOut: "the structure of earlier turns",
			omission:  store.OmitNative,
			summary:   truncate(plain, summarySize),
		},
		repair{leavesOut: "the earlier turns", omission: store.OmitNative, summary: droppedText},
	)
}

// repaired returns a copy that has the repair.
func (t *transcript) repaired(r repair) *transcript {
	trial := *t
	trial.exchanges = slices.Clone(t.exchanges)
	if r.summary != "" {
		trial.apply(t.compactionOf(r))
	}
	trial.omit(r.omission)
	return &trial
}

func (t *transcript) compactionOf(r repair) store.Record {
	event := api.Event{Type: api.EventCompacted, Text: r.summary, Usage: &plugin.Usage{}}
	return store.Record{Event: event, Details: store.Details{KeepSeq: t.turnSeq}}
}

func (t *transcript) textBefore(seq int64) string {
	parts := []string{t.summary}
	for _, x := range t.exchanges {
		if x.seq < seq {
			parts = append(parts, x.render())
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

func (t *transcript) omit(omission store.Omission) {
	if omission == store.OmitNothing {
		return
	}
	for i := range t.exchanges {
		x := &t.exchanges[i]
		x.message.Native = nil // It may be signed over what is withheld.
		if x.suspect && omission == store.OmitRejected {
			x.withhold()
		}
		if t.omitsImagesOf(*x, omission) {
			x.dropImages(len(x.images), refusedNote)
		}
	}
}

// noteOutcome learns from the end of a turn. What a provider saw last before it rejected a request is suspect. What it
// saw last before it refused to reply is withheld at once, since it would go on refusing.
func (t *transcript) noteOutcome(outcome *api.Turn) {
	var code api.Code
	if outcome != nil && outcome.Error != nil {
		code = outcome.Error.Code
	}
	t.lastTurnRejected = code == api.Code(plugin.ModelRejected) || code == api.CodeReplyRefused
	if !t.lastTurnRejected {
		return
	}
	if last := len(t.exchanges) - 1; last >= 0 && t.exchanges[last].isFinalReply() {
		t.exchanges = t.exchanges[:last]
	}
	if len(t.exchanges) == 0 {
		return
	}
	newest := &t.exchanges[len(t.exchanges)-1]
	if code == api.CodeReplyRefused {
		newest.withhold()
	} else {
		newest.suspect = true
	}
}

// noteAccepted clears all suspicion, because the provider has answered the conversation as it now is.
func (t *transcript) noteAccepted() {
	t.lastTurnRejected = false
	for i := range t.exchanges {
		t.exchanges[i].suspect = false
		t.exchanges[i].accepted = true
	}
}

func (x *exchange) isFinalReply() bool {
	return x.message.Role == plugin.RoleAssistant && len(x.results) == 0
}

// withhold replaces what the exchange gave the model to read: the prompt, or the results.
func (x *exchange) withhold() {
	x.images = nil
	if x.message.Role == plugin.RoleUser {
		x.message.Text = withheldText
	}
	x.results = slices.Clone(x.results)
	for i := range x.results {
		x.results[i].Text = withheldText
	}
}
