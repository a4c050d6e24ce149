package modelopenai

import (
	"encoding/json"
	"strings"
)

// content is what a reply's content holds, which is a string, a part or a list of parts.
type content struct {
	text, thinking string
}

func (c *content) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '[':
		var parts []contentPart
		_ = json.Unmarshal(data, &parts) // A part of an unknown type may use the fields' names otherwise.
		*c = contentOf(parts...)
		return nil
	case '{':
		var part contentPart
		_ = json.Unmarshal(data, &part)
		*c = contentOf(part)
		return nil
	default:
		return json.Unmarshal(data, &c.text)
	}
}

type contentPart struct {
	Type     string          `json:"type"`
	Text     string          `json:"text"`
	Thinking json.RawMessage `json:"thinking"`
}

func contentOf(parts ...contentPart) content {
	var text, thinking strings.Builder
	for _, part := range parts {
		switch part.Type {
		case "thinking", "reasoning":
			thinking.WriteString(part.Text + thinkingText(part.Thinking))
		case "text", "output_text", "":
			text.WriteString(part.Text)
		}
	}
	return content{text.String(), thinking.String()}
}

// thinkingText reads a string, or the texts of a list of parts.
func thinkingText(data json.RawMessage) string {
	var text string
	if err := json.Unmarshal(data, &text); err == nil {
		return text
	}
	var parts []textPart
	_ = json.Unmarshal(data, &parts) // Parts without a text, such as references, add nothing.
	var joined strings.Builder
	for _, part := range parts {
		joined.WriteString(part.Text)
	}
	return joined.String()
}

type textPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type thinkingPart struct {
	Type     string     `json:"type"`
	Thinking []textPart `json:"thinking"`
}

// requestContent returns a message's content. Thinking that came as a part goes back as one: Mistral refuses the fields
// that other servers have for it.
func requestContent(text, thinking string) any {
	switch {
	case thinking != "":
		parts := []any{thinkingPart{"thinking", []textPart{{"text", thinking}}}}
		if text != "" {
			parts = append(parts, textPart{"text", text})
		}
		return parts
	case text != "":
		return text
	default:
		return nil
	}
}

// arguments is the text of a call's arguments, which some servers send as an object.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*a = arguments(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(a))
}
