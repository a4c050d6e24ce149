package a2aserver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/access"
	"github.com/oharness/oharness-operator/harness/internal/service"
)

// receipt is a task as a message has left it.
type receipt struct {
	ref  taskRef
	task *a2a.Task
	// cursor lies before the events that the message causes.
	cursor string
	// final says that the sender has nothing to wait for.
	final bool
}

func (h *handler) send(ctx context.Context, request *a2a.SendMessageRequest) (*a2a.Task, error) {
	received, err := h.receive(ctx, request)
	if err != nil || received.final || request.Config != nil && request.Config.ReturnImmediately {
		return received.task, err
	}
	turn, err := h.service.WaitTurn(ctx, received.ref.sessionID, received.ref.turnID, nil)
	if err != nil {
		return nil, err
	}
	return h.describe(ctx, received.ref, turn)
}

// receive starts a task, or answers a question of the task that the message names.
func (h *handler) receive(ctx context.Context, request *a2a.SendMessageRequest) (receipt, error) {
	message := request.Message
	switch {
	case message == nil || message.ID == "":
		return receipt{}, api.CodeInvalidRequest.Errorf("a request needs a message with a messageId")
	case message.Role != a2a.MessageRoleUser:
		return receipt{}, api.CodeInvalidRequest.Errorf("a message must have the role of the user")
	case request.Config != nil && request.Config.PushConfig != nil:
		return receipt{}, noPush()
	}
	text, files, err := contentOf(message.Parts)
	if err != nil {
		return receipt{}, err
	}
	if message.TaskID != "" && len(files) > 0 {
		return receipt{}, a2a.NewError(a2a.ErrUnsupportedContentType, "an answer has no files")
	}
	if message.TaskID != "" {
		return h.answer(ctx, message, text)
	}
	return h.submit(ctx, message, text, files)
}

// submit derives the ids from the message, so that one which is sent again finds its task and starts no other.
func (h *handler) submit(
	ctx context.Context, message *a2a.Message, text string, files api.Attachments,
) (receipt, error) {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", access.CallerFrom(ctx).Name, message.ID, text))
	ref := taskRef{
		sessionID: cmp.Or(message.ContextID, "a2a_"+hex.EncodeToString(digest[:16])),
		turnID:    "turn_" + hex.EncodeToString(digest[16:]),
	}
	_, _, err := h.service.EnsureSession(ctx, ref.sessionID, api.SessionSettings{})
	if service.HasCode(err, api.CodeNotFound) {
		return receipt{}, api.CodeInvalidRequest.Errorf("this contextId cannot be used; choose another, or send none")
	}
	if err != nil {
		return receipt{}, err
	}
	cursor, err := h.service.EndOfLog(ctx, ref.sessionID)
	if err != nil {
		return receipt{}, err
	}
	request := api.TurnRequest{Text: text, Attachments: &files, Interactive: true, Principal: access.PrincipalFrom(ctx)}
	turn, _, err := h.service.Submit(ctx, ref.sessionID, ref.turnID, request)
	if err != nil {
		return receipt{}, err
	}
	task, err := h.describe(ctx, ref, turn)
	return receipt{ref: ref, task: task, cursor: cursor, final: turn.State.Ended()}, err
}

// contentOf joins a message's parts, with data as JSON, and sets its files apart.
func contentOf(parts a2a.ContentParts) (string, api.Attachments, error) {
	var files api.Attachments
	var texts []string
	for _, part := range parts {
		if part == nil {
			return "", nil, api.CodeInvalidRequest.Errorf("a part must be an object")
		}
		switch content := part.Content.(type) {
		case a2a.Text:
			texts = append(texts, string(content))
		case a2a.Data:
			texts = append(texts, jsonOf(content.Value))
		case a2a.Raw:
			name := cmp.Or(part.Filename, fmt.Sprintf("file-%d", len(files)+1))
			files = append(files, api.Attachment{Name: name, MediaType: part.MediaType, Data: content})
		default:
			const noURL = "this agent fetches no URL; send a file's bytes"
			return "", nil, a2a.NewError(a2a.ErrUnsupportedContentType, noURL)
		}
	}
	text := strings.Join(texts, "\n\n")
	if strings.TrimSpace(text) == "" && len(files) == 0 {
		return "", nil, api.CodeInvalidRequest.Errorf("a message needs text or data, or a file")
	}
	return text, files, nil
}

func jsonOf(decoded any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(decoded) // It was decoded from JSON.
	return strings.TrimSuffix(text.String(), "\n")
}
