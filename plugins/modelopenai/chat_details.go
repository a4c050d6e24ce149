package modelopenai

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/oharness/oharness-operator/harness/plugin"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

// fieldBytes is about what a field of an entry takes in memory beside its name and value.
const fieldBytes = 48

// detail is an entry of OpenRouter's reasoning_details, or a fragment of one.
type detail map[string]json.RawMessage

// field returns a field that is a string, and else "".
func (d detail) field(name string) (text string) {
	_ = json.Unmarshal(d[name], &text)
	return text
}

func (d detail) setField(name, text string) {
	d[name], _ = json.Marshal(text) // A string always encodes.
}

// textField names the field that is streamed in pieces. Other types, such as encrypted reasoning, arrive whole.
func (d detail) textField() string {
	switch d.field("type") {
	case "reasoning.text":
		return "text"
	case "reasoning.summary":
		return "summary"
	default:
		return ""
	}
}

// partialDetail is an entry with the text that has been streamed for it.
type partialDetail struct {
	detail
	text strings.Builder
}

// continuedBy tells a fragment of this entry from the start of another with the same index. A signature ends an entry.
func (p *partialDetail) continuedBy(fragment detail) bool {
	id, signature := p.field("id"), p.field("signature")
	sameID := id == "" || fragment.field("id") == "" || fragment.field("id") == id
	addsNothing := fragment.field("signature") == "" && fragment.field(p.textField()) == ""
	open := signature == "" || fragment.field("signature") == signature || addsNothing
	return p.textField() != "" && p.textField() == fragment.textField() && sameID && open
}

// mergedDetails joins fragments to entries. A signature covers an entry's whole text, so a server refuses
// fragments that are sent back.
type mergedDetails struct {
	entries []*partialDetail
	// latest has the last entry of each index.
	latest map[string]*partialDetail
}

// add returns about how many bytes it has kept.
func (m *mergedDetails) add(fragments []detail) (kept int) {
	for _, fragment := range fragments {
		if len(fragment) > 0 {
			kept += m.entryOf(fragment).add(fragment)
		}
	}
	return kept
}

func (p *partialDetail) add(fragment detail) (kept int) {
	if len(p.detail) == 0 {
		kept += provider.EntryBytes
	}
	textField := fragment.textField()
	text := fragment.field(textField)
	p.text.WriteString(text)
	for name, value := range fragment {
		known, has := p.detail[name]
		if has && string(known) != "null" && string(known) != `""` {
			continue
		}
		p.detail[name] = value
		if !has {
			kept += fieldBytes + len(name)
		}
		if name != textField || text == "" { // Text counts once.
			kept += len(value) - len(known)
		}
	}
	return kept + len(text)
}

func (m *mergedDetails) entryOf(fragment detail) *partialDetail {
	index := string(fragment["index"])
	if entry := m.latest[index]; entry != nil && entry.continuedBy(fragment) {
		return entry
	}
	if m.latest == nil {
		m.latest = map[string]*partialDetail{}
	}
	entry := &partialDetail{detail: detail{}}
	m.entries = append(m.entries, entry)
	m.latest[index] = entry
	return entry
}

func (m *mergedDetails) list() (details []detail) {
	for _, entry := range m.entries {
		if entry.text.Len() > 0 {
			entry.setField(entry.textField(), entry.text.String())
		}
		details = append(details, entry.detail)
	}
	return details
}

// detachCalls takes the ids of calls out of the entries that belong to one, and returns the call's position for each
// such entry. A call may go back under another id than it came with.
func detachCalls(details []detail, calls []plugin.ToolCall) map[int]int {
	positions := map[int]int{}
	for i, entry := range details {
		id := entry.field("id")
		position := slices.IndexFunc(calls, func(call plugin.ToolCall) bool { return call.ID == id })
		if id != "" && position >= 0 {
			positions[i] = position
			delete(entry, "id")
		}
	}
	return positions
}

// detailsFor returns the entries as they go back with these calls. Stored sessions may still hold fragments.
func (n chatNative) detailsFor(calls []plugin.ToolCall) []detail {
	for i, entry := range n.ReasoningDetails {
		if position, ok := n.DetailCalls[i]; ok && position < len(calls) {
			entry.setField("id", callID(calls[position].ID))
		}
	}
	var merged mergedDetails
	merged.add(n.ReasoningDetails)
	return merged.list()
}
