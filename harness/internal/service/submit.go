package service

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/agent"
	"github.com/oharness/oharness-operator/harness/internal/attachment"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/internal/traceparent"
	"github.com/oharness/oharness-operator/internal/lazy"
	"github.com/oharness/oharness-operator/internal/schema"
)

const (
	// maxPrompt is the size of a turn's text, in bytes.
	maxPrompt = 1 << 20
	// onlyAttachments stands in for a text that is empty, since an older harness would send the model nothing.
	onlyAttachments = "[See the attachments.]"
	// maxOutputSchema is that of its schema, without spacing.
	maxOutputSchema = 64 << 10
	// maxSessionQueue is how many durable turns of one session may be unfinished, and maxQueued how many of all
	// sessions may be queued.
	maxSessionQueue = 100
	maxQueued       = 10_000
	// maxQueuedOfCaller holds in a harness with "access".
	maxQueuedOfCaller = 1000
)

var idPattern = lazy.Regexp(`^[A-Za-z0-9._-]{1,128}$`)

// checkID judges an id that a caller chose. A URL cannot have "." or ".." as a segment.
func checkID(kind, id string) error {
	if !idPattern().MatchString(id) || id == "." || id == ".." {
		const format = `the id of a %s has 1 to 128 of the characters A-Z a-z 0-9 . _ -, and is not "." or ".."`
		return api.CodeInvalidRequest.Errorf(format, kind)
	}
	return nil
}

// checkRequest returns the request as it is stored, with its attachments as Files.
func checkRequest(given api.TurnRequest, turnID string) (request agent.Request, err error) {
	request = agent.Request{TurnRequest: given, ID: turnID}
	request.Attachments = nil
	request.Files, err = attachment.CheckAll(given.Attachments)
	if err != nil {
		return request, err
	}
	if strings.TrimSpace(request.Text) == "" && len(request.Files) > 0 {
		request.Text = onlyAttachments
	}
	if strings.TrimSpace(request.Text) == "" {
		return request, api.CodeInvalidRequest.Errorf(`a turn needs a "text"`)
	}
	if len(request.Text) > maxPrompt {
		return request, api.CodeTooLarge.Errorf("the text of a turn has at most %d bytes", maxPrompt)
	}
	request.OutputSchema, err = checkOutputSchema(request.OutputSchema)
	return request, err
}

// checkOutputSchema returns the schema without spacing. Its keys keep their order, in which a model tends to answer.
func checkOutputSchema(given api.JSON) (api.JSON, error) {
	if given == "" || given == "null" {
		return "", nil
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(strings.ToValidUTF8(string(given), "\uFFFD"))); err != nil {
		return "", api.CodeInvalidRequest.Errorf("outputSchema must be a JSON object")
	}
	if compact.Len() > maxOutputSchema {
		return "", api.CodeTooLarge.Errorf("outputSchema has at most %d bytes", maxOutputSchema)
	}
	if _, err := schema.CompileOutput(compact.Bytes()); err != nil {
		return "", api.CodeInvalidRequest.Errorf("outputSchema %.500s", err)
	}
	return api.JSON(compact.String()), nil
}

func sessionBusy() error {
	return api.CodeSessionBusy.Errorf("the session has a running turn; wait for it or cancel it")
}

// StartTurn starts a turn that ends with this process, and returns once its prompt is on disk. The turn outlives ctx.
func (s *Service) StartTurn(ctx context.Context, sessionID string, request api.TurnRequest) (*Run, error) {
	checked, err := checkRequest(request, agent.NewID("turn"))
	if err != nil {
		return nil, err
	}
	return s.startChecked(ctx, sessionID, checked)
}

func (s *Service) startChecked(ctx context.Context, sessionID string, request agent.Request) (*Run, error) {
	l, unlock := s.lanes.lock(sessionID)
	defer unlock()
	if s.slots.isDraining() {
		return nil, shuttingDown()
	}
	session, err := s.settledSessionFor(ctx, l, toSteer)
	if err != nil {
		return nil, err
	}
	if l.run != nil || session.Busy {
		return nil, sessionBusy()
	}
	if _, err := s.runner.ModelOf(session); err != nil {
		return nil, err
	}
	if err := s.slots.take(session.Owner); err != nil {
		return nil, err
	}
	return s.begin(ctx, l, session, request)
}

