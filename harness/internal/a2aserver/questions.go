package a2aserver

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/access"
)

// statusOfQuestions has the open questions twice: as text for a person or a model, and as data for a program.
func statusOfQuestions(ref taskRef, open []api.Interaction) a2a.TaskStatus {
	if len(open) == 0 { // They have just been answered.
		return a2a.TaskStatus{State: a2a.TaskStateWorking}
	}
	var texts []string
	for _, question := range open {
		texts = append(texts, wordingOf(question))
	}
	id := fmt.Sprintf("%s-%d", open[0].ID, len(open))
	text := a2a.NewTextPart(strings.Join(texts, "\n\n"))
	data := a2a.NewDataPart(map[string]any{"questions": open})
	return a2a.TaskStatus{State: a2a.TaskStateInputRequired, Message: agentMessage(ref, id, text, data)}
}

func wordingOf(q api.Interaction) string {
	switch {
	case q.Kind == api.KindConnect:
		const format = "%s needs an account at %q.\nReply \"connect %s\" for the link, or \"cancel %[3]s\"."
		return fmt.Sprintf(format, q.Tool, q.Service, q.ID)
	case q.NeedsApprover:
		const format = "%s waits for an approver, with the input %s\nTo refuse it, reply \"deny %s\"."
		return fmt.Sprintf(format, q.Tool, q.Input, q.ID)
	default:
		const format = "%s needs approval, with the input %s\nReply \"allow %s\" or \"deny %[3]s\"."
		return fmt.Sprintf(format, q.Tool, q.Input, q.ID)
	}
}

// givenAnswer always names its question. Otherwise one that is sent twice could allow a call that nobody has seen.
type givenAnswer struct {
	api.Answer
	Question string `json:"question"`
}

// parseAnswer reads "ACTION QUESTION REASON", or an object with those fields.
func parseAnswer(text string) givenAnswer {
	var given givenAnswer
	if json.Unmarshal([]byte(text), &given) == nil {
		return given
	}
	action, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
	question, reason, _ := strings.Cut(rest, " ")
	return givenAnswer{
		Answer:   api.Answer{Action: api.Action(strings.ToLower(action)), Reason: reason},
		Question: question,
	}
}

func (h *handler) answer(ctx context.Context, message *a2a.Message, text string) (receipt, error) {
	ref := refOf(message.TaskID)
	cursor, err := h.service.EndOfLog(ctx, ref.sessionID)
	if err != nil {
		return receipt{}, err
	}
	if message.ContextID != "" && message.ContextID != ref.sessionID {
		return receipt{}, api.CodeInvalidRequest.Errorf("the task is not in that context")
	}
	given := parseAnswer(text)
	asked, err := h.openQuestion(ctx, ref, given.Question)
	if err != nil {
		return receipt{}, err
	}
	given.Principal = access.PrincipalFrom(ctx)
	answered, err := h.service.Answer(ctx, asked.ID, given.Answer)
	if err != nil {
		return receipt{}, err
	}
	task, err := h.describe(ctx, ref, api.Turn{State: api.TurnWaiting})
	if err != nil {
		return receipt{}, err
	}
	if answered.URL != "" {
		link := a2a.NewTextPart("Connect the account at " + answered.URL)
		task.Status.Message = agentMessage(ref, asked.ID+"-link", link)
	}
	// An approver may read the task only while it waits, and so is not told how it ends.
	isOwner := asked.Owner == "" || asked.Owner == access.CallerFrom(ctx).Name
	return receipt{ref: ref, task: task, cursor: cursor, final: !isOwner || answered.URL != ""}, nil
}

func (h *handler) openQuestion(ctx context.Context, ref taskRef, id string) (api.Interaction, error) {
	turn, err := h.service.Turn(ctx, ref.sessionID, ref.turnID)
	if err != nil {
		return api.Interaction{}, err
	}
	if turn.State != api.TurnWaiting {
		return api.Interaction{}, a2a.NewError(a2a.ErrUnsupportedOperation,
			"the task does not wait for an answer; to go on in its context, send a message without a taskId")
	}
	open, err := h.service.Interactions(ctx, ref.sessionID, "")
	if err != nil {
		return api.Interaction{}, err
	}
	i := slices.IndexFunc(open.Items, func(question api.Interaction) bool { return question.ID == id })
	if i < 0 {
		return api.Interaction{}, api.CodeInvalidRequest.Errorf(
			`an answer is "allow ID" or "deny ID REASON", with the id of an open question from the task's status`)
	}
	return open.Items[i], nil
}
