package modelopenai

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/oharness/oharness-operator/internal/limit"
	"github.com/oharness/oharness-operator/plugins/internal/provider"
)

// content is what a reply's content holds, which is a string, a part or a list of parts.
type content struct {
	text, thinking string
}

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []contentPart
	var err error
	switch data[0] {
	case '[':
		err = provider.Decode(data, &parts)
	case '{':
		parts = make([]contentPart, 1)
		err = json.Unmarshal(data, &parts[0])
	default:
		return json.Unmarshal(data, &c.text)
	}
	if errors.Is(err, limit.ErrReplyTooLarge) { // A part of an unknown type may use the fields' names otherwise.
		return err
	}
	*c, err = contentOf(parts)
	return err
}

type contentPart struct {
	Type     string          `json:"type"`
	Text     string          `json:"text"`
	Thinking json.RawMessage `json:"thinking"`
}

func contentOf(parts []contentPart) (content, error) {
	var text, thinking strings.Builder
	for _, part := range parts {
		switch part.Type {
		case "thinking", "reasoning":
			thought, err := thinkingText(part.Thinking)
			if err != nil {
				return content{}, err
			}
			thinking.WriteString(part.Text + thought)
		case "text", "output_text", "":
			text.WriteString(part.Text)
		}
	}
	return content{text.String(), thinking.String()}, nil
}

// thinkingText reads a string, or the texts of a list of parts. Parts without a text, such as references, add nothing.
func thinkingText(data json.RawMessage) (string, error) {
	var text string
	if err := json.Unmarshal(data, &text); err == nil {
		return text, nil
	}
	var parts []textPart
	if err := provider.Decode(data, &parts); errors.Is(err, limit.ErrReplyTooLarge) {
		return "", err
	}
	var joined strings.Builder
	for _, part := range parts {
		joined.WriteString(part.Text)
	}
	return joined.String(), nil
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
