package agent

import (
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/names"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

const (
	summaryPreface = "The earlier part of this conversation was replaced by this summary. Carry on from it.\n\n"
	cutNote        = "\n\n[This reply was cut off here.]"
	// inventedTool stands in for a name that the model made up and that providers would refuse to read back.
	inventedTool = "unknown_tool"
)

// transcript is the conversation as the model sees it. It is built by applying records, whether they were just made or
// read from the store, so that a restart changes nothing.
type transcript struct {
	summary   string
	exchanges []exchange
	// turnSeq is where the newest turn starts.
	turnSeq int64
	// lastTurnRejected says that the provider rejected or refused the turn before, and has not answered since.
	lastTurnRejected bool
}

// exchange is a prompt, or a reply together with the results of its calls. Nothing ever splits one.
type exchange struct {
	seq     int64
	message plugin.Message
	results []plugin.ToolResult
	// model gave the reply, and counted tokens for the whole conversation up to its end.
	model  string
	tokens int64
	// suspect says that the provider rejected a conversation that ended here, and has not answered since.
	suspect bool
	// images are those of the prompt, or of the results. accepted says that a provider has answered them.
	images   []imageRef
	accepted bool
}

func (t *transcript) apply(record store.Record) {
	switch record.Type {
	case api.EventTurnStarted:
		t.turnSeq = record.Seq
		prompt := plugin.Message{Role: plugin.RoleUser, Text: record.Text + record.AttachedText}
		t.exchanges = append(t.exchanges, exchange{seq: record.Seq, message: prompt})
		t.addImages(record)
	case api.EventMessage:
		t.omit(record.Omitted)
		if !record.Cut {
			t.noteAccepted()
		}
		t.addReply(record)
	case api.EventToolResult:
		t.addResult(record)
	case api.EventOutputRejected:
		request := plugin.Message{Role: plugin.RoleUser, Text: mendRequestOf(record)}
		t.exchanges = append(t.exchanges, exchange{seq: record.Seq, message: request})
	case api.EventCompacted:
		t.summary = record.Text
		t.exchanges = slices.DeleteFunc(t.exchanges, func(x exchange) bool { return x.seq < record.KeepSeq })
		for i := range t.exchanges {
			t.exchanges[i].tokens = 0
		}
	case api.EventTurnEnded:
		t.noteOutcome(record.Turn)
	default:
	}
}

// applyOwn applies a record to the conversation of the session, which has none of its subagents'.
func (t *transcript) applyOwn(record store.Record) {
	if record.ParentCallID == "" {
		t.apply(record)
	}
}

// finalReply returns the reply without calls in which the conversation ends, if it does.
func (t *transcript) finalReply() (text string, replied bool) {
	if len(t.exchanges) == 0 {
		return "", false
	}
	last := &t.exchanges[len(t.exchanges)-1]
	return last.message.Text, last.isFinalReply()
}

func (t *transcript) addReply(record store.Record) {
	x := exchange{
		seq:     record.Seq,
		model:   record.Model,
		message: plugin.Message{Role: plugin.RoleAssistant, Native: record.Native},
	}
	if strings.TrimSpace(record.Text) != "" {
		x.message.Text = record.Text
	} else if len(record.Calls) == 0 {
		return // Providers refuse an empty message, though they may give one.
	}
	if record.Cut {
		x.message.Text += cutNote
	}
	if record.Usage != nil {
		x.tokens = record.Usage.InputTokens + record.Usage.OutputTokens
	}
	for _, call := range record.Calls {
		if !names.Tool(call.Tool) {
			call.Tool = inventedTool
		}
		x.message.Calls = append(x.message.Calls, plugin.ToolCall{ID: call.ID, Name: call.Tool, Input: call.Input})
		x.results = append(x.results, plugin.ToolResult{CallID: call.ID, Text: outcomeUnknown, IsError: true})
	}
	t.exchanges = append(t.exchanges, x)
}

func (t *transcript) addResult(record store.Record) {
	if len(t.exchanges) == 0 {
		return
	}
	results := t.exchanges[len(t.exchanges)-1].results
	if i := slices.IndexFunc(results, func(r plugin.ToolResult) bool { return r.CallID == record.CallID }); i >= 0 {
		results[i].Text, results[i].IsError = record.Text, record.IsError
		t.addImages(record)
	}
}

// messages returns the conversation for a model, which gets back only the native data that it gave itself.
func (t *transcript) messages(model string) []plugin.Message {
	count := 1
	for i := range t.exchanges {
		count += 1 + min(len(t.exchanges[i].results), 1)
	}
	messages := make([]plugin.Message, 0, count)
	if t.summary != "" {
		messages = append(messages, plugin.Message{Role: plugin.RoleUser, Text: summaryPreface + t.summary})
	}
	for _, x := range t.exchanges {
		if x.model != model {
			x.message.Native = nil
		}
		messages = append(messages, x.message)
		if len(x.results) > 0 {
			messages = append(messages, plugin.Message{Role: plugin.RoleTool, Results: x.results})
		}
		messages[len(messages)-1].Images = x.requestImages()
	}
	return messages
}

// unusedIDs returns those ids of the calls that no earlier call has.
func (t *transcript) unusedIDs(calls []plugin.ToolCall) map[string]bool {
	unused := map[string]bool{}
	for _, call := range calls {
		unused[call.ID] = call.ID != ""
	}
	for i := 0; i < len(t.exchanges) && len(unused) > 0; i++ {
		for _, call := range t.exchanges[i].message.Calls {
			delete(unused, call.ID)
		}
	}
	return unused
}
