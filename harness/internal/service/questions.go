package service

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/oharness/oharness-operator/harness/api"
	"github.com/oharness/oharness-operator/harness/internal/access"
	"github.com/oharness/oharness-operator/harness/internal/agent"
	"github.com/oharness/oharness-operator/harness/internal/store"
	"github.com/oharness/oharness-operator/harness/plugin"
)

// Interactions returns a page of the open questions that the caller sees in one session, or with an empty id in all,
// oldest first. Those on which a goroutine waits are all on the first page.
func (s *Service) Interactions(ctx context.Context, sessionID, cursor string) (api.List[api.Interaction], error) {
	list := api.List[api.Interaction]{Items: []api.Interaction{}}
	after, err := parseCursor(cursor, 0)
	if err != nil {
		return list, err
	}
	add := func(question api.Interaction, owner string) {
		if seesQuestion(ctx, question.Kind, owner) {
			list.Items = append(list.Items, s.shownQuestion(ctx, question, owner))
		}
	}
	if cursor == "" {
		for _, live := range s.runner.LiveQuestions(sessionID) {
			add(live, cmp.Or(live.Owner, plugin.TokenCaller))
		}
	}
	filter := store.QuestionFilter{SessionID: sessionID}
	if !isAdmin(ctx) && !isApprover(ctx) {
		filter.Owner = access.CallerFrom(ctx).Name
	}
	stored, err := s.Store.Questions(ctx, filter, after, maxPage+1)
	size := 0
	for i, question := range stored {
		if i == maxPage || size >= pageBytes {
			list.Next = strconv.FormatInt(stored[i-1].Number, 10)
			break
		}
		opened, err := s.Store.Opening(ctx, question)
		if err != nil { // One session that is damaged, or just deleted, must not hide the questions of others.
			continue
		}
		add(*opened.Interaction, question.Owner)
		size += len(opened.Interaction.Input)
	}
	slices.SortStableFunc(list.Items, func(a, b api.Interaction) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return list, err
}

// shownQuestion adds who may answer. That is not stored, since the lists may change while a question waits.
func (s *Service) shownQuestion(ctx context.Context, question api.Interaction, owner string) api.Interaction {
	question.Owner = s.runner.ShownName(owner)
	if question.Kind == api.KindApproval && s.Policy.HasApprovers() {
		question.Approvers = slices.Clone(s.Policy.Approvers)
		question.NeedsApprover = s.needsApprover(ctx, owner)
	}
	return question
}

// Answer closes a question, and returns it once the answer is on disk. Connect returns it still open, with the link.
func (s *Service) Answer(ctx context.Context, id string, given api.Answer) (closed api.Interaction, err error) {
	answer := agent.Answer{Answer: given, By: s.runner.ShownName(access.CallerFrom(ctx).Name)}
	if live := s.runner.LiveQuestion(id); live != nil {
		if err := s.authorizeAnswer(ctx, live.Kind(), live.Owner(), answer.Action); err != nil {
			return closed, err
		}
		return live.Answer(ctx, answer)
	}
	err = s.closeQuestion(ctx, id, func(session store.Session, opened store.Record) (err error) {
		if err := s.authorizeAnswer(ctx, api.KindApproval, session.Owner, answer.Action); err != nil {
			return err
		}
		if time.Now().After(s.deadlineOf(opened.Interaction.CreatedAt)) {
			s.approvalAlarm.setFor(time.Now())
			return agent.NotPending()
		}
		closed, err = s.runner.AnswerApproval(ctx, session, opened, answer)
		return err
	})
	return closed, err
}

// closeFunc stores the outcome of the question that a record opened.
type closeFunc func(session store.Session, opened store.Record) error

// closeQuestion has a stored question closed while it holds the session, and then lets the turn go on.
func (s *Service) closeQuestion(ctx context.Context, id string, decide closeFunc) error {
	question, err := s.openQuestion(ctx, id)
	if err != nil {
		return err
	}
	l, unlock := s.lanes.lock(question.SessionID)
	defer unlock()
	session, err := s.settledSession(ctx, l)
	if HasCode(err, api.CodeNotFound) {
		return agent.NotPending()
	}
	if err != nil {
		return err
	}
	if _, err := s.openQuestion(ctx, id); err != nil { // Someone else may have held the session first.
		return err
	}
	opened, err := s.Store.Opening(ctx, question)
	if err != nil {
		return err
	}
	opened.Interaction.Owner = s.runner.ShownName(session.Owner) // It may have been asked without "access".
	if err := decide(session, opened); err != nil {
		return err
	}
	s.slots.schedule(session.Session)
	return nil
}

func (s *Service) openQuestion(ctx context.Context, id string) (store.Question, error) {
	question, found, err := s.Store.Question(ctx, id)
	if err == nil && !found {
		err = agent.NotPending()
	}
	return question, err
}

func (s *Service) deadlineOf(asked time.Time) time.Time {
	return asked.Add(time.Duration(s.Limits.ApprovalTimeout))
}

// expireApprovals closes the requests that nobody has answered in time, and sets the alarm for the next.
func (s *Service) expireApprovals() {
	ctx := s.background
	expire := func(session store.Session, opened store.Record) error {
		return s.runner.ExpireApproval(ctx, session, opened)
	}
	for after := int64(0); !s.approvalAlarm.isStopped(); {
		oldest, err := s.Store.Questions(ctx, store.QuestionFilter{}, after, 1)
		if err != nil {
			s.approvalAlarm.setFor(time.Now().Add(retryDelay))
		}
		if len(oldest) == 0 {
			return
		}
		question := oldest[0]
		if deadline := s.deadlineOf(question.CreatedAt); time.Now().Before(deadline) {
			s.approvalAlarm.setFor(deadline)
			return
		}
		err = s.closeQuestion(ctx, question.ID, expire)
		if err != nil && !HasCode(err, api.CodeNotPending) {
			s.approvalAlarm.setFor(time.Now().Add(retryDelay))
		}
		after = question.Number
	}
}
