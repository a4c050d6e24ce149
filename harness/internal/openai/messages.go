package openai

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/service"
)

const (
	// maxMessages bounds the write that stores a history.
	maxMessages = 2000
	// maxText bounds the texts of all messages together.
	maxText   = 1 << 20
	paragraph = "\n\n"
	// opening stands before an assistant's greeting, since providers want a user to speak first.
	opening = "[The conversation begins.]"
)

type givenMessage struct {
	Role         string            `json:"role"`
	Content      json.RawMessage   `json:"content"`
	ToolCalls    []json.RawMessage `json:"tool_calls"`
	FunctionCall *struct{}         `json:"function_call"`
}

// chatOf sorts messages into instructions, history and the prompt.
func chatOf(messages []givenMessage) (chat service.Chat, err error) {
	if len(messages) > maxMessages {
		return chat, invalid("messages", "a request has at most %d messages", maxMessages)
	}
	var instructions []string
	var history []service.Exchange
	endsInPrompt := false
	size := 0
	for i, message := range messages {
		param := "messages[" + strconv.Itoa(i) + "]"
		text, files, err := message.content(param)
		if err != nil {
			return chat, err
		}
		size += len(text)
		if size > maxText {
			return chat, api.CodeTooLarge.Errorf("the texts of the messages have at most %d bytes together", maxText)
		}
		switch message.Role {
		case "system", "developer":
			instructions = append(instructions, text)
		case "user":
			history = addPrompt(history, text, files)
			endsInPrompt = text != "" || len(files) > 0
		case "assistant":
			history = addReply(history, text)
			endsInPrompt = false
		default:
			return chat, invalid(param+".role", `a role is "system", "developer", "user" or "assistant"`)
		}
	}
	if !endsInPrompt {
		return chat, invalid("messages", "messages must end in one of the user that has text or a file")
	}
	last := len(history) - 1
	chat.Text = history[last].Prompt
	chat.Attachments = &history[last].Attachments
	chat.History = history[:last]
	chat.Instructions = strings.TrimSpace(strings.Join(instructions, paragraph))
	return chat, nil
}

func addPrompt(history []service.Exchange, text string, files api.Attachments) []service.Exchange {
	if text == "" && len(files) == 0 {
		return history
	}
	return append(history, service.Exchange{Prompt: text, Attachments: files})
}

func addReply(history []service.Exchange, text string) []service.Exchange {
	if text == "" {
		return history
	}
	if len(history) == 0 {
		history = addPrompt(history, opening, nil)
	}
	last := &history[len(history)-1]
	last.Replies = append(last.Replies, text)
	return history
}

// content has an empty text for a message that has nothing but spacing.
func (m givenMessage) content(param string) (text string, files api.Attachments, err error) {
	if m.Role == "tool" || m.Role == "function" || len(m.ToolCalls) > 0 || m.FunctionCall != nil {
		return "", nil, clientTools(param)
	}
	if len(m.Content) > 0 && json.Unmarshal(m.Content, &text) != nil {
		text, files, err = readParts(m.Content, param+".content")
	}
	if len(files) > 0 && m.Role != "user" {
		return "", nil, invalid(param+".content", "only a message of the user has images and files")
	}
	if strings.TrimSpace(text) == "" {
		return "", files, err
	}
	return text, files, nil
}