// Submit accepts a durable turn under the caller's id, and returns once it is on disk. A repeat changes nothing, and
// returns the turn as it is now.
func (s *Service) Submit(
	ctx context.Context, sessionID, turnID string, request api.TurnRequest,
) (turn api.Turn, isNew bool, err error) {
	if err := checkID("turn", turnID); err != nil {
		return turn, false, err
	}
	checked, err := checkRequest(request, turnID)
	if err != nil {
		return turn, false, err
	}
	l, unlock := s.lanes.lock(sessionID)
	defer unlock()
	session, err := s.settledSessionFor(ctx, l, toSteer)
	if err != nil {
		return turn, false, err
	}
	earlier, found, err := s.findTurn(ctx, session, turnID)
	switch {
	case err != nil:
		return turn, false, err
	case found && !earlier.Repeats(checked.TurnRequest, checked.Files):
		return turn, false, api.CodeTurnConflict.Errorf("the session has another turn with this id; choose a new id")
	case found:
		turn, err = s.describeTurn(ctx, l, session, earlier)
		return turn, false, err
	}
	checked.Durable = true
	turn, err = s.accept(ctx, l, session, checked)
	return turn, err == nil, err
}

// accept starts a durable turn at once if it can, which spares it a commit. Otherwise it queues it.
func (s *Service) accept(ctx context.Context, l *lane, session store.Session, request agent.Request) (api.Turn, error) {
	if s.ephemeral && s.slots.isDraining() {
		return api.Turn{}, shuttingDown()
	}
	if _, err := s.runner.ModelOf(session); err != nil {
		return api.Turn{}, err
	}
	if l.run != nil || session.Busy {
		return s.enqueue(ctx, l, session, request)
	}
	if err := s.slots.take(session.Owner); err != nil {
		return s.enqueue(ctx, l, session, request)
	}
	if _, err := s.begin(ctx, l, session, request); err != nil {
		return api.Turn{}, err
	}
	return api.Turn{ID: request.ID, State: api.TurnRunning}, nil
}

func (s *Service) enqueue(
	ctx context.Context, l *lane, session store.Session, request agent.Request,
) (api.Turn, error) {
	if err := s.checkQueue(ctx, session); err != nil {
		return api.Turn{}, err
	}
	arrival := store.Arrival{Time: time.Now(), TraceParent: traceparent.Of(ctx)}
	err := s.Store.QueueTurn(ctx, session.Number, request.ID, request.TurnRequest, request.Files, arrival)
	if err != nil {
		return api.Turn{}, err
	}
	l.hasQueue = true
	if l.run == nil {
		s.slots.schedule(session.Session)
	}
	return api.Turn{ID: request.ID, State: api.TurnQueued, Prompt: request.Text}, nil
}

func (s *Service) checkQueue(ctx context.Context, session store.Session) error {
	unfinished, err := s.Store.UnfinishedTurns(ctx, session.Number, 0, maxSessionQueue)
	if err != nil {
		return err
	}
	if len(unfinished) >= maxSessionQueue {
		const format = "the session has %d turns that have not ended, which is the limit; wait, or cancel some"
		return api.CodeTooManyTurns.Errorf(format, maxSessionQueue)
	}
	queued, err := s.Store.CountTurns(ctx, api.TurnQueued)
	if err == nil && queued >= maxQueued {
		return api.CodeTooManyTurns.Errorf("%d turns are queued, which is the limit; try again shortly", maxQueued)
	}
	if err != nil || s.Policy == nil || queued < maxQueuedOfCaller {
		return err
	}
	queued, err = s.Store.CountQueuedTurnsOf(ctx, session.Owner)
	if err == nil && queued >= maxQueuedOfCaller {
		const format = "%d of your turns are queued, which is the limit for one caller; wait, or cancel some"
		return api.CodeTooManyTurns.Errorf(format, maxQueuedOfCaller)
	}
	return err
}
