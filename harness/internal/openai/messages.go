package openai

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/oharness/oharness-operator/harness/internal/service"
)

const (
	// maxMessages bounds the write that stores a history.
	maxMessages = 2000
	paragraph   = "\n\n"
	// opening stands before an assistant's greeting, since providers want a user to speak first.
	opening = "[The conversation begins.]"
)

type givenMessage struct {
	Role         string            `json:"role"`
	Content      json.RawMessage   `json:"content"`
	ToolCalls    []json.RawMessage `json:"tool_calls"`
	FunctionCall *struct{}         `json:"function_call"`
}

type contentPart struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
}

// chatOf sorts messages into instructions, history and the prompt.
func chatOf(messages []givenMessage) (chat service.Chat, err error) {
	if len(messages) > maxMessages {
		return chat, invalid("messages", "a request has at most %d messages", maxMessages)
	}
	var instructions []string
	var history []service.Exchange
	endsInPrompt := false
	for i, message := range messages {
		param := "messages[" + strconv.Itoa(i) + "]"
		text, err := message.text(param)
		if err != nil {
			return chat, err
		}
		switch message.Role {
		case "system", "developer":
			instructions = append(instructions, text)
		case "user":
			history = addPrompt(history, text)
			endsInPrompt = text != ""
		case "assistant":
			history = addReply(history, text)
			endsInPrompt = false
		default:
			return chat, invalid(param+".role", `a role is "system", "developer", "user" or "assistant"`)
		}
	}
	if !endsInPrompt {
		return chat, invalid("messages", "messages must end in one of the user that has text")
	}
	last := len(history) - 1
	chat.Text = history[last].Prompt
	chat.History = history[:last]
	chat.Instructions = strings.TrimSpace(strings.Join(instructions, paragraph))
	return chat, nil
}

func addPrompt(history []service.Exchange, text string) []service.Exchange {
	if text == "" {
		return history
	}
	return append(history, service.Exchange{Prompt: text})
}

func addReply(history []service.Exchange, text string) []service.Exchange {
	if text == "" {
		return history
	}
	if len(history) == 0 {
		history = addPrompt(history, opening)
	}
	last := &history[len(history)-1]
	last.Replies = append(last.Replies, text)
	return history
}

// text is empty for a message that has nothing but spacing.
func (m givenMessage) text(param string) (text string, err error) {
	if m.Role == "tool" || m.Role == "function" || len(m.ToolCalls) > 0 || m.FunctionCall != nil {
		return "", clientTools(param)
	}
	if len(m.Content) > 0 && json.Unmarshal(m.Content, &text) != nil {
		text, err = joinParts(m.Content, param+".content")
	}
	if strings.TrimSpace(text) == "" {
		return "", err
	}
	return text, nil
}

func joinParts(content json.RawMessage, param string) (string, error) {
	var parts []contentPart
	if json.Unmarshal(content, &parts) != nil {
		return "", invalid(param, "content is a string or a list of parts")
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		if part.Type != "text" && part.Type != "refusal" {
			return "", invalid(param, "this agent takes only text, and no image, audio or file")
		}
		texts[i] = part.Text + part.Refusal
	}
	return strings.Join(texts, "\n"), nil
}
