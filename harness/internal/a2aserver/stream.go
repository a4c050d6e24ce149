package a2aserver

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/feed"
)

// emitFunc sends an event of a stream. Once the client has gone, it does nothing.
type emitFunc func(a2a.Event)

// events yields what produce emits, and then its error. The SDK ends ctx when it stops taking events.
func (h *handler) events(ctx context.Context, produce func(emitFunc) error) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		open := true
		err := produce(func(event a2a.Event) { open = open && yield(event, nil) })
		if open && err != nil {
			yield(nil, h.userFacingError(ctx, err))
		}
	}
}

func (h *handler) sendAndStream(ctx context.Context, request *a2a.SendMessageRequest, emit emitFunc) error {
	received, err := h.receive(ctx, request)
	if err != nil {
		return err
	}
	emit(received.task)
	if received.final {
		emit(statusUpdateOf(received.task))
		return nil
	}
	return h.follow(ctx, received.ref, received.cursor, emit)
}

func (h *handler) subscribe(ctx context.Context, ref taskRef, emit emitFunc) error {
	cursor, err := h.service.EndOfLog(ctx, ref.sessionID)
	if err != nil {
		return err
	}
	task, err := h.get(ctx, ref)
	if err != nil {
		return err
	}
	if task.Status.State.Terminal() {
		return a2a.NewError(a2a.ErrUnsupportedOperation, "the task has ended; get it instead")
	}
	emit(task)
	if task.Status.State == a2a.TaskStateInputRequired {
		if err := h.awaitAnswer(ctx, ref, cursor); err != nil {
			return err
		}
	}
	return h.follow(ctx, ref, cursor, emit)
}

// awaitAnswer returns once a question of the session has been closed, which the end of its turn also does.
func (h *handler) awaitAnswer(ctx context.Context, ref taskRef, cursor string) error {
	batches, err := h.service.Follow(ctx, ref.sessionID, cursor)
	if err != nil {
		return err
	}
	for batch, err := range batches {
		if err != nil || slices.ContainsFunc(batch.Items, mayCloseQuestion) {
			return err
		}
	}
	return ctx.Err()
}

// mayCloseQuestion holds for an event that is too large to have been read, too.
func mayCloseQuestion(item feed.Item) bool {
	return item.Event == nil || item.Event.Type == api.EventInteractionClosed
}

// follow emits the reply as it is written, and the task's status once it has ended or waits. The turn's state says when
// that is, since a turn that is cancelled in the queue has no events.
func (h *handler) follow(ctx context.Context, ref taskRef, cursor string, emit emitFunc) error {
	var turn api.Turn
	var waitErr error
	var waiting sync.WaitGroup
	working, stop := context.WithCancel(ctx)
	defer stop()
	waiting.Go(func() {
		defer stop()
		turn, waitErr = h.service.WaitTurn(ctx, ref.sessionID, ref.turnID, nil)
	})
	reply := &draft{ref: ref, emit: emit}
	h.relay(working, cursor, reply)
	waiting.Wait()
	if waitErr != nil {
		return waitErr
	}
	task, err := h.describe(ctx, ref, turn)
	if err != nil {
		return err
	}
	if turn.State.Ended() {
		reply.finish(turn.Text)
	}
	emit(statusUpdateOf(task))
	return nil
}

// relay passes the session's events to the draft until ctx ends. It gives up on an error, which loses nothing: the
// reply then comes whole with the turn's end.
func (h *handler) relay(ctx context.Context, cursor string, reply *draft) {
	batches, err := h.service.Follow(ctx, reply.ref.sessionID, cursor)
	if err != nil {
		return
	}
	for batch := range batches {
		for _, item := range batch.Items {
			reply.apply(item.Event)
		}
	}
}

func statusUpdateOf(task *a2a.Task) *a2a.TaskStatusUpdateEvent {
	return &a2a.TaskStatusUpdateEvent{
		TaskID: task.ID, ContextID: task.ContextID, Status: task.Status, Metadata: task.Metadata,
	}
}
