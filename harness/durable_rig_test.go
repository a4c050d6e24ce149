package harness_test

import (
	"context"
	"sync/atomic"

	. "github.com/onsi/gomega"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// submit stores an interactive durable turn.
func (r *rig) submit(ctx context.Context, id, text string) api.Turn {
	turn, err := r.Submit(ctx, r.session, id, api.TurnRequest{Text: text, Interactive: true, Principal: "starter"})
	r.g.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return turn
}

// wait returns a turn once it has ended or waits.
func (r *rig) wait(ctx context.Context, id string) api.Turn {
	turn, err := r.WaitTurn(ctx, r.session, id)
	r.g.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return turn
}

// submitUntilAsked returns the one question on which a new turn waits.
func (r *rig) submitUntilAsked(ctx context.Context, id, text string) api.Interaction {
	r.submit(ctx, id, text)
	r.g.ExpectWithOffset(1, r.wait(ctx, id).State).To(Equal(api.TurnWaiting))
	r.g.ExpectWithOffset(1, r.Interactions()).To(HaveLen(1))
	return r.Interactions()[0]
}

func (r *rig) allow(ctx context.Context, question api.Interaction) {
	_, err := r.Answer(ctx, question.ID, api.Answer{Action: api.ActionAllow, Principal: "approver"})
	r.g.ExpectWithOffset(1, err).NotTo(HaveOccurred())
}

// restart closes the harness without a drain, and starts another on its data.
func (r *rig) restart(ctx context.Context) {
	r.g.ExpectWithOffset(1, r.Close(ctx)).To(Succeed())
	r.start(ctx)
}

// countedTool returns a tool with a side effect, and how often that has happened.
func countedTool(name string) (plugin.Tool, *atomic.Int64) {
	runs := &atomic.Int64{}
	return plugin.Func(name, "Count", func(_ context.Context, in textInput) (string, error) {
		runs.Add(1)
		return name + ":" + in.Text, nil
	}), runs
}

// heldTool is a tool whose calls each wait to be let go.
type heldTool struct {
	plugin.Tool
	entered, letGo chan struct{}
}

func newHeldTool(name string, options ...plugin.ToolOption) heldTool {
	held := heldTool{entered: make(chan struct{}, 1000), letGo: make(chan struct{})}
	held.Tool = plugin.Func(name, "Hold", func(ctx context.Context, _ textInput) (string, error) {
		held.entered <- struct{}{}
		select {
		case <-held.letGo:
			return "let go", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}, options...)
	return held
}

func textsOf(events []api.Event) (texts []string) {
	for _, event := range events {
		texts = append(texts, event.Text)
	}
	return texts
}

func completeWith(text OmegaMatcher) OmegaMatcher {
	return And(HaveField("State", api.TurnCompleted), HaveField("Text", text))
}
