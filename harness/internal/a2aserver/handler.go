package a2aserver

import (
	"context"
	"iter"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/oharness/oharness-operator/harness/internal/service"
)

// handler has the methods of A2A, in place of the SDK's own handler, which would keep tasks a second time. Every error
// passes through userFacingError here.
type handler struct {
	service *service.Service
}

func (h *handler) SendMessage(ctx context.Context, request *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	task, err := h.send(ctx, request)
	return task, h.userFacingError(ctx, err)
}

func (h *handler) SendStreamingMessage(
	ctx context.Context, request *a2a.SendMessageRequest,
) iter.Seq2[a2a.Event, error] {
	return h.events(ctx, func(emit emitFunc) error { return h.sendAndStream(ctx, request, emit) })
}

func (h *handler) SubscribeToTask(
	ctx context.Context, request *a2a.SubscribeToTaskRequest,
) iter.Seq2[a2a.Event, error] {
	return h.events(ctx, func(emit emitFunc) error { return h.subscribe(ctx, refOf(request.ID), emit) })
}

func (h *handler) GetTask(ctx context.Context, request *a2a.GetTaskRequest) (*a2a.Task, error) {
	task, err := h.get(ctx, refOf(request.ID))
	return task, h.userFacingError(ctx, err)
}

func (h *handler) ListTasks(ctx context.Context, request *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	page, err := h.list(ctx, request)
	return page, h.userFacingError(ctx, err)
}

func (h *handler) CancelTask(ctx context.Context, request *a2a.CancelTaskRequest) (*a2a.Task, error) {
	task, err := h.cancel(ctx, refOf(request.ID))
	return task, h.userFacingError(ctx, err)
}

func (*handler) GetExtendedAgentCard(context.Context, *a2a.GetExtendedAgentCardRequest) (*a2a.AgentCard, error) {
	return nil, a2a.NewError(a2a.ErrUnsupportedOperation, "there is no card but the public one")
}

func (*handler) GetTaskPushConfig(context.Context, *a2a.GetTaskPushConfigRequest) (*a2a.PushConfig, error) {
	return nil, noPush()
}

func (*handler) ListTaskPushConfigs(
	context.Context, *a2a.ListTaskPushConfigRequest,
) (*a2a.ListTaskPushConfigResponse, error) {
	return nil, noPush()
}

func (*handler) CreateTaskPushConfig(context.Context, *a2a.PushConfig) (*a2a.PushConfig, error) {
	return nil, noPush()
}

func (*handler) DeleteTaskPushConfig(context.Context, *a2a.DeleteTaskPushConfigRequest) error {
	return noPush()
}

func noPush() error {
	return a2a.NewError(a2a.ErrPushNotificationNotSupported, "there are no push notifications; subscribe to the task")
}
