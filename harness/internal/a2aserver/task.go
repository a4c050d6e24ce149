package a2aserver

import (
	"context"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/oharness/oharness-operator/harness/api"
)

const (
	// idSeparator cannot be in the id of a session.
	idSeparator = ":"
	// replyID is that of a task's only artifact.
	replyID = "reply"
)

// taskRef names the turn that a task is.
type taskRef struct {
	sessionID, turnID string
}

func refOf(id a2a.TaskID) taskRef {
	sessionID, turnID, _ := strings.Cut(string(id), idSeparator)
	return taskRef{sessionID: sessionID, turnID: turnID}
}

func (r taskRef) TaskInfo() a2a.TaskInfo {
	return a2a.TaskInfo{TaskID: a2a.TaskID(r.sessionID + idSeparator + r.turnID), ContextID: r.sessionID}
}

func (h *handler) get(ctx context.Context, ref taskRef) (*a2a.Task, error) {
	turn, err := h.service.Turn(ctx, ref.sessionID, ref.turnID)
	if err != nil {
		return nil, err
	}
	return h.describe(ctx, ref, turn)
}

func (h *handler) cancel(ctx context.Context, ref taskRef) (*a2a.Task, error) {
	turn, err := h.service.CancelTurn(ctx, ref.sessionID, ref.turnID)
	if err != nil {
		return nil, err
	}
	if turn.State != api.TurnCancelled {
		return nil, a2a.NewError(a2a.ErrTaskNotCancelable, "the task has ended")
	}
	return taskOf(ref, turn), nil
}

// describe returns a turn as a task, with the questions on which it waits.
func (h *handler) describe(ctx context.Context, ref taskRef, turn api.Turn) (*a2a.Task, error) {
	task := taskOf(ref, turn)
	if turn.State != api.TurnWaiting {
		return task, nil
	}
	questions, err := h.service.Interactions(ctx, ref.sessionID, "")
	if err != nil {
		return nil, err
	}
	task.Status = statusOfQuestions(ref, questions.Items)
	return task, nil
}

func taskOf(ref taskRef, turn api.Turn) *a2a.Task {
	info := ref.TaskInfo()
	task := &a2a.Task{ID: info.TaskID, ContextID: info.ContextID, Status: a2a.TaskStatus{State: stateOf(turn.State)}}
	if !turn.State.Ended() {
		return task
	}
	task.SetMeta("usage", turn.Usage)
	if turn.RefusedCalls > 0 {
		task.SetMeta("refusedCalls", turn.RefusedCalls)
	}
	if turn.Text != "" {
		task.Artifacts = []*a2a.Artifact{replyOf(turn.Text)}
	}
	if turn.Error != nil {
		task.SetMeta("errorCode", turn.Error.Code)
		task.Status.Message = agentMessage(ref, turn.ID+"-error", a2a.NewTextPart(turn.Error.Message))
	}
	return task
}

func replyOf(text string) *a2a.Artifact {
	return &a2a.Artifact{ID: replyID, Parts: a2a.ContentParts{a2a.NewTextPart(text)}}
}

// agentMessage takes an id, so that a message has the same one whenever it is read.
func agentMessage(ref taskRef, id string, parts ...*a2a.Part) *a2a.Message {
	info := ref.TaskInfo()
	return &a2a.Message{
		ID:        id,
		Role:      a2a.MessageRoleAgent,
		TaskID:    info.TaskID,
		ContextID: info.ContextID,
		Parts:     parts,
	}
}

func stateOf(state api.TurnState) a2a.TaskState {
	switch state {
	case api.TurnQueued:
		return a2a.TaskStateSubmitted
	case api.TurnRunning:
		return a2a.TaskStateWorking
	case api.TurnWaiting:
		return a2a.TaskStateInputRequired
	case api.TurnCompleted:
		return a2a.TaskStateCompleted
	case api.TurnCancelled:
		return a2a.TaskStateCanceled
	default:
		return a2a.TaskStateFailed
	}
}
