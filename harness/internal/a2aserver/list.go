package a2aserver

import (
	"cmp"
	"context"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/service"
)

// These sizes of a page are A2A's.
const (
	defaultPage = 50
	maxPage     = 100
)

func (h *handler) list(ctx context.Context, request *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	if request.StatusTimestampAfter != nil {
		return nil, a2a.NewError(a2a.ErrUnsupportedOperation, "tasks cannot be selected by statusTimestampAfter")
	}
	if request.PageSize < 0 || request.PageSize > maxPage {
		return nil, api.CodeInvalidRequest.Errorf("pageSize must be from 1 to %d", maxPage)
	}
	page := &a2a.ListTasksResponse{Tasks: []*a2a.Task{}, PageSize: cmp.Or(request.PageSize, defaultPage)}
	states := turnStatesOf(request.Status)
	if len(states) == 0 && request.Status != a2a.TaskStateUnspecified {
		return page, nil
	}
	turns, total, err := h.service.RecentTurns(ctx, service.RecentQuery{
		SessionID: request.ContextID, States: states, Cursor: request.PageToken, Limit: page.PageSize,
	})
	if err != nil && !service.HasCode(err, api.CodeNotFound) { // A context that does not exist has no tasks.
		return nil, err
	}
	page.TotalSize = total
	page.NextPageToken = turns.Next
	for _, turn := range turns.Items {
		task, err := h.describe(ctx, taskRef{sessionID: turn.SessionID, turnID: turn.ID}, turn.Turn)
		if err != nil {
			return nil, err
		}
		if !request.IncludeArtifacts {
			task.Artifacts = nil
		}
		page.Tasks = append(page.Tasks, task)
	}
	return page, nil
}

// turnStatesOf returns the states of a turn whose task is in that state.
func turnStatesOf(wanted a2a.TaskState) []api.TurnState {
	all := []api.TurnState{
		api.TurnQueued, api.TurnRunning, api.TurnWaiting,
		api.TurnCompleted, api.TurnCancelled, api.TurnFailed, api.TurnInterrupted,
	}
	return slices.DeleteFunc(all, func(state api.TurnState) bool { return stateOf(state) != wanted })
}
