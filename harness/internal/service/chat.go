package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/access"
	"github.com/oharness/oharness-operator/harness/internal/agent"
	"github.com/oharness/oharness-operator/harness/internal/attachment"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// retryWindow is how long after a session's last change a retry is taken for one of the request that acted there.
// Clients wait ten minutes for a reply, and at most two more before they retry.
const retryWindow = 15 * time.Minute

// Chat is a turn of a client that brings the conversation with it, and gives its requests no id.
type Chat struct {
	api.TurnRequest
	// SessionID names a session that goes on, and is made if need be. Without it, the turn gets a temporary session
	// that begins with History.
	SessionID string
	History   []Exchange
	// Instructions add to the agent's own, for this turn.
	Instructions string
	// Body is the request as it was sent, and IsRetry says that the client has sent it before.
	Body    []byte
	IsRetry bool
}

// Exchange is an earlier turn as a client tells it. It may have any number of replies.
type Exchange struct {
	Prompt      string
	Attachments api.Attachments
	Replies     []string
}

// StartChat is [Service.StartTurn] for a chat. It refuses a retry that might do again what an earlier attempt did.
func (s *Service) StartChat(ctx context.Context, chat Chat) (*Run, error) {
	request, err := checkRequest(chat.TurnRequest, agent.NewID("turn"))
	if err != nil {
		return nil, err
	}
	request.Instructions = chat.Instructions
	request.Fingerprint = fingerprintOf(ctx, chat)
	if chat.IsRetry {
		if err := s.checkRetry(ctx, request.Fingerprint); err != nil {
			return nil, err
		}
	}
	if chat.SessionID == "" {
		return s.startTemporary(ctx, chat.History, request)
	}
	run, err := s.startChecked(ctx, chat.SessionID, request)
	if !HasCode(err, api.CodeNotFound) {
		return run, err
	}
	if _, _, err := s.EnsureSession(ctx, chat.SessionID, api.SessionSettings{}); err != nil {
		return nil, err
	}
	return s.startChecked(ctx, chat.SessionID, request)
}

// fingerprintOf includes the caller, so that nobody learns of another's requests, or holds them up.
func fingerprintOf(ctx context.Context, chat Chat) string {
	hash := sha256.New()
	hash.Write(fmt.Appendf(nil, "%q %q %q ", access.CallerFrom(ctx).Name, chat.Principal, chat.SessionID))
	hash.Write(chat.Body)
	return hex.EncodeToString(hash.Sum(nil))
}

// checkRetry looks at the running turns first, since one that has ended can no longer act.
func (s *Service) checkRetry(ctx context.Context, fingerprint string) error {
	if s.lanes.hasRunFor(fingerprint) {
		return api.CodeSessionBusy.Errorf("this is a retry, and the same request still runs; try again shortly")
	}
	sessionID, err := s.Store.SessionThatActed(ctx, fingerprint, time.Now().Add(-retryWindow))
	if err != nil || sessionID == "" {
		return err
	}
	const format = "this is a retry, and the same request has already called a tool that may have changed " +
		"something; see the session %s before you send it again"
	return api.CodeTurnConflict.Errorf(format, sessionID)
}

// startTemporary takes the slot first, so that a request which is refused leaves no session.
func (s *Service) startTemporary(ctx context.Context, history []Exchange, request agent.Request) (*Run, error) {
	if _, err := s.Registry.Model(s.Model); err != nil {
		return nil, err
	}
	log, err := logOf(history, request.Principal)
	if err != nil {
		return nil, err
	}
	id := agent.NewID("chat")
	owner := access.CallerFrom(ctx).Name
	l, unlock := s.lanes.lock(id)
	defer unlock()
	if err := s.slots.take(owner); err != nil {
		return nil, err
	}
	session, err := s.Store.CreateTemporarySession(ctx, id, owner, log)
	if err != nil {
		s.slots.free(owner)
		return nil, err
	}
	s.temporaryAlarm.setFor(time.Now().Add(temporaryLifetime))
	s.Registry.SessionStart(context.WithoutCancel(ctx), plugin.SessionStart{SessionID: id})
	return s.begin(ctx, l, session, request)
}

// logOf returns a history as whole turns, which every reader of a log knows. Their ids tell that they never ran.
func logOf(history []Exchange, principal string) ([]store.Record, error) {
	var log []store.Record
	now := time.Now().UTC()
	for i, past := range history {
		turnID := "given_" + strconv.Itoa(i+1)
		add := func(event api.Event, details store.Details) {
			seq := len(log) + 1
			event.ID = strconv.Itoa(seq)
			event.TurnID = turnID
			event.Time = now
			log = append(log, store.Record{Event: event, Seq: int64(seq), Details: details})
		}
		files, err := attachment.CheckAll(&past.Attachments)
		if err != nil {
			return nil, err
		}
		prompt := cmp.Or(past.Prompt, onlyAttachments)
		add(api.Event{Type: api.EventTurnStarted, Text: prompt}, store.Details{Owner: principal})
		log[len(log)-1].Attach(files)
		reply := strings.Join(past.Replies, "\n\n")
		if reply != "" {
			add(api.Event{Type: api.EventMessage, Text: reply, Usage: &plugin.Usage{}}, store.Details{})
		}
		outcome := &api.Turn{ID: turnID, State: api.TurnCompleted, Text: reply}
		add(api.Event{Type: api.EventTurnEnded, Turn: outcome}, store.Details{})
	}
	return log, nil
}
